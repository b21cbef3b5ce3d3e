//! Finds the machine's GPUs, and chooses those that a batch uses.

use super::candidate::{Candidate, Identity};
use super::experience::Costs;
use super::opencl::{OpenclDevice, opencl_devices};
use super::slow_call::unless_batch_ends;
use super::vulkan::{VulkanDevice, vulkan_devices};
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
    vulkan: OnceLock<Result<Vec<VulkanDevice>, String>>,
}

/// A device of OpenCL or Vulkan, either of which may list software, and one GPU under several drivers.
trait Listed: Send + 'static {
    fn is_gpu(&self) -> bool;
    fn lacks_nothing(&self) -> bool;
    fn identity(&self) -> Identity;
    fn candidate(self, batch: &Batch) -> Result<Candidate, Error>;
}

macro_rules! listed {
    ($($device:ty),*) => {$(
        impl Listed for $device {
            fn is_gpu(&self) -> bool {
                self.is_gpu
            }
            fn lacks_nothing(&self) -> bool {
                self.lacks.is_empty()
            }
            fn identity(&self) -> Identity {
                self.identity()
            }
            fn candidate(self, batch: &Batch) -> Result<Candidate, Error> {
                self.with_code(batch)
            }
        }
    )*};
}
listed!(OpenclDevice, VulkanDevice);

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
                let devices = best(pick("OpenCL", self.opencl(), ordinal)?).into_iter();
                devices.map(|device| device.candidate(batch)).collect()
            }
            Device::Vulkan(ordinal) => {
                let devices = best(pick("Vulkan", self.vulkan(), ordinal)?).into_iter();
                devices.map(|device| device.candidate(batch)).collect()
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

    /// The GPUs that `auto` may use. OpenCL serves those that CUDA does not, and Vulkan the rest.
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
            self.add_others(&mut found, (batch, threads), Self::opencl);
        }
        if has_code(&batch.bundle, Platform::Vulkan) {
            self.add_others(&mut found, (batch, threads), Self::vulkan);
        }
        found
    }

    fn cuda(&self) -> Result<Vec<cuda::Gpu>, String> {
        self.cuda.get_or_init(cuda::list).clone()
    }

    fn opencl(&self) -> Result<Vec<OpenclDevice>, String> {
        self.opencl.get_or_init(opencl_devices).clone()
    }

    fn vulkan(&self) -> Result<Vec<VulkanDevice>, String> {
        self.vulkan.get_or_init(vulkan_devices).clone()
    }

    /// Adds the GPUs of a `list` that are not among those `found`.
    fn add_others<Found: Listed>(
        self: &Arc<Self>,
        found: &mut Vec<Result<Candidate, Error>>,
        (batch, threads): (&Batch, &Threads),
        list: fn(&Self) -> Result<Vec<Found>, String>,
    ) {
        let inventory = self.clone();
        let devices = unless_batch_ends(batch, threads, move || list(&inventory), || ());
        let taken = found.iter().flatten().map(|gpu| gpu.identity.clone());
        let others = other_gpus(devices.into_iter().flatten().flatten(), taken.collect());
        found.extend(others.into_iter().map(|gpu| gpu.candidate(batch)));
    }
}

/// The GPUs that are not `taken`, each under the first driver that will do. Those that lack something
/// come along, to say so.
fn other_gpus<Found: Listed>(
    devices: impl Iterator<Item = Found>,
    mut taken: Vec<Identity>,
) -> Vec<Found> {
    let mut gpus: Vec<_> = devices.filter(Found::is_gpu).collect();
    gpus.sort_by_key(|gpu| !gpu.lacks_nothing());
    gpus.retain(|gpu| {
        let identity = gpu.identity();
        let is_new = !taken.iter().any(|other| other.may_equal(&identity));
        taken.extend(is_new.then_some(identity));
        is_new
    });
    gpus
}

/// What `--device opencl` or `vulkan` stands for: the GPUs that will do, or else the first other device
/// that will. If none will, the first is there to say why.
fn best<Found: Listed>(mut devices: Vec<Found>) -> Vec<Found> {
    devices.sort_by_key(|device| (!device.lacks_nothing(), !device.is_gpu()));
    if devices
        .first()
        .is_some_and(|first| first.lacks_nothing() && first.is_gpu())
    {
        return other_gpus(devices.into_iter().filter(Found::lacks_nothing), Vec::new());
    }
    devices.truncate(1);
    devices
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
    if (batch.bundle.code.iter()).all(|code| code.target.platform() == Platform::Cpu) {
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

    /// Its ordinal, and a letter for a GPU that will do, a `poor` one, or `software`, before its address.
    struct Fake(usize, &'static str);

    impl Listed for Fake {
        fn is_gpu(&self) -> bool {
            !self.1.starts_with('s')
        }
        fn lacks_nothing(&self) -> bool {
            !self.1.starts_with('p')
        }
        fn identity(&self) -> Identity {
            let address = Some(self.1[1..].to_owned()).filter(|it| !it.is_empty());
            Identity { vendor: 1, address }
        }
        fn candidate(self, _: &Batch) -> Result<Candidate, Error> {
            Err(Error::Device(self.1.to_owned()))
        }
    }

    fn fakes(names: &'static str) -> impl Iterator<Item = Fake> {
        (names.split(' ').enumerate()).map(|(ordinal, name)| Fake(ordinal, name))
    }

    fn ordinals(devices: Vec<Fake>) -> Vec<usize> {
        devices.iter().map(|device| device.0).collect()
    }

    #[test]
    fn gpus_that_will_do_come_before_all_else() {
        let chosen = |names| ordinals(best(fakes(names).collect()));
        assert_eq!(chosen("s g1 p2 g3 g1"), [1, 3]);
        assert_eq!(chosen("p1 s s"), [1]);
        assert_eq!(chosen("p1"), [0]);
    }

    #[test]
    fn auto_takes_no_gpu_twice_and_no_software() {
        let others = |names, taken| {
            let taken = fakes(taken).map(|gpu| gpu.identity()).collect();
            ordinals(other_gpus(fakes(names), taken))
        };
        assert_eq!(others("s g1 p2 g2 g2 p3", "g1"), [3, 5]);
        // Without an address, any GPU of the same maker may be the same one.
        assert_eq!(others("g1 g2", "g"), [0; 0]);
    }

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
