//! One launch of the engine `calls`: its jobs, their inputs, and their reports.

use crate::batch::Batch;
use crate::gpu::device::{Buffer, GpuDevice, Result, WaveDevice};
use crate::gpu::parallel::Parallel;
use crate::gpu::reports::{self, Unpacked};
use crate::gpu::window::{GpuTask, Part, Window};
use crate::{Processor, abi};
use bytemuck::{bytes_of_mut, cast_slice, cast_slice_mut};
use rayon::prelude::*;
use std::time::Instant;

/// One thread turns this many reports into results at a time.
const REPORTS_PER_THREAD: usize = 2048;

pub(super) struct Wave {
    /// By their tickets, until they are reported.
    jobs: Vec<Option<GpuTask>>,
    pub remaining: usize,
    pub held_bytes: usize,
    pub stream: usize,
    pub launched: Instant,
    /// The jobs' inputs, and the `hal_wave` with its reports.
    memory: Option<[Buffer; 2]>,
    /// How many words of reports have been read.
    read: u32,
}

/// The most that one job's report can take.
pub(super) fn report_bytes(window: Window) -> usize {
    size_of::<abi::hal_report>() + window[Part::Log]
}

impl Wave {
    pub(super) fn new(jobs: Vec<GpuTask>, stream: usize) -> Self {
        Self {
            remaining: jobs.len(),
            held_bytes: jobs.iter().map(|job| job.task.input.size).sum(),
            jobs: jobs.into_iter().map(Some).collect(),
            stream,
            launched: Instant::now(),
            memory: None,
            read: 0,
        }
    }

    pub(super) fn device_bytes(&self) -> usize {
        self.memory.iter().flatten().map(|buffer| buffer.size).sum()
    }

    pub(super) fn into_jobs(self) -> impl Iterator<Item = GpuTask> {
        self.jobs.into_iter().flatten()
    }

    /// # Safety
    ///
    /// As for [`WaveDevice::launch_wave`]. The arena's windows must be of this size, and this wave
    /// must not be dropped while one of its jobs may be running.
    pub(super) unsafe fn launch(
        &mut self,
        launcher: &dyn WaveDevice,
        window: Window,
    ) -> Result<()> {
        let regions = || self.jobs.iter().flatten().map(|job| &job.task.input);
        let mut words = Vec::with_capacity(regions().map(|region| region.words.len()).sum());
        regions().for_each(|region| words.extend_from_slice(&region.words));
        let inputs = launcher.upload_briefly(&words, 0)?;

        // The list of jobs lies before the wave's header, which the reports follow.
        let mut input = inputs.address;
        words.clear();
        for region in regions() {
            let input_size = region.size as u64;
            words.extend_from_slice(cast_slice(&[abi::hal_queued_job { input, input_size }]));
            input += 8 * region.words.len() as u64;
        }
        let header = abi::hal_wave {
            job_count: self.jobs.len() as u64,
            ..Default::default()
        };
        words.extend_from_slice(cast_slice(&[header]));
        let reports = launcher.upload_briefly(&words, self.jobs.len() * report_bytes(window))?;
        let address = reports.address + self.header_offset() as u64;
        self.memory = Some([inputs, reports]);
        // SAFETY: The wave's memory is as the interface says, and the caller vouches for the rest.
        unsafe { launcher.launch_wave(self.stream, address, self.jobs.len()) }
    }

    /// Takes the jobs that have been reported since the last call. It finds none while a report is
    /// half written.
    pub(super) fn collect(
        &mut self,
        (device, parallel, batch): (&dyn GpuDevice, &Parallel, &Batch),
        processor: Processor,
    ) -> Result<Vec<Unpacked>> {
        let Some([_, buffer]) = &self.memory else {
            return Ok(Vec::new());
        };
        let mut header = abi::hal_wave::default();
        device.read(buffer, self.header_offset(), bytes_of_mut(&mut header))?;
        if header.committed != header.reserved || header.committed == self.read {
            return Ok(Vec::new());
        }
        let mut words = vec![0; (header.committed - self.read) as usize];
        let start = self.header_offset() + size_of_val(&header) + 8 * self.read as usize;
        device.read(buffer, start, cast_slice_mut(&mut words))?;
        self.read = header.committed;

        let reports = reports::read(parallel, &words);
        self.remaining -= reports.len();
        let with_job = |report: reports::Report<'_>| {
            let job = self.jobs[report.header.ticket as usize].take();
            let job = job.expect("a device reports each ticket once");
            self.held_bytes -= job.task.input.size;
            job
        };
        let jobs: Vec<_> = reports.iter().copied().map(with_job).collect();
        let unpack = |mut unpacked: Unpacked, (job, report)| {
            unpacked.add(job, report, batch, processor);
            unpacked
        };
        Ok(parallel.run(|| {
            let pairs = jobs.into_par_iter().zip(reports);
            pairs
                .with_min_len(REPORTS_PER_THREAD)
                .fold(Unpacked::default, unpack)
                .collect()
        }))
    }

    fn header_offset(&self) -> usize {
        self.jobs.len() * size_of::<abi::hal_queued_job>()
    }
}
