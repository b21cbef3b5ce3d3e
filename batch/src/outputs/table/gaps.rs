//! Counts the rows of a table that lack values, for the summary.

use std::collections::BTreeMap;

use haliotis_runner::Outcome;

use super::layout::OUTCOME;
use crate::ok_status::OkStatus;
use crate::summary::jobs;

#[derive(Default)]
pub struct Gaps {
    pub failed: u64,
    /// For each extracted column, how many of the other jobs have no value in it, and the first.
    unmatched: BTreeMap<String, (u64, u64)>,
}

impl Gaps {
    pub(crate) fn count(
        &mut self,
        job: u64,
        header: &[String],
        cells: &[impl AsRef<str>],
        ok_status: &OkStatus,
    ) {
        let columns = header.iter().zip(cells.iter().map(AsRef::as_ref));
        let mut columns = columns.skip_while(|(name, _)| *name != OUTCOME);
        let exited = columns
            .next()
            .is_some_and(|(_, outcome)| outcome == Outcome::Exit.name());
        let status = columns.next().and_then(|(_, status)| status.parse().ok());
        if !exited || !status.is_some_and(|status| ok_status.holds(status)) {
            self.failed += 1;
            return;
        }
        for (name, _) in columns.filter(|(_, cell)| cell.is_empty()) {
            self.add_unmatched(name.clone(), (1, job));
        }
    }

    pub fn add(&mut self, other: Self) {
        self.failed += other.failed;
        (other.unmatched.into_iter()).for_each(|(name, gaps)| self.add_unmatched(name, gaps));
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let failed = (self.failed > 0).then(|| {
            format!(
                "the table has no results for {} that failed",
                jobs(self.failed)
            )
        });
        let unmatched = self.unmatched.iter().map(|(name, &(count, first))| {
            format!(
                "the column {name:?} is empty for {} whose output did not match, such as job {first}",
                jobs(count)
            )
        });
        failed.into_iter().chain(unmatched)
    }

    fn add_unmatched(&mut self, name: String, (count, first): (u64, u64)) {
        let known = self.unmatched.entry(name).or_insert((0, first));
        *known = (known.0 + count, known.1.min(first));
    }
}
