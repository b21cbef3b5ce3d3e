//! Devices of any maker, through OpenCL. This file finds them, and what they can do.

mod device;
mod memory;
mod program;

use super::candidate::{Candidate, Identity, Selection, pci_address};
use super::device::{Failure, GpuDevice};
use crate::batch::Batch;
use crate::bundle::Target;
use crate::{Error, Processor};
use opencl3::device::{self as cl, Device};
use opencl3::error_codes::{self as codes, ClError};

/// An OpenCL device of this machine.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OpenclDevice {
    /// Its place among the devices of all platforms.
    pub ordinal: usize,
    pub name: String,
    pub platform: String,
    pub is_gpu: bool,
    pub warps: Warps,
    /// What it would need to run a program exactly.
    pub lacks: Vec<&'static str>,
    device: Device,
}

/// How a device's lanes keep together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Warps {
    /// They do not.
    Absent,
    /// Sub-groups, which some drivers only offer to a later version of the language.
    SubGroups { language: &'static str },
    /// NVIDIA's own instructions, at this compute capability.
    Ptx(u32),
}

/// The devices of every platform, or why there is none.
pub fn opencl_devices() -> Result<Vec<OpenclDevice>, String> {
    let platforms = opencl3::platform::get_platforms().map_err(|error| match error.0 {
        codes::DLOPEN_RUNTIME_LOAD_FAILED => "libOpenCL.so.1 is not installed".to_owned(),
        codes::CL_PLATFORM_NOT_FOUND_KHR => "no OpenCL driver is installed".to_owned(),
        _ => error.to_string(),
    })?;
    let mut devices = Vec::new();
    for platform in platforms {
        let ids = platform.get_devices(cl::CL_DEVICE_TYPE_ALL);
        for device in ids.into_iter().flatten().map(Device::new) {
            let is_gpu = device.dev_type().unwrap_or(0) & cl::CL_DEVICE_TYPE_GPU != 0;
            let version = device.version().unwrap_or_default();
            let warps = match nvidia_capability(&device) {
                Some(capability) => Warps::Ptx(capability),
                None => sub_groups(&version, &device.extensions().unwrap_or_default()),
            };
            devices.push(OpenclDevice {
                ordinal: devices.len(),
                name: device.name().unwrap_or_default().trim().to_owned(),
                platform: platform.name().unwrap_or_default(),
                is_gpu,
                warps,
                lacks: Abilities::of(&device).lacks(),
                device,
            });
        }
    }
    if devices.is_empty() {
        return Err("no OpenCL driver offers a device".to_owned());
    }
    Ok(devices)
}

impl OpenclDevice {
    pub(super) fn with_code(self, batch: &Batch) -> Result<Candidate, Error> {
        let (processor, name) = (Processor::Opencl(self.ordinal), self.name.clone());
        let selection = Selection::portable(batch, &Target::Opencl, processor, &name, &self.lacks)?;
        let (cache, identity) = (batch.settings.program_cache.clone(), self.identity());
        let loaded = selection.clone();
        let open = move || {
            let device = device::Opencl::open(&self, &loaded, cache.as_deref())?;
            Ok(Box::new(device) as Box<dyn GpuDevice>)
        };
        Ok(Candidate {
            selection,
            processor,
            name,
            identity,
            open: Box::new(open),
            fallback: None,
        })
    }

    pub(super) fn identity(&self) -> Identity {
        // This is `cl_khr_pci_bus_info`.
        let place = self.device.pcibusinfokhr_intel().ok();
        Identity {
            vendor: self.device.vendor_id().unwrap_or(0),
            address: place.map(|it| pci_address(it.pci_domain, it.pci_bus, it.pci_device)),
        }
    }
}

fn nvidia_capability(device: &Device) -> Option<u32> {
    let extensions = device.extensions().ok()?;
    extensions
        .contains("cl_nv_compiler_options")
        .then_some(())?;
    let major = device.compute_capability_major_nv().ok()?;
    Some(10 * major + device.compute_capability_minor_nv().ok()?)
}

