//! NVIDIA GPUs, through the CUDA driver.

mod card;
mod link;

use super::Candidate;
use super::card::{Card, Failure};
use crate::bundle::{Bundle, Target};
use crate::{Error, Processor};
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
    address: String,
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
            address: super::pci_address(domain as u32, bus as u32, slot as u32),
            ordinal: ordinal as usize,
            name: result::device::get_name(device)?,
            capability: (major as u32, minor as u32),
        })
    };
    let gpus: Result<_, DriverError> =
        CudaContext::device_count().and_then(|count| (0..count).map(describe).collect());
    gpus.map_err(|error| error.to_string())
}

impl Gpu {
    /// The name that nvcc knows this kind of GPU by, such as `sm_90`.
    pub fn architecture(&self) -> String {
        format!("sm_{}{}", self.capability.0, self.capability.1)
    }

    /// The GPU, with the best of a bundle's code that it can run. Machine code also runs on later
    /// minor versions.
    pub(super) fn with_code(self, bundle: &Bundle) -> Result<Candidate, Error> {
        let (ordinal, (major, minor)) = (self.ordinal, self.capability);
        let cubins = (0..=minor)
            .rev()
            .map(|minor| Target::Cubin(format!("sm_{major}{minor}")));
        let mut targets = cubins.chain([Target::Ptx]);
        let found = targets.find_map(|target| Some((bundle.code_for(&target)?.to_vec(), target)));
        let Some((code, target)) = found else {
            return Err(Error::Device(format!(
                "the program has no code for cuda:{ordinal} ({}); build it with `--target cpu,cuda --arch {}`",
                self.name,
                self.architecture()
            )));
        };
        let open = move || Ok(Box::new(card::Cuda::open(ordinal, &target, code)?) as Box<dyn Card>);
        Ok(Candidate {
            processor: Processor::Cuda(ordinal),
            name: self.name,
            address: Some(self.address),
            open: Box::new(open),
        })
    }
}

impl From<DriverError> for Failure {
    fn from(error: DriverError) -> Self {
        match error.0 {
            sys::CUresult::CUDA_ERROR_OUT_OF_MEMORY => Self::OutOfMemory,
            _ => Self::Other(error.to_string()),
        }
    }
}
