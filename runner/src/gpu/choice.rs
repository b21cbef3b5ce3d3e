//! Finds the machine's GPUs, and chooses those that a batch uses.

use super::candidate::Candidate;
use super::experience::Costs;
use super::opencl::{self, OpenclDevice, Warps, opencl_devices};
use super::slow_call::unless_batch_ends;
use super::{cuda, device};
use crate::batch::Batch;
use crate::bundle::{Bundle, Engine, Platform};
use crate::queue::Backlog;
use crate::threads::Threads;
use crate::{Device, Error, Processor};
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

/// The least time between two looks at the work that is left.
const WATCHING_INTERVAL: Duration = Duration::from_millis(5);

/// The devices that each driver offers, or why it has none. A driver is asked once, when needed.
#[derive(Default)]
pub(super) struct Inventory {
    cuda: OnceLock<Result<Vec<cuda::Gpu>, String>>,
    opencl: OnceLock<Result<Vec<OpenclDevice>, String>>,
}

impl Inventory {
    /// The GPUs that the settings ask for by name. It is an error if none can run the program.
    pub(super) fn named(&self, batch: &Batch) -> Result<Vec<Candidate>, Error> {
        match batch.settings.device {
            Device::Auto | Device::Cpu => Ok(Vec::new()),
            Device::Cuda(ordinal) => {
                let gpus = pick("CUDA", self.cuda(), ordinal)?.into_iter();
                let (usable, unusable): (Vec<_>, Vec<_>) = gpus
                    .map(|gpu| gpu.with_code(batch))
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
                let devices = opencl::best(pick("OpenCL", self.opencl(), ordinal)?).into_iter();
                devices.map(|device| device.with_code(batch)).collect()
            }
        }
    }

    /// A CUDA device again, with the code that has been compiled since it started.
    pub(super) fn with_later_code(
        &self,
        batch: &Batch,
        processor: Processor,
    ) -> device::Result<Candidate> {
        let mut gpus = self.cuda().into_iter().flatten();
        let gpu = gpus.find(|gpu| Processor::Cuda(gpu.ordinal) == processor);
        let candidate = gpu.and_then(|gpu| gpu.with_code(batch).ok());
        candidate
            .ok_or_else(|| device::Failure::Other("it cannot run the compiled code".to_owned()))
    }

    /// The GPUs that `auto` may use. OpenCL serves those that CUDA does not.
    pub(super) fn usable(
        self: &Arc<Self>,
        batch: &Batch,
        threads: &Threads,
    ) -> Vec<Result<Candidate, Error>> {
        let mut found = Vec::new();
        if has_code(&batch.bundle, Platform::Cuda) {
            let inventory = self.clone();
            let gpus = unless_batch_ends(batch, threads, move || inventory.cuda(), || ());
            let gpus = gpus.into_iter().flatten().flatten();
            found.extend(gpus.map(|gpu| gpu.with_code(batch)));
        }
        if has_code(&batch.bundle, Platform::Opencl) {
            let has_cuda = found.iter().any(Result::is_ok);
            let is_wanted = |device: &OpenclDevice| {
                device.is_gpu && !(has_cuda && matches!(device.warps, Warps::Ptx(_)))
            };
            let inventory = self.clone();
            let devices = unless_batch_ends(batch, threads, move || inventory.opencl(), || ());
            let devices = devices.into_iter().flatten().flatten().filter(is_wanted);
            found.extend(devices.map(|device| device.with_code(batch)));
        }
        found
    }

    fn cuda(&self) -> Result<Vec<cuda::Gpu>, String> {
        self.cuda.get_or_init(cuda::list).clone()
    }

    fn opencl(&self) -> Result<Vec<OpenclDevice>, String> {
        self.opencl.get_or_init(opencl_devices).clone()
    }
}

fn has_code(bundle: &Bundle, platform: Platform) -> bool {
    bundle
        .code
        .iter()
        .any(|code| code.target.platform() == platform)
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

/// Whether the program's preferred engine for a GPU is `calls`.
pub(super) fn prefers_calls(bundle: &Bundle) -> bool {
    let first = (bundle.code.iter()).find(|code| code.target.platform() != Platform::Cpu);
    first.is_some_and(|code| code.engine == Engine::Calls)
}

/// Watches the CPU work until enough is left to pay for a GPU. Returns false if the batch ends first,
/// or if the program has no code for a GPU.
pub(super) fn await_need_for_gpu(batch: &Batch, costs: Costs) -> bool {
    if !has_code(&batch.bundle, Platform::Cuda) && !has_code(&batch.bundle, Platform::Opencl) {
        return false;
    }
    let longest = costs.start_time / 4;
    loop {
        let interval = (batch.started.elapsed() / 8)
            .max(WATCHING_INTERVAL)
            .min(longest);
        batch.queue.pause(interval);
        if batch.queue.is_closed() {
            return false;
        }
        let finished = batch.finished.load(Ordering::Relaxed);
        let (mut backlog, elapsed) = (batch.queue.backlog(), batch.started.elapsed());
        let unread = batch
            .expected_jobs
            .saturating_sub(backlog.taken + backlog.fresh as u64);
        if unread > 0 && !backlog.source_ended {
            (backlog.fresh, backlog.full) = (backlog.fresh + unread as usize, false);
        }
        let rate = batch.dashboard.rate();
        let cpu_keeps_up = rate.is_some_and(|rate| batch.cpu_pace() >= 0.97 * rate);
        if !cpu_keeps_up && is_worthwhile(backlog, finished, elapsed, batch.workers, costs) {
            return true;
        }
    }
}

/// Whether the cores, at their pace so far, need longer for the rest than a GPU needs to start and to
/// run one job.
fn is_worthwhile(
    backlog: Backlog,
    finished: u64,
    elapsed: Duration,
    cores: usize,
    costs: Costs,
) -> bool {
    // The length of a source that has filled the queue is unknown, but seldom ends just there.
    let unread = if backlog.full {
        backlog.fresh as u64 + finished
    } else {
        0
    };
    let pace = (finished + cores as u64) as f64 / elapsed.as_secs_f64();
    let seconds_left = (backlog.fresh as u64 + unread) as f64 / pace;
    // The first results are late, so the pace means little at first.
    elapsed >= costs.start_time / 32 && seconds_left >= costs.seconds(cores as f64 / pace)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::experience::Experience;

    #[test]
    fn a_gpu_starts_only_for_many_jobs_and_enough_time() {
        let after_100_ms = |finished, fresh, full: bool| {
            let backlog = Backlog {
                fresh,
                source_ended: !full,
                full,
                ..Backlog::default()
            };
            is_worthwhile(
                backlog,
                finished,
                Duration::from_millis(100),
                16,
                Experience::default().costs(false, true),
            )
        };
        assert!(after_100_ms(1000, 10_000, false));
        assert!(!after_100_ms(1000, 5000, false));
        assert!(after_100_ms(1000, 5000, true));
        assert!(!after_100_ms(0, 1000, false));
        // Jobs of 5 ms need half a second in a lane.
        assert!(!after_100_ms(304, 3000, false));
        assert!(after_100_ms(304, 4000, false));
    }
}
