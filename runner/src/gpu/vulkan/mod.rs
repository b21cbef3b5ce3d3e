//! Runs the interpreter on Vulkan, whose loader is opened when it is first needed.
//!
//! This file lists the devices, and `abilities` says what each can do. `device` is one that has been
//! opened: `connection` sets it up, `queue` submits commands, `memory` hands out parts of each
//! `allocation`, `copies` fills and reads them, and `pipeline` holds the shader.

mod abilities;
mod allocation;
mod connection;
mod copies;
mod device;
mod memory;
mod pipeline;
mod queue;

use super::candidate::{Candidate, Identity, Selection};
use super::device::{Failure, GpuDevice};
use crate::batch::Batch;
use crate::bundle::Target;
use crate::{Error, Processor};
use abilities::Abilities;
use ash::vk;
use std::sync::OnceLock;

/// A Vulkan device of this machine.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct VulkanDevice {
    pub ordinal: usize,
    pub name: String,
    pub driver: String,
    /// Otherwise it is software that runs on the CPU.
    pub is_gpu: bool,
    /// What it would need to run a program.
    pub lacks: Vec<&'static str>,
    abilities: Abilities,
}

/// The devices of every driver, or why there is none.
pub fn vulkan_devices() -> Result<Vec<VulkanDevice>, String> {
    let instance = instance()?;
    // SAFETY: The instance is never destroyed.
    let handles = unsafe { instance.enumerate_physical_devices() }.unwrap_or_default();
    if handles.is_empty() {
        return Err("no Vulkan driver offers a device".to_owned());
    }
    let describe = |(ordinal, handle)| VulkanDevice::new(instance, handle, ordinal);
    Ok(handles.into_iter().enumerate().map(describe).collect())
}

/// It lasts as long as the process, since drivers have threads that outlive it.
fn instance() -> Result<&'static ash::Instance, String> {
    static OPENED: OnceLock<Result<(ash::Entry, ash::Instance), String>> = OnceLock::new();
    let opened = OPENED.get_or_init(|| {
        // SAFETY: The library is the system's Vulkan loader, and stays loaded.
        let loader = unsafe { ash::Entry::load() };
        let loader = loader.map_err(|_| "libvulkan.so.1 is not installed")?;
        let application = vk::ApplicationInfo::default()
            .application_name(c"haliotis")
            .api_version(vk::API_VERSION_1_3);
        let wanted = vk::InstanceCreateInfo::default().application_info(&application);
        // SAFETY: The description is valid.
        match unsafe { loader.create_instance(&wanted, None) } {
            Ok(instance) => Ok((loader, instance)),
            Err(vk::Result::ERROR_INCOMPATIBLE_DRIVER) => {
                Err("no Vulkan driver is installed".to_owned())
            }
            Err(error) => Err(Failure::from(error).to_string()),
        }
    });
    let (_, instance) = opened.as_ref().map_err(String::clone)?;
    Ok(instance)
}

impl VulkanDevice {
    pub(super) fn identity(&self) -> Identity {
        self.abilities.identity.clone()
    }

    pub(super) fn with_code(self, batch: &Batch) -> Result<Candidate, Error> {
        let (processor, name) = (Processor::Vulkan(self.ordinal), self.name.clone());
        let selection = Selection::portable(batch, &Target::Vulkan, processor, &name, &self.lacks)?;
        let (identity, loaded) = (self.identity(), selection.clone());
        let open = move || {
            let device = device::Vulkan::open(self.abilities, &loaded)?;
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
}

impl From<vk::Result> for Failure {
    fn from(error: vk::Result) -> Self {
        match error {
            vk::Result::ERROR_OUT_OF_DEVICE_MEMORY
            | vk::Result::ERROR_OUT_OF_HOST_MEMORY
            | vk::Result::ERROR_TOO_MANY_OBJECTS => Self::OutOfMemory,
            vk::Result::ERROR_DEVICE_LOST => Self::Other("the device was lost".to_owned()),
            _ => Self::Other(format!("its driver reports VK_{error:?}")),
        }
    }
}
