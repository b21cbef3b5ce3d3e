//! Runs batches on devices that stay open.
//!
//! In each batch some threads read the jobs (`feed`), the devices draw them from a queue, and the
//! caller's thread delivers the results (`collect`).

mod collect;
mod feed;

pub use collect::Next;

use crate::batch::Batch;
use crate::bundle::Bundle;
use crate::cpu::{Cpu, HostCode, Workers};
use crate::gpu::Gpus;
use crate::job::{Jobs, Owned, Results};
use crate::threads::{Completion, Threads};
use crate::{Device, Error, Finished, Job, JobResult, Processor, Reorder, Settings, Statistics};
use collect::Collector;
use std::sync::Arc;
use std::{io, iter};

/// Results that are in order are delivered in groups of about this many bytes.
const GROUP_BYTES: usize = 1 << 20;

/// The devices and threads that run one program's batches, one batch after another.
///
/// [`Program::session`](crate::Program::session) makes one. A GPU is opened by the first batch that
/// uses it and then stays open, with its memory. Each batch has its own [`Settings`], and its results
/// do not depend on the batches before it.
///
/// Dropping the session closes the devices and joins all its threads. That waits for two things that
/// cannot be interrupted: a driver that is compiling, and an iterator of jobs that is blocked.
/// [`Self::detach`] does not.
pub struct Session {
    bundle: Arc<Bundle>,
    threads: Threads,
    cpu: Arc<Cpu>,
    gpus: Arc<Gpus>,
}

impl Session {
    pub(crate) fn new(bundle: Arc<Bundle>, code: Arc<HostCode>) -> Self {
        let threads = Threads::default();
        Self {
            bundle,
            cpu: Arc::new(Cpu::new(code)),
            gpus: Arc::new(Gpus::new(threads.clone())),
            threads,
        }
    }

    /// Runs every job, and gives `deliver` their results in the same order, in groups as they
    /// become ready.
    ///
    /// The iterator runs on another thread, and thousands of its jobs may be taken before the first
    /// one starts. A source that waits for input should use [`Self::run_groups`].
    pub fn run(
        &mut self,
        settings: &Settings,
        jobs: impl IntoIterator<Item = Job, IntoIter: Send + 'static>,
        deliver: impl FnMut(Vec<JobResult>) -> io::Result<()>,
    ) -> Result<Statistics, Error> {
        self.run_in_order(settings, iter::once(jobs.into_iter()), deliver)
    }

    /// As [`Self::run`], but each result is delivered as soon as its job ends. While none ends,
    /// `deliver` gets an empty group every 20 ms. It is not called if the batch cannot start.
    pub fn run_unordered(
        &mut self,
        settings: &Settings,
        jobs: impl IntoIterator<Item = Job, IntoIter: Send + 'static>,
        deliver: impl FnMut(Vec<Finished>) -> io::Result<Next>,
    ) -> Result<Statistics, Error> {
        self.run_fed(settings, iter::once(jobs.into_iter()), 1, deliver)
    }

    /// As [`Self::run_unordered`], for jobs that come in groups. A group's jobs start without
    /// waiting for the next group. Several groups are iterated at once, on different threads, and
    /// their jobs take their places in order.
    pub fn run_groups(
        &mut self,
        settings: &Settings,
        groups: impl Iterator<Item: IntoIterator<Item = Job>> + Send + 'static,
        deliver: impl FnMut(Vec<Finished>) -> io::Result<Next>,
    ) -> Result<Statistics, Error> {
        self.run_fed(settings, groups, settings.cores.get() / 2, deliver)
    }

    /// Closes the session without waiting for a thread that is blocked in a driver or in an
    /// iterator of jobs. Such a thread ends when its call returns, or with the process.
    pub fn detach(self) {
        self.gpus.close();
        self.threads.join_idle();
    }

    pub(crate) fn run_in_order(
        &mut self,
        settings: &Settings,
        groups: impl Iterator<Item: IntoIterator<Item = Job>> + Send + 'static,
        mut deliver: impl FnMut(Vec<JobResult>) -> io::Result<()>,
    ) -> Result<Statistics, Error> {
        let mut waiting = Reorder::default();
        let (mut group, mut bytes) = (Vec::new(), 0);
        // `None` asks for the results that have been gathered to be delivered now.
        let mut gather = |result: Option<Box<JobResult>>| {
            bytes += result
                .as_ref()
                .map_or(GROUP_BYTES, |result| result.footprint());
            group.extend(result.map(|result| *result));
            if bytes < GROUP_BYTES {
                return Ok(());
            }
            bytes = 0;
            match group.is_empty() {
                true => Ok(()),
                false => deliver(std::mem::take(&mut group)),
            }
        };
        let statistics = self.run_fed(settings, groups, 1, |results| {
            for (place, result) in results {
                if result.device != Processor::Cpu {
                    waiting.make_room_for_gpu();
                }
                let footprint = result.footprint();
                waiting.push(place..place + 1, footprint, result, |due| gather(Some(due)))?;
            }
            gather(None).map(|()| Next::Continue)
        });
        if !matches!(statistics, Err(Error::Delivery(_))) {
            let finished = waiting.finish(|due| gather(Some(due)));
            finished
                .and_then(|()| gather(None))
                .map_err(Error::Delivery)?;
        }
        statistics
    }

    /// Runs a batch whose groups are read by so many threads.
    pub(crate) fn run_fed(
        &mut self,
        settings: &Settings,
        groups: impl Iterator<Item: IntoIterator<Item = Job>> + Send + 'static,
        feeders: usize,
        mut deliver: impl FnMut(Vec<Finished>) -> io::Result<Next>,
    ) -> Result<Statistics, Error> {
        // A group is only begun by the thread that serves it.
        let groups = groups.map(|group| Owned(iter::once(group).flatten()));
        self.run_blocks(settings, groups, 0, feeders, |results| {
            deliver(Results::unpack(results))
        })
    }

    /// As [`Program::run_blocks`](crate::Program::run_blocks), with so many threads to read the groups.
    #[doc(hidden)]
    pub fn run_blocks(
        &mut self,
        settings: &Settings,
        groups: impl Iterator<Item: Jobs> + Send + 'static,
        expected_jobs: u64,
        feeders: usize,
        deliver: impl FnMut(Vec<Results>) -> io::Result<Next>,
    ) -> Result<Statistics, Error> {
        let (mut batch, inbox) = Batch::new(self.bundle.clone(), settings)?;
        batch.expected_jobs = expected_jobs;
        let batch = Arc::new(batch);
        let mut collector = Collector::new(&batch, inbox, &self.threads);
        let feeders = feed::start(groups, feeders, &batch, &self.threads);
        if matches!(settings.device, Device::Auto | Device::Cpu) {
            batch.queue.open_to_cpu();
        }
        let workers = Arc::new(Workers::new(self.cpu.clone(), &batch));
        for gpu in self.gpus.named(&batch)? {
            let (gpus, workers) = (self.gpus.clone(), workers.clone());
            collector.spawn(move |batch| gpus.work(batch, gpu, Some(&workers)));
        }
        if settings.device == Device::Auto {
            let (gpus, batch) = (self.gpus.clone(), batch.clone());
            collector.spawn(move |_| gpus.join_if_worthwhile(&batch));
        }
        let statistics = collector.collect(&workers, deliver)?;
        // Only a source that was read to its end is sure to have released its threads.
        if !statistics.interrupted {
            feeders.into_iter().for_each(Completion::wait);
        }
        Ok(statistics)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.gpus.close();
        self.threads.join_all();
    }
}
