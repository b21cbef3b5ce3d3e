//! Finds the finished jobs whose files of `--save` or `--out-dir` have gone, or have been cut short.
//!
//! A job always gives the same result, so it is run again for its files alone. What the results
//! file, the record and the log say of it stands.

use std::path::Path;

use anyhow::Result;
use roaring::RoaringTreemap;
use walkdir::WalkDir;

use super::digest::Digester;
use super::folder;
use super::lines::Lines;
use super::record::{History, Line};
use crate::slots::Slots;
use crate::sources::Source;

/// The bytes in a job's files, and one more for each file, so that empty ones count too.
#[derive(Default)]
pub(super) struct Kept(pub u64);

impl Kept {
    pub(super) fn add(&mut self, file_size: u64) {
        self.0 += 1 + file_size;
    }
}

pub(super) fn find(
    digester: &Digester,
    history: &History,
    record: &Path,
    source: &Source,
) -> Result<RoaringTreemap> {
    let options = &digester.plan.options;
    let mut lost = RoaringTreemap::new();
    if options.out_dir.is_none() && digester.saves.is_empty() {
        return Ok(lost);
    }
    // A slot holds one more than was kept, since 0 stands for unknown.
    let (sizes, mut lines) = (Slots::new(options), Lines::open(record)?);
    lines.next()?;
    while let Some(line) = lines.next_value()? {
        match line {
            Line::Kept(job, size) if history.done.contains(job) => {
                sizes.set(job, size.saturating_add(1))?
            }
            _ => {}
        }
    }
    let (shard, last) = (options.shard(), history.done.max().unwrap_or(0));
    let entries = source
        .entries(&options.only())?
        .take_while(|entry| entry.number <= last);
    for entry in
        entries.filter(|entry| shard.holds(entry.number) && history.done.contains(entry.number))
    {
        let succeeded = !history.failed.contains(entry.number);
        let saves = digester.saves.iter().filter(|_| succeeded);
        let mut paths: Vec<_> = saves.map(|save| save.path.path(entry.values())).collect();
        let mut found = Kept::default();
        if let Some(root) = options
            .out_dir
            .as_ref()
            .filter(|_| !(succeeded && options.failed_only))
        {
            let folder = root.join(entry.number.to_string());
            paths.extend(folder::PARTS.map(|part| folder.join(part)));
            let files = WalkDir::new(folder.join("files")).into_iter().flatten();
            let files = files
                .flat_map(|file| file.path().metadata())
                .filter(|file| file.is_file());
            files.for_each(|file| found.add(file.len()));
        }
        let files = paths.iter().flat_map(|path| path.metadata());
        let present = files.inspect(|file| found.add(file.len())).count();
        // Where the record does not say, the job may have left all that the options name.
        let is_lost = match sizes.get(entry.number)?.checked_sub(1) {
            Some(kept) => found.0 < kept,
            None => present < paths.len(),
        };
        if is_lost {
            lost.insert(entry.number);
        }
    }
    source.check()?;
    Ok(lost)
}
