//! One launch of the engine `calls`: its jobs, and their reports.

use crate::abi;
use crate::batch::Batch;
use crate::gpu::device::{Buffer, GpuDevice, Result, WaveDevice};
use crate::gpu::ledger::{Collected, Ledger};
use crate::gpu::parallel::Parallel;
use crate::gpu::reports;
use crate::gpu::window::{Part, Window};
use bytemuck::{bytes_of_mut, cast_slice, cast_slice_mut};
use std::time::Instant;

pub(super) struct Wave {
    pub ledger: Ledger,
    pub stream: usize,
    pub launched: Instant,
    /// The list of jobs, and then the `hal_wave` with its reports.
    memory: Option<Buffer>,
    /// How many words of reports have been read.
    read: u32,
}

/// The most that one job's report can take.
pub(super) fn report_bytes(window: Window) -> usize {
    size_of::<abi::hal_report>() + window[Part::Log]
}

impl Wave {
    pub(super) fn new(ledger: Ledger, stream: usize) -> Self {
        Self {
            ledger,
            stream,
            launched: Instant::now(),
            memory: None,
            read: 0,
        }
    }

    pub(super) fn device_bytes(&self) -> usize {
        self.ledger.held_bytes + self.memory.as_ref().map_or(0, |buffer| buffer.size)
    }

    /// # Safety
    ///
    /// As for [`WaveDevice::launch_wave`]. The arena's windows must be of this size, and this wave
    /// must not be dropped while one of its jobs may be running.
    pub(super) unsafe fn launch(
        &mut self,
        (device, launcher): (&dyn GpuDevice, &dyn WaveDevice),
        parallel: &Parallel,
        window: Window,
    ) -> Result<()> {
        // Allocating pinned memory would wait for the waves that are running.
        let jobs = self.ledger.upload(0, device, &mut Vec::new(), parallel)?;
        let header = abi::hal_wave {
            job_count: jobs.len() as u64,
            ..Default::default()
        };
        let words: Vec<u64> = [cast_slice(&jobs), cast_slice(&[header])].concat();
        let memory = launcher.upload_briefly(&words, jobs.len() * report_bytes(window))?;
        let address = self.memory.insert(memory).address + self.header_offset() as u64;
        // SAFETY: The wave's memory is as the interface says, and the caller vouches for the rest.
        unsafe { launcher.launch_wave(self.stream, address, jobs.len()) }
    }

    /// Takes the jobs that have been reported since the last call. It finds none while a report is
    /// half written.
    pub(super) fn collect(
        &mut self,
        device: &dyn GpuDevice,
        parallel: &Parallel,
        batch: &Batch,
    ) -> Result<Collected> {
        let (mut header, mut words) = (abi::hal_wave::default(), Vec::new());
        if let Some(buffer) = &self.memory {
            device.read(buffer, self.header_offset(), bytes_of_mut(&mut header))?;
            if header.committed == header.reserved && header.committed != self.read {
                words.resize((header.committed - self.read) as usize, 0);
                let start = self.header_offset() + size_of_val(&header) + 8 * self.read as usize;
                device.read(buffer, start, cast_slice_mut(&mut words))?;
                self.read = header.committed;
            }
        }
        Ok((self.ledger).collect(&reports::read(parallel, &words), batch, parallel))
    }

    fn header_offset(&self) -> usize {
        self.ledger.queued as usize * size_of::<abi::hal_queued_job>()
    }
}
