//! The entry point for `tests/fuzz` into the readers of what an earlier run left.

use std::fs;

use super::ordered_file::recover_results;
use super::record::History;

/// Reads the bytes as a resume record, and as a results file. Panics if a reader breaks a promise.
pub fn read_record(bytes: &[u8]) {
    let file = tempfile::NamedTempFile::new().expect("there is a temporary folder");
    fs::write(&file, bytes).expect("the temporary folder has room");
    let mut history = History::read(file.path()).unwrap_or_default();
    if let Some(header) = &history.header {
        assert_eq!(header.change(header), None);
        // `--merge` deals job numbers, which count from 1, to the header's shards.
        assert!(header.shard.index < header.shard.count);
        assert_eq!(header.only.within(0).next(), None);
    }
    recover_results(file.path(), &mut history).expect("damage only ends the results");
    let groups = history.tally.failures.groups();
    let failed: u64 = groups.iter().map(|group| group.count).sum();
    assert!(failed <= history.tally.total);
}

#[test]
fn the_seeds_keep_every_promise() {
    let seeds = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../tests/fuzz/seeds/resume_record"
    );
    for seed in fs::read_dir(seeds).unwrap() {
        read_record(&fs::read(seed.unwrap().path()).unwrap());
    }
}
