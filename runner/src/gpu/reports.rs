//! Reads what a launch has reported, and turns the jobs that exited into results.

use super::parallel::Parallel;
use super::window::GpuTask;
use crate::batch::Batch;
use crate::job::{Finished, Output, read_prefix};
use crate::{JobResult, Processor, abi};
use rayon::prelude::*;

#[derive(Clone, Copy)]
pub(super) struct Report<'a> {
    pub header: abi::hal_report,
    pub log: &'a [u64],
}

/// The reports in a launch's buffer, in the order of their tickets.
pub(super) fn read<'a>(parallel: &Parallel, words: &'a [u64]) -> Vec<Report<'a>> {
    let (mut starts, mut start) = (Vec::new(), 0);
    while start < words.len() {
        let (report, size) = first(&words[start..]);
        starts.push((report.header.ticket, start));
        start += size;
    }
    parallel.run(|| {
        starts.par_sort_unstable();
        let starts = starts.into_par_iter().with_min_len(1024);
        starts.map(|(_, start)| first(&words[start..]).0).collect()
    })
}

/// The first report, and its size in words.
fn first(words: &[u64]) -> (Report<'_>, usize) {
    let header = read_prefix::<abi::hal_report>(bytemuck::cast_slice(words));
    let log_start = size_of::<abi::hal_report>() / 8;
    let log_end = log_start + header.log_count as usize;
    let end = match header.outcome {
        // Code of bundle format 1 sends a straggler's memory along. The CPU starts it again instead.
        abi::HAL_HANDBACK_MIGRANT => log_end + header.status as usize / 8,
        _ => log_end,
    };
    let report = Report {
        header,
        log: &words[log_start..log_end],
    };
    (report, end)
}

/// Some of the jobs that a launch has reported, divided into those that exited and the others.
#[derive(Default)]
pub(super) struct Unpacked {
    /// The results of those that exited, the sums of their fuel and of its square, and the largest heap.
    pub results: Vec<Finished>,
    pub fuel: u64,
    pub fuel_squared: f64,
    pub heap_end: u32,
    pub unfinished: Vec<(GpuTask, abi::hal_report)>,
}

impl Unpacked {
    pub(super) fn add(
        &mut self,
        job: GpuTask,
        report: Report,
        batch: &Batch,
        processor: Processor,
    ) {
        if report.header.outcome != abi::HAL_OUTCOME_EXIT {
            return self.unfinished.push((job, report.header));
        }
        let mut output = Output::new(batch.settings.limits.output);
        Output::runs(report.log).for_each(|run| output.absorb(run));
        let sequence = job.task.sequence;
        let header = abi::hal_report {
            heap_end: report.header.heap_end + batch.bundle.shared_size,
            ..report.header
        };
        let result = JobResult::new(job.task, &batch.shared, &header, output, processor);
        self.fuel += result.fuel;
        self.fuel_squared += (result.fuel as f64).powi(2);
        self.heap_end = self.heap_end.max(report.header.heap_end);
        self.results.push((sequence, Box::new(result)));
    }
}
