//! NVIDIA GPUs, through the CUDA driver.

mod device;
mod link;
mod refusal;
mod waves;

use super::candidate::{Candidate, pci_address};
use super::device::{Failure, GpuDevice};
use crate::batch::Batch;
use crate::bundle::{Code, Engine, Platform, Target};
use crate::{Error, Processor, Scheduler};
use cudarc::driver::sys::{self, CUdevice_attribute as Attribute};
use cudarc::driver::{CudaContext, DriverError, result};

/// An NVIDIA GPU of this machine.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Gpu {
    pub ordinal: usize,
    pub name: String,
    /// The compute capability, as major and minor version.
    pub capability: (u32, u32),
    /// The newest CUDA release that the driver supports, as major and minor version.
    pub driver_cuda_version: (u32, u32),
    address: String,
    /// Whether it drives a display, whose watchdog ends a launch that lasts for seconds.
    has_watchdog: bool,
}

/// The GPUs that the NVIDIA driver offers: none if there is no driver.
pub fn gpus() -> Vec<Gpu> {
    list().unwrap_or_default()
}

pub(super) fn list() -> Result<Vec<Gpu>, String> {
    // SAFETY: This only tries to load the driver's library. Every other call panics without it.
    if !unsafe { sys::is_culib_present() } {
        return Err("the NVIDIA driver is not installed".to_owned());
    }
    let describe = |ordinal| {
        let device = result::device::get(ordinal)?;
        // SAFETY: The driver has just given out this device.
        let attribute = |which| unsafe { result::device::get_attribute(device, which) };
        let major = attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        let minor = attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        let domain = attribute(Attribute::CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID)?;
        let bus = attribute(Attribute::CU_DEVICE_ATTRIBUTE_PCI_BUS_ID)?;
        let slot = attribute(Attribute::CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID)?;
        Ok(Gpu {
            address: pci_address(domain as u32, bus as u32, slot as u32),
            has_watchdog: attribute(Attribute::CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT)? != 0,
            ordinal: ordinal as usize,
            name: result::device::get_name(device)?,
            capability: (major as u32, minor as u32),
            driver_cuda_version: driver_cuda_version()?,
        })
    };
    let gpus: Result<_, DriverError> =
        CudaContext::device_count().and_then(|count| (0..count).map(describe).collect());
    gpus.map_err(|error| error.to_string())
}

fn driver_cuda_version() -> Result<(u32, u32), DriverError> {
    let mut version = 0;
    // SAFETY: The driver only writes the number.
    unsafe { sys::cuDriverGetVersion(&raw mut version) }.result()?;
    Ok((version as u32 / 1000, version as u32 % 1000 / 10))
}

impl Gpu {
    /// The lowest compute capability that Haliotis supports.
    pub const OLDEST_CAPABILITY: (u32, u32) = (7, 5);

    /// Refuses a GPU that is too old for Haliotis, or whose driver is.
    pub fn check(&self) -> Result<(), Error> {
        let problem = match (self.capability, self.driver_cuda_version) {
            ((major, minor), _) if self.capability < Self::OLDEST_CAPABILITY => {
                let (oldest_major, oldest_minor) = Self::OLDEST_CAPABILITY;
                format!(
                    "has compute capability {major}.{minor}, and Haliotis needs {oldest_major}.{oldest_minor} or later"
                )
            }
            (_, (major @ ..12, minor)) => {
                format!(
                    "has a driver for CUDA {major}.{minor}, and Haliotis needs driver 525 (CUDA 12) or later"
                )
            }
            _ => return Ok(()),
        };
        Err(Error::Device(format!(
            "cuda:{} ({}) {problem}",
            self.ordinal, self.name
        )))
    }

    /// Whether a display's watchdog limits its launches, so that it cannot run the engine `calls`.
    pub fn drives_display(&self) -> bool {
        self.has_watchdog
    }

    /// The name that nvcc knows this kind of GPU by, such as `sm_90`.
    pub fn architecture(&self) -> String {
        format!("sm_{}{}", self.capability.0, self.capability.1)
    }

