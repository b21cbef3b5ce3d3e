//! Runs jobs on NVIDIA GPUs. This file finds them and decides when to start them.

mod driver;
mod engine;
mod kernel;
mod link;
mod pool;
mod reports;
mod stragglers;
mod window;

use crate::batch::{Batch, Event, guarded, tell};
use crate::bundle::{Bundle, Target};
use crate::governor::sensors;
use crate::queue::Backlog;
use crate::{Device, Error, Processor};
use crossbeam_channel::{RecvTimeoutError, Sender};
use std::sync::atomic::Ordering;
use std::time::Duration;

/// Starting a GPU, filling it and stopping it take about this long.
const WORTHWHILE_TIME: Duration = Duration::from_millis(700);
/// How often the end of the batch, or the work that is left, is looked at meanwhile.
const WATCHING_INTERVAL: Duration = Duration::from_millis(5);

/// An NVIDIA GPU of this machine.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Gpu {
    pub ordinal: usize,
    pub name: String,
    /// The compute capability, as major and minor version.
    pub capability: (u32, u32),
    /// Its place on the PCI bus. NVML counts the GPUs in another order than CUDA.
    address: String,
}

/// The GPUs that the NVIDIA driver offers: none if there is no driver.
pub fn gpus() -> Vec<Gpu> {
    driver::list().unwrap_or_default()
}

impl Gpu {
    /// The name that nvcc knows this kind of GPU by, such as `sm_90`.
    pub fn architecture(&self) -> String {
        format!("sm_{}{}", self.capability.0, self.capability.1)
    }

    /// The best of a bundle's code that this GPU can run. Machine code also runs on later minor
    /// versions.
    fn code<'a>(&self, bundle: &'a Bundle) -> Result<(Target, &'a [u8]), Error> {
        let (major, minor) = self.capability;
        let cubins = (0..=minor)
            .rev()
            .map(|minor| Target::Cubin(format!("sm_{major}{minor}")));
        cubins.chain([Target::Ptx]).find_map(|target| bundle.code_for(&target).map(|code| (target, code))).ok_or_else(|| {
            Error::Device(format!(
                "the program has no code for cuda:{} ({}); build it with `--target cpu,cuda --arch {}`",
                self.ordinal,
                self.name,
                self.architecture()
            ))
        })
    }
}

/// The GPUs that the settings ask for by name. It is an error if they cannot run the program.
pub(crate) fn named(batch: &Batch) -> Result<Vec<Gpu>, Error> {
    let Device::Cuda(ordinal) = batch.settings.device else {
        return Ok(Vec::new());
    };
    let absent = |reason: String| {
        Error::Device(format!(
            "{reason}; `--device cpu` or `auto` runs without it"
        ))
    };
    let mut gpus =
        driver::list().map_err(|reason| absent(format!("there is no CUDA device: {reason}")))?;
    let count = gpus.len();
    gpus.retain(|gpu| ordinal.is_none_or(|ordinal| ordinal == gpu.ordinal));
    if gpus.is_empty() {
        return Err(absent(format!(
            "there is no cuda:{}, as the driver offers {count} GPUs",
            ordinal.unwrap_or(0)
        )));
    }
    for gpu in &gpus {
        gpu.code(&batch.program.bundle)?;
    }
    Ok(gpus)
}

/// One GPU's share of a batch.
pub(crate) fn work(batch: &Batch, gpu: Gpu, events: &Sender<Event>) -> Result<(), Error> {
    let failed = |error| format!("cuda:{} failed: {error}", gpu.ordinal);
    let (target, code) = gpu.code(&batch.program.bundle)?;
    sensors::watch(batch, Processor::Cuda(gpu.ordinal), gpu.address.clone())?;
    batch.gpu_works.store(true, Ordering::Relaxed);
    let (ordinal, code) = (gpu.ordinal, code.to_vec());
    let Some(card) = unless_over(batch, move || driver::Card::open(ordinal, &target, code)) else {
        return Ok(());
    };
    let card = card.and_then(driver::Card::on_this_thread);
    let card = card.map_err(|error| Error::Device(failed(error)))?;
    let mut engine = engine::Engine::new(batch, &gpu, &card, events)
        .map_err(|error| Error::Device(failed(error)))?;
    let ended = engine.run();
    let (statistics, unfinished) = engine.stop();
    tell(events, Event::GpuStopped(statistics));
    match ended {
        Ok(()) => Ok(()),
        Err(error) if !batch.settings.handover => Err(Error::Device(failed(error))),
        Err(error) => {
            batch
                .dashboard
                .notify(format!("{}; the CPU took over its jobs", failed(error)));
            batch.queue.give_to_cpu(unfinished);
            batch.queue.open_to_cpu();
            Ok(())
        }
    }
}

