//! Joins the tables of shards.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use anyhow::{Result, ensure};

use super::Shards;
use crate::outputs::table::{Gaps, Rows, TablePath, write_row};

/// Whether a file is a table, and not JSON Lines under a table's name.
pub(super) fn is_table(path: &Path) -> bool {
    let mut first = [b'{'];
    TablePath::new(path).is_ok_and(|table| {
        let _ = File::open(path).and_then(|mut file| file.read(&mut first));
        first != *b"{" || table.text_path() != path && table.text_path().exists()
    })
}

impl Shards<'_> {
    /// Leaves in each history the jobs that have their rows.
    pub(super) fn merge_tables(&mut self) -> Result<Gaps> {
        let (paths, standard_output) = (&self.options.merge, TablePath::new(Path::new("-"))?);
        let tables = paths.iter().map(|path| Rows::open(&TablePath::new(path)?));
        let mut tables = tables.collect::<Result<Vec<_>>>()?;
        let header = tables[0].header.clone();
        let mut due = BinaryHeap::new();
        for (index, rows) in tables.iter_mut().enumerate() {
            ensure!(
                rows.has_our_header() && rows.header == header,
                "{} does not have the columns that its batch wrote; remove it, and run its shard with `--resume`",
                paths[index].display()
            );
            self.histories[index].done.clear();
            due.extend(rows.next()?.map(|job| Reverse((job, index))));
        }
        let table = self
            .options
            .saved_table
            .as_ref()
            .unwrap_or(&standard_output);
        fs::create_dir_all(table.path.with_file_name(""))?;
        let (mut out, mut gaps, mut line) = (table.open(&header, 0)?, Gaps::default(), Vec::new());
        let mut last = 0;
        while let Some(Reverse((job, index))) = due.pop() {
            let (rows, history) = (&mut tables[index], &mut self.histories[index]);
            rows.is_damaged |= std::mem::replace(&mut last, job) == job;
            let cells: Vec<_> = rows.cells().collect();
            gaps.count(job, &header, &cells, &history.ok_status);
            history.done.insert(job);
            line.clear();
            write_row(&mut line, table.delimiter, &cells);
            out.write(&(job..=job), &line)?;
            due.extend(rows.next()?.map(|job| Reverse((job, index))));
        }
        out.finish(true)?;
        for ((rows, history), path) in tables.iter().zip(&mut self.histories).zip(paths) {
            ensure!(
                !rows.is_damaged,
                "{} is damaged or out of order; run its shard again with `--resume`",
                path.display()
            );
            history.tally.total = history.done.len();
        }
        Ok(gaps)
    }
}
