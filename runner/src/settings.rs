//! What holds for every job of a batch.

use crate::governor::{Dashboard, Gear, RATES};
use crate::{Error, File, LaterCode, Scheduler, abi, cache};

use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// The fuel that stands for one second of a CPU core.
pub const FUEL_PER_SECOND: u64 = abi::HAL_FUEL_PER_SECOND as u64;

/// How to run a batch. Start from the default, and change what should differ.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    pub device: Device,
    pub scheduler: Scheduler,
    /// Whether a GPU may give the CPU jobs that have not failed, but would run too slowly on it.
    pub handover: bool,
    /// How many cores may run jobs at once. The default is all that the affinity mask and the
    /// cgroup's quota allow.
    pub cores: NonZero<usize>,
    pub limits: Limits,
    /// Together with a job's number, this decides its clocks, pid and entropy.
    pub seed: u64,
    /// `argv[0]`, if not the name that the program was built under.
    pub argv0: Option<Vec<u8>>,
    /// The files that every job sees.
    pub files: Vec<File>,
    /// Setting this ends the batch early. Jobs that have finished are still delivered.
    pub interrupt: Arc<AtomicBool>,
    /// The results per second to hold. Without one, the batch runs as fast as it can.
    pub rate: Option<f64>,
    /// What each GPU must stay under, in degrees Celsius and in watts. One whose sensors cannot be
    /// read is then not used.
    pub max_temperature: Option<f64>,
    pub max_power: Option<f64>,
    /// A folder in which to remember what suited each program on each kind of GPU.
    pub gear_memory: Option<PathBuf>,
    /// A folder in which to keep what OpenCL drivers have compiled.
    pub program_cache: Option<PathBuf>,
    /// The one gear that every GPU uses, in place of `scheduler` and of tuning.
    pub gear: Option<Gear>,
    /// Lets another thread watch the batch and change its rate. Give each batch a new one.
    pub dashboard: Option<Arc<Dashboard>>,
    /// Whether the results of jobs that the CPU ran keep their [`heap`](crate::JobResult::heap).
    pub keeps_heaps: bool,
    /// Whether jobs may skip the work that comes before they first read something of their own. It
    /// never changes a result.
    pub snapshot: bool,
    #[doc(hidden)]
    pub later_code: Option<Arc<LaterCode>>,
}

/// Where jobs run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Device {
    /// The CPU's cores, and the GPUs too if the batch is long enough to pay for starting them.
    Auto,
    Cpu,
    /// One GPU, or all of them.
    Cuda(Option<usize>),
    /// One of OpenCL's devices; or all its GPUs, or its first other device if it has none.
    Opencl(Option<usize>),
    /// The same of Vulkan's devices.
    Vulkan(Option<usize>),
}

/// The limits of each job. Sizes are in bytes.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// The heap.
    pub memory: u64,
    /// The native stack that a job may need. Its own frames are larger, so it gets a multiple of this.
    pub stack: u64,
    /// Standard output, standard error and written files together.
    pub output: u64,
    /// Executed work, counted the same on every device: see [`FUEL_PER_SECOND`].
    pub fuel: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            device: Device::Auto,
            scheduler: Scheduler::Auto,
            handover: true,
            cores: std::thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN),
            limits: Limits::default(),
            seed: 0,
            argv0: None,
            files: Vec::new(),
            interrupt: Arc::default(),
            rate: None,
            max_temperature: None,
            max_power: None,
            gear_memory: None,
            program_cache: None,
            gear: None,
            dashboard: None,
            keeps_heaps: false,
            snapshot: true,
            later_code: None,
        }
    }
}

impl Settings {
    /// Refuses what no batch could run under.
    pub fn check(&self) -> Result<(), Error> {
        let ranges = [
            ("the rate", self.rate, RATES, "jobs per second"),
            (
                "the temperature limit",
                self.max_temperature,
                20.0..=120.0,
                "degrees Celsius",
            ),
            ("the power limit", self.max_power, 1.0..=10_000.0, "watts"),
        ];
        for (name, value, range, unit) in ranges {
            if value.is_some_and(|value| !range.contains(&value)) {
                let (least, most) = range.into_inner();
                return Err(Error::Settings(format!(
                    "{name} must be between {least} and {most} {unit}"
                )));
            }
        }
        self.limits.check()
    }

    /// Keeps gears and compiled programs in the user's [`cache::folder`], as a runner does.
    pub fn use_cache(&mut self) {
        if let Some(folder) = cache::folder() {
            self.gear_memory = Some(folder.join("gears"));
            self.program_cache = Some(folder.join(cache::ENTRIES).join("opencl"));
        }
    }

    /// A copy without the shared files, which may be large.
    pub(crate) fn without_files(&self) -> Self {
        Self {
            files: Vec::new(),
            argv0: self.argv0.clone(),
            interrupt: self.interrupt.clone(),
            gear_memory: self.gear_memory.clone(),
            program_cache: self.program_cache.clone(),
            dashboard: self.dashboard.clone(),
            later_code: self.later_code.clone(),
            ..*self
        }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            memory: 256 << 20,
            stack: 8 << 20,
            output: 64 << 20,
            fuel: 60 * FUEL_PER_SECOND,
        }
    }
}

impl Limits {
    /// Refuses limits that a guest's 32-bit address space cannot hold.
    pub fn check(&self) -> Result<(), Error> {
        let refuse = |reason: &str| Err(Error::Settings(reason.to_owned()));
        if self.memory >= 2 << 30 {
            return refuse("the memory limit must be less than 2G");
        }
        if !(4 << 10..=256 << 20).contains(&self.stack) {
            return refuse("the stack limit must be between 4K and 256M");
        }
        Ok(())
    }

    /// The limits as the runtime takes them, with a shared region at `shared`.
    pub(crate) fn batch(&self, shared: u64, shared_size: usize) -> abi::hal_batch {
        abi::hal_batch {
            shared,
            shared_size: shared_size as u64,
            fuel_limit: self.fuel,
            output_limit: self.output,
            heap_limit: self.memory as u32,
            stack_limit: self.stack as u32,
        }
    }
}
