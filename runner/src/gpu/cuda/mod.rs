//! NVIDIA GPUs, through the CUDA driver.

mod device;
mod link;
mod module;
mod refusal;
mod waves;

use super::candidate::{Candidate, Identity, NOT_BUILT, Selection, asked_scheduler, pci_address};
use super::device::{Failure, GpuDevice};
use crate::batch::Batch;
use crate::bundle::{Engine, Platform, Target};
use crate::{Error, Processor, Scheduler};
use cudarc::driver::sys::{self, CUdevice_attribute as Attribute};
use cudarc::driver::{CudaContext, DriverError, result};

/// Its number on the PCI bus.
const NVIDIA: u32 = 0x10de;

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
        const WATCHDOG: &str = "a display's watchdog would end its long launches";
        self.check()?;
        let (bundle, ordinal) = (batch.newest_bundle(), self.ordinal);
        let cubins = architectures_for(self.capability).map(Target::Cubin);
        let for_target = |target| {
            (0..bundle.code.len()).filter(move |&index| bundle.code[index].target == target)
        };
        let built: Vec<_> = cubins.chain([Target::Ptx]).flat_map(for_target).collect();
        let mut suspendable = built.clone();
        suspendable.retain(|&index| bundle.code[index].engine != Engine::Calls);
        let (processor, asked) = (Processor::Cuda(ordinal), asked_scheduler(batch));
        let usable = if self.has_watchdog {
            &suspendable
        } else {
            &built
        };
        let is_barred = asked == Scheduler::Calls && usable.len() < built.len();
        let why_not = if is_barred { WATCHDOG } else { NOT_BUILT };
        let Some(selection) = Selection::of(bundle, usable, batch, processor, why_not) else {
            if !built.is_empty() {
                return Err(Error::Device(format!(
                    "{processor} cannot run the engine `calls`, since {WATCHDOG}; build the program with `--engine lockstep`"
                )));
            }
            if let Some(newer) = bundle.unknown.newer_code(Some(Platform::Cuda)) {
                return Err(Error::Device(newer.to_string()));
            }
            return Err(Error::Device(format!(
                "the program has no code for cuda:{ordinal} ({}); build it with `--target cpu,cuda --arch {}`",
                self.name,
                self.architecture()
            )));
        };
        let is_free = asked == Scheduler::Auto && selection.is_calls();
        let fallback =
            is_free.then(|| Selection::of(bundle, &suspendable, batch, processor, why_not));
        Ok(Candidate {
            fallback: fallback
                .flatten()
                .map(|other| Box::new(self.candidate(other))),
            ..self.candidate(selection)
        })
    }

    fn candidate(&self, selection: Selection) -> Candidate {
        let (gpu, loaded) = (self.clone(), selection.clone());
        let open = move || Ok(Box::new(device::Cuda::open(&gpu, &loaded)?) as Box<dyn GpuDevice>);
        Candidate {
            processor: Processor::Cuda(self.ordinal),
            selection,
            name: self.name.clone(),
            identity: Identity {
                vendor: NVIDIA,
                address: Some(self.address.clone()),
            },
            open: Box::new(open),
            fallback: None,
        }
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
