//! Entry points for `tests/fuzz`, into the readers of what a guest controls. Each panics if a
//! reader breaks a promise.

use std::collections::BTreeMap;

use super::{File, Job, JobBlock, JobResult, Output, Processor, Region, journal};
use crate::abi::{HAL_OUTCOME_EXIT, hal_report};

/// It is small, so that short inputs reach it.
const OUTPUT_LIMIT: usize = 200;
const INPUT_NAME: &[u8] = b"input";
const INPUT: &[u8] = b"content";

/// Makes a job's result from the bytes of its output log.
pub fn read_log(bytes: &[u8]) {
    let entries = bytes.as_chunks().0.iter();
    let log: Vec<u64> = entries.map(|entry| u64::from_le_bytes(*entry)).collect();
    let mut output = Output::new(OUTPUT_LIMIT as u64);
    Output::runs(&log).for_each(|run| output.absorb(run));
    let mut job = Job::new(1);
    job.files.push(File::new(INPUT_NAME, INPUT));
    let mut block = JobBlock::default();
    block.push(&job, b"program", 0);
    let report = hal_report {
        outcome: HAL_OUTCOME_EXIT,
        ..hal_report::default()
    };
    let result = JobResult::new(
        block.get(0),
        &Region::shared(&[]),
        &report,
        &mut output,
        Processor::Cpu,
    );
    assert!(result.stdout.len() + result.stderr.len() <= OUTPUT_LIMIT);
    check_files(&result.files, OUTPUT_LIMIT);
}

/// Replays a journal of changes to files.
pub fn read_journal(bytes: &[u8]) {
    let original = |name: &[u8]| (name == INPUT_NAME).then(|| INPUT.to_vec());
    let files = journal::written_files(bytes, &original, OUTPUT_LIMIT as u64);
    check_files(&files, bytes.len());
}

/// The files are of a bounded size, and no name can lead out of the folder that they are saved in.
fn check_files(files: &BTreeMap<Vec<u8>, Vec<u8>>, journal_size: usize) {
    let sizes = files.iter().map(|(name, bytes)| name.len() + bytes.len());
    assert!(sizes.sum::<usize>() <= journal_size + INPUT.len() + OUTPUT_LIMIT);
    for name in files.keys() {
        let relative = name.strip_prefix(b"/").unwrap_or(name);
        let mut parts = relative.split(|&byte| byte == b'/');
        assert!(parts.all(|part| !matches!(part, b"" | b"." | b"..") && !part.contains(&0)));
    }
}

#[test]
fn the_seeds_keep_every_promise() {
    let seeds = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../tests/fuzz/seeds/job_output"
    );
    for seed in std::fs::read_dir(seeds).unwrap() {
        let bytes = std::fs::read(seed.unwrap().path()).unwrap();
        read_log(&bytes);
        read_journal(&bytes);
    }
}
