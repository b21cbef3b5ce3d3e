//! What a batch reports about itself when it ends.

use super::Reason;
use crate::job::Task;
use crate::{Processor, Scheduler, SnapshotStatistics, abi};
use std::time::Duration;

/// What happened to a batch.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Statistics {
    pub interrupted: bool,
    /// One entry for each GPU that was started.
    pub gpus: Vec<DeviceStatistics>,
    /// It is there if a job was watched for a snapshot, as one is in any batch whose jobs had to wait.
    pub snapshot: Option<SnapshotStatistics>,
    /// What a user should know, though it changed no result.
    pub notices: Vec<String>,
}

/// What one GPU did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeviceStatistics {
    pub device: Processor,
    pub name: String,
    /// The scheduler that it ended with. The contexts and lanes are that one's.
    pub scheduler: Scheduler,
    /// How many jobs it held at once.
    pub contexts: usize,
    /// The lanes of a warp, and the mean number of them that ran a segment. That is 0
    /// under [`Scheduler::Calls`], which does not count them.
    pub lanes: u32,
    pub active_lanes: f64,
    pub launches: u64,
    pub busy: Duration,
    pub longest_launch: Duration,
    /// Jobs that ran again on the CPU, because they failed or did what only a CPU does exactly.
    pub replays: u64,
    /// Jobs that had not failed, and that it passed to the CPU.
    pub handovers: u64,
    /// Always 0: a job that is passed to the CPU starts again.
    pub migrations: u64,
    /// Times that a job started again in a larger window.
    pub restarts: u64,
}

impl DeviceStatistics {
    pub(crate) fn new(device: Processor, name: String, lanes: u32) -> Self {
        Self {
            device,
            name,
            scheduler: Scheduler::Auto,
            contexts: 0,
            lanes,
            active_lanes: 0.0,
            launches: 0,
            busy: Duration::ZERO,
            longest_launch: Duration::ZERO,
            replays: 0,
            handovers: 0,
            migrations: 0,
            restarts: 0,
        }
    }

    /// Counts a job that goes to the CPU after this report.
    pub(crate) fn hand_back(&mut self, task: Task, report: &abi::hal_report) -> Task {
        let reason = Reason::of(report);
        match reason {
            Reason::Straggler => self.handovers += 1,
            _ => self.replays += 1,
        }
        task.leaving_gpu(reason)
    }

    /// Counts jobs that go to the CPU because the GPU has no room for them.
    pub(crate) fn hand_over(&mut self, tasks: impl IntoIterator<Item = Task>) -> Vec<Task> {
        let leaving = |task: Task| task.leaving_gpu(Reason::TooLarge);
        let tasks: Vec<_> = tasks.into_iter().map(leaving).collect();
        self.handovers += tasks.len() as u64;
        tasks
    }
}
