//! Counts the successes, failures and warnings of a batch.

use std::collections::BTreeMap;

use haliotis_runner::{JobResult, Processor};

use super::failures::{Failures, shortened};
use super::ok_status::OkStatus;
use super::outputs::table::Gaps;
use super::outputs::{Brief, readable};

/// How much of a job's standard error is searched for its last line.
const LAST_LINE: usize = 64 << 10;

#[derive(Default)]
pub(crate) struct Tally {
    pub total: u64,
    pub failed: u64,
    /// The jobs that failed, and whose output was not as expected.
    pub mismatched: u64,
    /// That of this run's jobs.
    pub fuel: u128,
    pub devices: BTreeMap<Processor, u64>,
    pub failures: Failures,
    pub gaps: Gaps,
    /// What some jobs did, how many, and a hint.
    pub warnings: BTreeMap<&'static str, (u64, String)>,
    /// A job that may have looked for a file of the host's, and a hint.
    pub unseen_file: Option<(u64, String)>,
    /// The jobs that have no result because their files changed, and the first one's number and input.
    pub changed: u64,
    pub first_changed: Option<(u64, String)>,
}

impl Tally {
    pub(crate) fn count(&mut self, result: &JobResult) {
        self.total += 1;
        self.fuel += u128::from(result.fuel);
        *self.devices.entry(result.device).or_default() += 1;
    }

    /// Returns whether the job failed. One of an earlier run comes without its `stderr`.
    pub(crate) fn count_if_failed(
        &mut self,
        brief: &Brief,
        ok_status: &OkStatus,
        stderr: &[u8],
    ) -> bool {
        let Some(what) = brief.failure(ok_status) else {
            return false;
        };
        self.failed += 1;
        self.mismatched += u64::from(brief.passed == Some(false));
        let remark = match &brief.difference {
            _ if brief.error.is_some() => brief.error.as_ref().map(ToString::to_string),
            _ if !brief.exited_well(ok_status) => {
                let tail = &stderr[stderr.len().saturating_sub(LAST_LINE)..];
                let line = tail.trim_ascii_end().rsplit(|&byte| byte == b'\n').next();
                line.filter(|line| !line.is_empty())
                    .map(|line| shortened(&String::from_utf8_lossy(line)))
            }
            Some(wrong) => Some(format!(
                "line {} is {:?}, not {:?}",
                wrong.line, wrong.found, wrong.expected
            )),
            None => brief.expect_error.clone(),
        };
        self.failures.insert(what, brief, remark.as_deref());
        true
    }

    pub(crate) fn count_out_of_memory(&mut self) {
        self.warn("had an allocation fail at the memory limit", || {
            "`--memory` raises it".to_owned()
        });
    }

    pub(crate) fn count_changed(&mut self, result: &JobResult) {
        self.changed += 1;
        keep_first(
            &mut self.first_changed,
            Some((result.number, shortened(&readable(&result.label)))),
        );
    }

    pub(crate) fn warn(&mut self, what: &'static str, hint: impl FnOnce() -> String) {
        self.warnings.entry(what).or_insert_with(|| (0, hint())).0 += 1;
    }

    pub(crate) fn add(&mut self, other: Self) {
        self.total += other.total;
        self.fuel += other.fuel;
        self.failed += other.failed;
        self.mismatched += other.mismatched;
        self.changed += other.changed;
        keep_first(&mut self.first_changed, other.first_changed);
        keep_first(&mut self.unseen_file, other.unseen_file);
        for (device, count) in other.devices {
            *self.devices.entry(device).or_default() += count;
        }
        self.failures.add(other.failures);
        self.gaps.add(other.gaps);
        for (what, (count, hint)) in other.warnings {
            self.warnings.entry(what).or_insert((0, hint)).0 += count;
        }
    }
}

/// Of two remarks, keeps the one about the job with the lower number.
fn keep_first(kept: &mut Option<(u64, String)>, other: Option<(u64, String)>) {
    *kept = kept.take().into_iter().chain(other).min();
}