/// The major and minor number in a text such as `OpenCL C 1.2 PoCL`.
fn version_in(text: &str) -> Option<(u32, u32)> {
    text.split(' ').find_map(|word| {
        let (major, minor) = word.split_once('.')?;
        Some((major.parse().ok()?, minor.parse().ok()?))
    })
}

fn sub_groups(version: &str, extensions: &str) -> Warps {
    let has = |name| extensions.split_whitespace().any(|known| known == name);
    let language = match version_in(version) {
        _ if has("cl_intel_subgroups") => "CL1.2",
        Some((2, _)) if has("cl_khr_subgroups") => "CL2.0",
        Some((3.., _)) if has("cl_khr_subgroups") => "CL3.0",
        _ => return Warps::Absent,
    };
    Warps::SubGroups { language }
}

/// What a device says of itself. A question that it does not answer counts against it.
#[derive(Default)]
struct Abilities {
    language: Option<(u32, u32)>,
    has_compiler: bool,
    is_little_endian: bool,
    has_long: bool,
    single: u64,
    double: u64,
}

impl Abilities {
    fn of(device: &Device) -> Self {
        let says = |text: Result<String, _>, word| text.is_ok_and(|text| text.contains(word));
        Self {
            language: version_in(&device.opencl_c_version().unwrap_or_default()),
            has_compiler: device.compiler_available().unwrap_or(false),
            is_little_endian: device.endian_little().unwrap_or(false),
            has_long: says(device.profile(), "FULL") || says(device.extensions(), "cles_khr_int64"),
            single: device.single_fp_config().unwrap_or(0),
            double: device.double_fp_config().unwrap_or(0),
        }
    }

    fn lacks(&self) -> Vec<&'static str> {
        let has = |abilities: u64, wanted: u64| abilities & wanted == wanted;
        let ieee = cl::CL_FP_DENORM | cl::CL_FP_INF_NAN | cl::CL_FP_ROUND_TO_NEAREST;
        let needs = [
            (self.language >= Some((1, 2)), "OpenCL C 1.2"),
            (self.has_compiler, "a compiler"),
            (self.is_little_endian, "little-endian memory"),
            (self.has_long, "64-bit integers"),
            (has(self.double, ieee), "doubles (cl_khr_fp64)"),
            (has(self.single, ieee), "subnormal floats"),
        ];
        let unmet = needs.into_iter().filter(|(is_met, _)| !is_met);
        unmet.map(|(_, need)| need).collect()
    }
}

impl From<ClError> for Failure {
    fn from(error: ClError) -> Self {
        match error.0 {
            codes::CL_MEM_OBJECT_ALLOCATION_FAILURE
            | codes::CL_INVALID_BUFFER_SIZE
            | codes::CL_OUT_OF_HOST_MEMORY => Self::OutOfMemory,
            _ => Self::Other(error.to_string()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_is_told_what_it_lacks() {
        let whole = Abilities {
            language: version_in("OpenCL C 1.2 PoCL"),
            has_compiler: true,
            is_little_endian: true,
            has_long: true,
            single: 0xbf,
            double: 0x3f,
        };
        assert_eq!(whole.lacks(), [""; 0]);
        let old = Abilities {
            language: version_in("OpenCL C 1.1 Mesa 22.3.6"),
            single: 0xbe,
            double: 0,
            ..whole
        };
        assert_eq!(
            old.lacks(),
            ["OpenCL C 1.2", "doubles (cl_khr_fp64)", "subnormal floats"]
        );
        assert_eq!(Abilities::default().lacks().len(), 6);
    }

    #[test]
    fn sub_groups_get_the_oldest_language_that_has_them() {
        let language = |version, extensions| match sub_groups(version, extensions) {
            Warps::SubGroups { language } => language,
            _ => "none",
        };
        let both = "cl_khr_subgroups cl_intel_subgroups";
        assert_eq!(language("OpenCL 3.0 NEO", both), "CL1.2");
        assert_eq!(language("OpenCL 2.0 ", "cl_khr_subgroups"), "CL2.0");
        assert_eq!(language("OpenCL 3.0 ", "a cl_khr_subgroups b"), "CL3.0");
        assert_eq!(language("OpenCL 3.0 ", "cl_khr_subgroups_x"), "none");
    }
}
