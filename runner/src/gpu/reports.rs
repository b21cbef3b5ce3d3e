//! Finds the reports in what a launch has written.

use super::parallel::Parallel;
use crate::abi;
use crate::job::read_prefix;
use rayon::prelude::*;

const HEADER_WORDS: usize = size_of::<abi::hal_report>() / 8;

#[derive(Clone, Copy)]
pub(super) struct Report<'a> {
    pub ticket: u64,
    /// They start with the report.
    words: &'a [u64],
}

/// The reports in a launch's buffer, in the order of their tickets, which are all below `next_ticket`.
pub(super) fn indexed<'a>(
    parallel: &Parallel,
    words: &'a [u64],
    index: &mut [abi::hal_index_entry],
    next_ticket: u64,
) -> Vec<Report<'a>> {
    let ticket = |entry: &abi::hal_index_entry| match next_ticket >> 32 {
        0 => entry.ticket.into(),
        // This misses the cache.
        _ => header(&words[entry.offset as usize / 8..]).ticket,
    };
    parallel.run(|| index.par_sort_unstable_by_key(ticket));
    let report = |entry: &abi::hal_index_entry| Report {
        ticket: ticket(entry),
        words: &words[entry.offset as usize / 8..],
    };
    index.iter().map(report).collect()
}

/// The same without an index.
pub(super) fn read<'a>(parallel: &Parallel, mut words: &'a [u64]) -> Vec<Report<'a>> {
    let mut reports = Vec::new();
    while !words.is_empty() {
        let header = header(words);
        let ticket = header.ticket;
        reports.push(Report { ticket, words });
        let end = HEADER_WORDS + header.log_count as usize;
        words = match header.outcome {
            // Code of bundle format 1 sends a straggler's memory along. The CPU starts it again instead.
            abi::HAL_HANDBACK_MIGRANT => &words[end + header.status as usize / 8..],
            _ => &words[end..],
        };
    }
    if reports.len() > 1 {
        parallel.run(|| reports.par_sort_unstable_by_key(|report| report.ticket));
    }
    reports
}

impl<'a> Report<'a> {
    /// Its header and its log.
    pub(super) fn read(self) -> (abi::hal_report, &'a [u64]) {
        let header = header(self.words);
        (
            header,
            &self.words[HEADER_WORDS..][..header.log_count as usize],
        )
    }
}

fn header(words: &[u64]) -> abi::hal_report {
    read_prefix(bytemuck::cast_slice(words))
}
