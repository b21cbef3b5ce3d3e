//! Sends results to the caller's thread, and keeps a thread from getting far ahead of it.

use super::{Batch, Event};
use crate::job::Results;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

/// How often a thread that is too far ahead looks again.
const POLL_INTERVAL: Duration = Duration::from_micros(500);

/// Each thread has its own, so that a GPU's many results never hold up the cores.
pub(crate) struct Outlet<'a> {
    batch: &'a Batch,
    undelivered: Arc<AtomicUsize>,
    limit: usize,
}

/// So many bytes count as undelivered until this is dropped.
pub(crate) struct Receipt(Arc<AtomicUsize>, usize);

impl<'a> Outlet<'a> {
    pub(crate) fn new(batch: &'a Batch, limit: usize) -> Self {
        Self {
            batch,
            undelivered: Arc::default(),
            limit,
        }
    }

    /// Sends the results of jobs that have run, and waits until no more than the limit is undelivered.
    pub(crate) fn send(&self, results: Vec<Results>) {
        self.send_as(results, Event::Results);
    }

    /// The same for jobs that no device saw.
    pub(crate) fn send_unreadable(&self, results: Vec<Results>) {
        self.send_as(results, Event::Unreadable);
    }

    fn send_as(&self, results: Vec<Results>, event: fn(Vec<Results>, Receipt) -> Event) {
        if results.is_empty() {
            return;
        }
        let bytes = results.iter().map(Results::footprint).sum();
        self.undelivered.fetch_add(bytes, Ordering::Relaxed);
        let (queue, receipt) = (&self.batch.queue, Receipt(self.undelivered.clone(), bytes));
        self.batch.send(event(results, receipt));
        while self.undelivered.load(Ordering::Relaxed) > self.limit && !queue.is_closed() {
            queue.pause(POLL_INTERVAL);
        }
    }
}

impl Drop for Receipt {
    fn drop(&mut self) {
        self.0.fetch_sub(self.1, Ordering::Relaxed);
    }
}