/// Runs a call of the driver that cannot be interrupted, and leaves it behind if the batch ends
/// first. Compiling portable code can take minutes.
fn unless_over<Value: Send + 'static>(
    batch: &Batch,
    call: impl FnOnce() -> Value + Send + 'static,
) -> Option<Value> {
    let (sender, receiver) = crossbeam_channel::bounded(1);
    let caller = std::thread::spawn(move || drop(sender.send(call())));
    while !batch.queue.is_closed() {
        match receiver.recv_timeout(WATCHING_INTERVAL) {
            Ok(value) => return Some(value),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => std::panic::resume_unwind(caller.join().err()?),
        }
    }
    None
}

/// Watches the CPU work, and starts every usable GPU once enough is left to pay for that.
pub(crate) fn join_if_worthwhile(batch: &Batch, events: &Sender<Event>) -> Result<(), Error> {
    if batch
        .program
        .bundle
        .code
        .iter()
        .all(|code| matches!(code.target, Target::Host(_)))
    {
        return Ok(());
    }
    let started = batch.started;
    loop {
        batch
            .queue
            .pause((started.elapsed() / 8).clamp(WATCHING_INTERVAL, WORTHWHILE_TIME / 4));
        if batch.queue.is_closed() {
            return Ok(());
        }
        let finished = batch.finished.load(Ordering::Relaxed);
        let cpu_keeps_up = batch
            .dashboard
            .rate()
            .is_some_and(|rate| batch.cpu_pace() >= 0.97 * rate);
        if !cpu_keeps_up
            && is_worthwhile(
                batch.queue.backlog(),
                finished,
                started.elapsed(),
                batch.workers,
            )
        {
            break;
        }
    }
    std::thread::scope(|scope| {
        for gpu in unless_over(batch, gpus).unwrap_or_default() {
            let optional = move || match work(batch, gpu, events) {
                Err(error) if batch.settings.handover => {
                    batch.dashboard.notify(error.to_string());
                    Ok(())
                }
                other => other,
            };
            scope.spawn(move || guarded(events, optional));
        }
    });
    Ok(())
}

/// Whether the cores, at their pace so far, need longer for the rest than a GPU needs to start.
fn is_worthwhile(backlog: Backlog, finished: u64, elapsed: Duration, cores: usize) -> bool {
    // The length of a source that has filled the queue is unknown, but seldom ends just there.
    let unread = if backlog.full {
        backlog.fresh as u64 + finished
    } else {
        0
    };
    let pace = (finished + cores as u64) as f64 / elapsed.as_secs_f64();
    let seconds_left = (backlog.fresh as u64 + unread) as f64 / pace;
    // The first results are late, so the pace means little at first.
    elapsed >= WORTHWHILE_TIME / 32
        && backlog.fresh >= stragglers::JOBS_PER_CORE * cores
        && seconds_left >= WORTHWHILE_TIME.as_secs_f64()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gpu_starts_only_for_many_jobs_and_enough_time() {
        let after_100_ms = |finished, fresh, full: bool| {
            let backlog = Backlog {
                fresh,
                source_ended: !full,
                full,
                ..Backlog::default()
            };
            is_worthwhile(backlog, finished, Duration::from_millis(100), 16)
        };
        assert!(after_100_ms(1000, 10_000, false));
        assert!(!after_100_ms(1000, 5000, false));
        assert!(after_100_ms(1000, 5000, true));
        assert!(!after_100_ms(0, 1000, false));
    }
}