    /// The GPU, with the best of a bundle's code that it can run.
    pub(super) fn with_code(self, batch: &Batch) -> Result<Candidate, Error> {
        self.check()?;
        let (bundle, ordinal) = (&batch.bundle, self.ordinal);
        let cubins = architectures_for(self.capability).map(Target::Cubin);
        let targets: Vec<_> = cubins.chain([Target::Ptx]).collect();
        let for_target = |target| {
            bundle
                .code
                .iter()
                .filter(move |code| &code.target == target)
        };
        let code: Vec<_> = targets.iter().flat_map(for_target).collect();
        let engines: Vec<_> = code.iter().map(|code| code.engine).collect();
        let engine = self.choose_engine(&engines, batch)?;
        let Some(first) = code.iter().find(|code| Some(code.engine) == engine) else {
            if let Some(newer) = bundle.unknown.newer_code(Some(Platform::Cuda)) {
                return Err(Error::Device(newer.to_string()));
            }
            return Err(Error::Device(format!(
                "the program has no code for cuda:{ordinal} ({}); build it with `--target cpu,cuda --arch {}`",
                self.name,
                self.architecture()
            )));
        };
        let is_free = asked_engine(batch).is_none() && first.engine == Engine::Calls;
        let segments = code
            .iter()
            .find(|code| is_free && code.engine == Engine::Segments);
        Ok(Candidate {
            fallback: segments.map(|code| Box::new(self.candidate(batch, code))),
            ..self.candidate(batch, first)
        })
    }

    fn candidate(&self, batch: &Batch, code: &Code) -> Candidate {
        let (gpu, bundle) = (self.clone(), batch.bundle.clone());
        let (target, engine) = (code.target.clone(), code.engine);
        let open = move || {
            let code = bundle.code_for(&target, engine).unwrap_or_default();
            Ok(Box::new(device::Cuda::open(&gpu, &target, engine, code)?) as Box<dyn GpuDevice>)
        };
        Candidate {
            processor: Processor::Cuda(self.ordinal),
            engine,
            name: self.name.clone(),
            address: Some(self.address.clone()),
            open: Box::new(open),
            fallback: None,
        }
    }

    /// The engine that the settings ask for if it can run here, or else the first that can. A build
    /// lists the one that it expects to be the fastest first.
    fn choose_engine(&self, built: &[Engine], batch: &Batch) -> Result<Option<Engine>, Error> {
        let (asked, ordinal) = (asked_engine(batch), self.ordinal);
        let usable = || {
            built
                .iter()
                .copied()
                .filter(|&engine| engine != Engine::Calls || !self.has_watchdog)
        };
        let chosen = usable()
            .find(|&engine| Some(engine) == asked)
            .or(usable().next());
        const WATCHDOG: &str = "a display's watchdog would end its long launches";
        match (chosen, asked) {
            (None, _) if !built.is_empty() => {
                return Err(Error::Device(format!(
                    "cuda:{ordinal} cannot run the engine `calls`, since {WATCHDOG}; build the program with `--engine lockstep`"
                )));
            }
            (Some(chosen), Some(asked)) if chosen != asked => {
                let why = if built.contains(&asked) {
                    WATCHDOG
                } else {
                    "the program was built without it"
                };
                let scheduler = asked_scheduler(batch);
                batch.dashboard.notify(format!(
                    "cuda:{ordinal} uses another engine than `{scheduler}`, since {why}"
                ));
            }
            _ => {}
        }
        Ok(chosen)
    }
}

fn asked_scheduler(batch: &Batch) -> Scheduler {
    let settings = &batch.settings;
    (settings.gear).map_or(settings.scheduler, |gear| gear.scheduler())
}

fn asked_engine(batch: &Batch) -> Option<Engine> {
    match asked_scheduler(batch) {
        Scheduler::Auto => None,
        Scheduler::Calls => Some(Engine::Calls),
        _ => Some(Engine::Segments),
    }
}

/// The architectures whose machine code a GPU runs, the best first. Code also runs on later minor
/// versions, unless its name ends in `a`.
fn architectures_for((major, minor): (u32, u32)) -> impl Iterator<Item = String> {
    let compatible = (0..=minor)
        .rev()
        .flat_map(move |minor| ["f", ""].map(|suffix| format!("sm_{major}{minor}{suffix}")));
    [format!("sm_{major}{minor}a")]
        .into_iter()
        .chain(compatible)
}

impl From<DriverError> for Failure {
    fn from(error: DriverError) -> Self {
        match error.0 {
            sys::CUresult::CUDA_ERROR_OUT_OF_MEMORY => Self::OutOfMemory,
            _ => Self::Other(error.to_string()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gpu_runs_its_own_code_and_that_of_its_family() {
        let runs =
            |capability, name: &str| architectures_for(capability).any(|found| found == name);
        assert!(runs((9, 0), "sm_90") && runs((9, 0), "sm_90a"));
        assert!(runs((8, 9), "sm_80") && runs((10, 3), "sm_100f"));
        assert!(!runs((10, 3), "sm_100a") && !runs((8, 0), "sm_86") && !runs((9, 0), "sm_80"));
    }
}
