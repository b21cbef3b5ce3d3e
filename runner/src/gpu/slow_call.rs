//! Calls into a driver without holding up the end of a batch.

use crate::batch::Batch;
use crate::threads::Threads;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::{Duration, Instant};

/// How often the waiting thread checks whether the batch has ended.
const POLL_INTERVAL: Duration = Duration::from_millis(5);
/// A driver that takes longer than this is compiling the program.
const SLOW: Duration = Duration::from_secs(10);

/// Makes a call that cannot be interrupted and may take minutes, on another of the session's
/// threads. If the batch ends first, this returns `None` and the call goes on.
pub(super) fn unless_batch_ends<Value: Send + 'static>(
    batch: &Batch,
    threads: &Threads,
    call: impl FnOnce() -> Value + Send + 'static,
    if_slow: impl FnOnce(),
) -> Option<Value> {
    let (started, mut if_slow) = (Instant::now(), Some(if_slow));
    let (sender, receiver) = crossbeam_channel::bounded(1);
    let completion = threads.spawn(move || drop(sender.send(catch_unwind(AssertUnwindSafe(call)))));
    while !batch.queue.is_closed() {
        if let Ok(returned) = receiver.recv_timeout(POLL_INTERVAL) {
            completion.wait();
            return Some(returned.unwrap_or_else(|panic| resume_unwind(panic)));
        }
        if let Some(notify) = if_slow.take_if(|_| started.elapsed() > SLOW) {
            notify();
        }
    }
    None
}
