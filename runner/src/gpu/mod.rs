//! Runs jobs on GPUs. This file chooses among them and decides when to start them.

mod card;
mod cuda;
mod engine;
mod kernel;
mod opencl;
mod pool;
mod reports;
mod stragglers;
mod window;

pub use cuda::{Gpu, gpus};
pub use opencl::{OpenclDevice, Warps, opencl_devices};

use crate::batch::{Batch, Event, guarded, tell};
use crate::bundle::{Engine, Target};
use crate::governor::sensors;
use crate::queue::Backlog;
use crate::{Device, Error, Processor};
use card::Card;
use crossbeam_channel::{RecvTimeoutError, Sender};
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

/// Starting a GPU, filling it and stopping it take about this long.
const WORTHWHILE_TIME: Duration = Duration::from_millis(700);
/// How often the end of the batch, or the work that is left, is looked at meanwhile.
const WATCHING_INTERVAL: Duration = Duration::from_millis(5);
/// A GPU that takes longer to open is compiling.
const PATIENCE: Duration = Duration::from_secs(10);

/// A GPU that the program has code for.
pub(crate) struct Candidate {
    processor: Processor,
    name: String,
    /// An NVIDIA GPU's place on the PCI bus. Each of its libraries counts the GPUs in its own order.
    address: Option<String>,
    open: Box<dyn FnOnce() -> card::Result<Box<dyn Card>> + Send>,
}

fn pci_address(domain: u32, bus: u32, slot: u32) -> String {
    format!("{domain:08x}:{bus:02x}:{slot:02x}.0")
}

/// The GPUs that the settings ask for by name. It is an error if none can run the program.
pub(crate) fn named(batch: &Batch) -> Result<Vec<Candidate>, Error> {
    match batch.settings.device {
        Device::Auto | Device::Cpu => Ok(Vec::new()),
        Device::Cuda(ordinal) => {
            let gpus = pick("CUDA", cuda::list(), ordinal)?.into_iter();
            let (usable, unusable): (Vec<_>, Vec<_>) = gpus
                .map(|gpu| gpu.with_code(&batch.program.bundle))
                .partition(Result::is_ok);
            if usable.is_empty() {
                return unusable.into_iter().collect();
            }
            for problem in unusable.into_iter().filter_map(Result::err) {
                batch.dashboard.notify(problem.to_string());
            }
            usable.into_iter().collect()
        }
        Device::Opencl(ordinal) => {
            let devices = opencl::best(pick("OpenCL", opencl_devices(), ordinal)?).into_iter();
            devices.map(|device| device.with_code(batch)).collect()
        }
    }
}

/// One of a driver's devices, or all.
fn pick<Found>(
    driver: &str,
    found: Result<Vec<Found>, String>,
    ordinal: Option<usize>,
) -> Result<Vec<Found>, Error> {
    let reason = match (found, ordinal) {
        (Err(reason), _) => format!("there is no {driver} device: {reason}"),
        (Ok(found), None) if !found.is_empty() => return Ok(found),
        (Ok(mut found), Some(ordinal)) if ordinal < found.len() => {
            return Ok(vec![found.swap_remove(ordinal)]);
        }
        (Ok(found), _) => format!(
            "there is no {}:{}, as {driver} offers {} device(s)",
            driver.to_lowercase(),
            ordinal.unwrap_or(0),
            found.len()
        ),
    };
    Err(Error::Device(format!(
        "{reason}; `--device cpu` or `auto` runs without it"
    )))
}

/// The GPUs that `auto` may use. OpenCL serves those that CUDA does not.
fn usable(batch: &Batch) -> Vec<Result<Candidate, Error>> {
    let bundle = &batch.program.bundle;
    let is_cuda = |target: &Target| matches!(target, Target::Cubin(_) | Target::Ptx);
    let mut found = Vec::new();
    if bundle.code.iter().any(|code| is_cuda(&code.target)) {
        let gpus = unless_over(batch, gpus, || ()).unwrap_or_default();
        found.extend(gpus.into_iter().map(|gpu| gpu.with_code(bundle)));
    }
    if bundle.code_for(&Target::Opencl, Engine::Segments).is_some() {
        let has_cuda = found.iter().any(Result::is_ok);
        let is_wanted = |device: &OpenclDevice| {
            device.is_gpu && !(has_cuda && matches!(device.warps, Warps::Ptx(_)))
        };
        let devices = unless_over(batch, opencl_devices, || ())
            .into_iter()
            .flatten();
        let devices = devices.flatten().filter(is_wanted);
        found.extend(devices.map(|device| device.with_code(batch)));
    }
    found
}

/// One GPU's share of a batch.
pub(crate) fn work(batch: &Batch, gpu: Candidate, events: &Sender<Event>) -> Result<(), Error> {
    let failed = |error| format!("{} failed: {error}", gpu.processor);
    sensors::watch(batch, gpu.processor, gpu.address)?;
    batch.gpu_works.store(true, Ordering::Relaxed);
    let apologise = || {
        batch.dashboard.notify(format!(
            "{} is compiling the program, which can take minutes; later runs reuse the result",
            gpu.processor
        ));
    };
    let Some(card) = unless_over(batch, gpu.open, apologise) else {
        return Ok(());
    };
    let card = card.and_then(|card| card.bind_to_thread().map(|()| card));
    let card = card.map_err(|error| Error::Device(failed(error)))?;
    let mut engine = engine::Engine::new(batch, gpu.processor, gpu.name, &*card, events)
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
/// first. Compiling a program can take minutes.
fn unless_over<Value: Send + 'static>(
    batch: &Batch,
    call: impl FnOnce() -> Value + Send + 'static,
    if_slow: impl FnOnce(),
) -> Option<Value> {
    let (started, mut if_slow) = (Instant::now(), Some(if_slow));
    let (sender, receiver) = crossbeam_channel::bounded(1);
    let caller = std::thread::spawn(move || drop(sender.send(call())));
    while !batch.queue.is_closed() {
        match receiver.recv_timeout(WATCHING_INTERVAL) {
            Ok(value) => return Some(value),
            Err(RecvTimeoutError::Timeout) if started.elapsed() > PATIENCE => {
                if_slow.take().into_iter().for_each(|tell| tell())
            }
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
        for gpu in usable(batch) {
            let optional = move || match gpu.and_then(|gpu| work(batch, gpu, events)) {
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
