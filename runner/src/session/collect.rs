//! The caller's thread during a batch: it starts the devices' threads, passes on their results, and
//! decides when the batch is over.

use crate::batch::{Batch, Event, Statistics};
use crate::governor::Pacer;
use crate::job::Results;
use crate::threads::{Completion, Threads};
use crate::{Error, cpu};
use crossbeam_channel::Receiver;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;
use std::{io, thread};

/// How long an interrupt can go unnoticed.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// How a batch should go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    Continue,
    /// Finish the jobs that a device has taken, and start no others.
    Drain,
    /// Give up the jobs that have not finished.
    Stop,
}

/// Dropping it ends the batch and waits for the devices, also after an error or a panic.
pub(super) struct Collector<'a> {
    batch: &'a Arc<Batch>,
    threads: &'a Threads,
    inbox: Receiver<Event>,
    device_threads: Vec<Completion>,
    /// How many of them may still send an event.
    running: usize,
}

impl<'a> Collector<'a> {
    pub(super) fn new(batch: &'a Arc<Batch>, inbox: Receiver<Event>, threads: &'a Threads) -> Self {
        Self {
            batch,
            threads,
            inbox,
            device_threads: Vec::new(),
            running: 0,
        }
    }

    /// Starts a thread that serves a device. Its work must return soon after the queue closes.
    pub(super) fn spawn(
        &mut self,
        work: impl FnOnce(&Batch) -> Result<(), Error> + Send + 'static,
    ) {
        let batch = self.batch.clone();
        self.running += 1;
        self.device_threads.push(self.threads.spawn(move || {
            batch.report_failure_of(|| work(&batch));
            batch.send(Event::DeviceThreadEnded);
        }));
    }

    /// Runs the CPU's workers, and delivers results until every device has stopped.
    pub(super) fn collect(
        mut self,
        workers: &Arc<cpu::Workers>,
        mut deliver: impl FnMut(Vec<Results>) -> io::Result<Next>,
    ) -> Result<Statistics, Error> {
        let batch: &Batch = self.batch;
        let mut statistics = Statistics::default();
        let (mut total, mut failure, mut workers_started) = (None, None, 0);
        // How many jobs the devices have finished, and how many they must if the batch is draining.
        let (mut ran, mut owed) = (0, None);
        let (mut pacer, mut next) = (Pacer::new(&batch.queue, &batch.dashboard), Next::Continue);
        let mut deliver = |results: Vec<Results>| {
            let count = count(&results);
            batch.dashboard.update(|counters| counters.jobs += count);
            deliver(results).map_err(Error::Delivery)
        };
        loop {
            let complete = total == Some(batch.finished.load(Ordering::Relaxed));
            statistics.interrupted = !complete;
            if complete || owed == Some(ran) || batch.is_interrupted() || failure.is_some() {
                batch.queue.close();
            }
            while workers_started < workers.wanted(batch) {
                let (workers, rank) = (workers.clone(), workers_started);
                self.spawn(move |batch| workers.work(batch, rank));
                workers_started += 1;
            }
            if batch.queue.is_closed() && self.running == 0 && self.inbox.is_empty() {
                break;
            }
            let patience = match pacer.is_engaged() {
                true => Pacer::TICK,
                false => POLL_INTERVAL,
            };
            let (mut results, mut receipts) = (Vec::new(), Vec::new());
            let first = self.inbox.recv_timeout(patience).ok();
            // What has piled up goes to the caller at once, who can then share it among the cores.
            for event in first
                .into_iter()
                .chain(self.inbox.try_iter().take(self.inbox.len()))
            {
                match event {
                    Event::Results(mut groups, receipt) => {
                        ran += count(&groups);
                        results.append(&mut groups);
                        receipts.push(receipt);
                    }
                    Event::Unreadable(mut groups, receipt) => {
                        results.append(&mut groups);
                        receipts.push(receipt);
                    }
                    Event::SourceEnded(count) => total = Some(count),
                    Event::GpuStopped(gpu) => statistics.gpus.push(gpu),
                    Event::DeviceThreadEnded => self.running -= 1,
                    Event::Failed(error) => failure = failure.or(Some(error)),
                    Event::Panicked(panic) => std::panic::resume_unwind(panic),
                }
            }
            batch.finished.fetch_add(count(&results), Ordering::Relaxed);
            match deliver(pacer.pace(results, ran))? {
                Next::Continue => {}
                Next::Drain => (next, owed) = (Next::Drain, Some(batch.queue.drain())),
                Next::Stop => {
                    next = Next::Stop;
                    batch.queue.close();
                }
            }
        }
        // The last results keep to the rate too, unless the batch is ending early.
        let is_whole =
            |next| next == Next::Continue && failure.is_none() && !batch.is_interrupted();
        while !pacer.is_empty() && is_whole(next) {
            thread::sleep(Pacer::TICK);
            next = deliver(pacer.pace(Vec::new(), ran))?;
        }
        if !pacer.is_empty() {
            deliver(pacer.stop())?;
        }
        statistics.snapshot = batch.snapshot.statistics();
        statistics.notices = batch.dashboard.take_notices();
        let on_gpus = ran.saturating_sub(batch.finished_on_cpu.load(Ordering::Relaxed));
        (statistics.notices).extend(batch.departures.notice(on_gpus, batch.settings.device));
        failure.map_or(Ok(statistics), Err)
    }
}

fn count(groups: &[Results]) -> u64 {
    groups.iter().map(|group| group.len() as u64).sum()
}

impl Drop for Collector<'_> {
    fn drop(&mut self) {
        self.batch.queue.close();
        // Results that nobody will deliver should not pile up.
        self.inbox = crossbeam_channel::never();
        self.device_threads.drain(..).for_each(Completion::wait);
    }
}
