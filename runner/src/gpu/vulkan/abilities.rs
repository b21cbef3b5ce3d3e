//! Asks a device what it can do, and what it lacks.

use super::VulkanDevice;
use crate::abi;
use crate::gpu::candidate::{Identity, pci_address};
use ash::vk::{self, MemoryPropertyFlags as Memory, QueueFlags};
use std::ffi::CStr;

const WARP: u32 = abi::HAL_WARP_SIZE;
/// An H100 runs this many at once. With 24, a dispatch takes as long as with 32.
const WARPS_PER_PROCESSOR: usize = 16;
/// Memory that the host reads and writes as fast as its own.
const HOST_MEMORY: Memory = Memory::from_raw(
    Memory::HOST_VISIBLE.as_raw() | Memory::HOST_COHERENT.as_raw() | Memory::HOST_CACHED.as_raw(),
);
/// A device that is the host's own processor gains nothing from more.
const SOFTWARE_MEMORY: u64 = 1 << 30;

#[derive(Clone, Debug, Default)]
pub(super) struct Abilities {
    pub handle: vk::PhysicalDevice,
    pub identity: Identity,
    pub is_software: bool,
    /// The lanes of a warp, which is a workgroup.
    pub lanes: u32,
    /// Whether the shader can ask for subgroups of exactly that size. Otherwise they are no smaller.
    pub sets_subgroup_size: bool,
    pub processors: usize,
    /// How many contexts keep it busy.
    pub capacity: usize,
    /// The queue family for launches, and the one for copies if there is another.
    pub families: Vec<u32>,
    /// The nanoseconds of a timestamp's unit, and how many bits a timestamp has.
    pub timestamps: (f32, u32),
    pub memory: vk::PhysicalDeviceMemoryProperties,
    pub largest_buffer: u64,
    is_discrete: bool,
    has_budget: bool,
}

/// The features that the shader and the runner need.
#[derive(Default)]
pub(super) struct Features<'a> {
    basic: vk::PhysicalDeviceFeatures,
    of_1_1: vk::PhysicalDeviceVulkan11Features<'a>,
    of_1_2: vk::PhysicalDeviceVulkan12Features<'a>,
    of_1_3: vk::PhysicalDeviceVulkan13Features<'a>,
}

impl Features<'_> {
    pub(super) fn needed() -> Self {
        let mut features = Self::default();
        (features.each().into_iter()).for_each(|(flag, _)| *flag = vk::TRUE);
        features
    }

    pub(super) fn chained(&mut self) -> vk::PhysicalDeviceFeatures2<'_> {
        vk::PhysicalDeviceFeatures2::default()
            .features(self.basic)
            .push_next(&mut self.of_1_1)
            .push_next(&mut self.of_1_2)
            .push_next(&mut self.of_1_3)
    }

    #[rustfmt::skip]
    fn each(&mut self) -> [(&mut vk::Bool32, &'static str); 8] {
        [
            (&mut self.basic.shader_int64, "64-bit integers (shaderInt64)"),
            (&mut self.of_1_1.storage_buffer16_bit_access, "16-bit storage (storageBuffer16BitAccess)"),
            (&mut self.of_1_2.storage_buffer8_bit_access, "8-bit storage (storageBuffer8BitAccess)"),
            (&mut self.of_1_2.buffer_device_address, "pointers (bufferDeviceAddress)"),
            (&mut self.of_1_2.vulkan_memory_model, "the memory model (vulkanMemoryModel)"),
            (&mut self.of_1_2.timeline_semaphore, "timeline semaphores"),
            (&mut self.of_1_3.subgroup_size_control, "subgroupSizeControl"),
            (&mut self.of_1_3.compute_full_subgroups, "computeFullSubgroups"),
        ]
    }

    fn lacking(instance: &ash::Instance, handle: vk::PhysicalDevice) -> Vec<&'static str> {
        let mut features = Self::default();
        let mut all = features.chained();
        // SAFETY: A device of Vulkan 1.3 knows these structures.
        unsafe { instance.get_physical_device_features2(handle, &mut all) };
        features.basic = all.features;
        let absent = (features.each().into_iter()).filter(|(flag, _)| **flag == vk::FALSE);
        absent.map(|(_, name)| name).collect()
    }
}

impl VulkanDevice {
    pub(super) fn new(
        instance: &ash::Instance,
        handle: vk::PhysicalDevice,
        ordinal: usize,
    ) -> Self {
        // SAFETY: The handle is of this instance.
        let basic = unsafe { instance.get_physical_device_properties(handle) };
        let mut device = Self {
            ordinal,
            name: text(basic.device_name_as_c_str().ok()),
            driver: "an old driver".to_owned(),
            is_gpu: basic.device_type != vk::PhysicalDeviceType::CPU,
            lacks: vec!["Vulkan 1.3"],
            abilities: Abilities::default(),
        };
        device.abilities.identity.vendor = basic.vendor_id;
        if basic.api_version >= vk::API_VERSION_1_3 {
            device.lacks = Features::lacking(instance, handle);
            device.examine(instance, handle, &basic);
        }
        device
    }

    fn examine(
        &mut self,
        instance: &ash::Instance,
        handle: vk::PhysicalDevice,
        basic: &vk::PhysicalDeviceProperties,
    ) {
        let mut of_1_1 = vk::PhysicalDeviceVulkan11Properties::default();
        let mut of_1_2 = vk::PhysicalDeviceVulkan12Properties::default();
        let mut of_1_3 = vk::PhysicalDeviceVulkan13Properties::default();
        let mut bus = vk::PhysicalDevicePCIBusInfoPropertiesEXT::default();
        let mut nvidia = vk::PhysicalDeviceShaderSMBuiltinsPropertiesNV::default();
        let mut amd = vk::PhysicalDeviceShaderCoreProperties2AMD::default();
        // SAFETY: The handle is of this instance.
        let (extensions, families, memory) = unsafe {
            (
                (instance.enumerate_device_extension_properties(handle)).unwrap_or_default(),
                instance.get_physical_device_queue_family_properties(handle),
                instance.get_physical_device_memory_properties(handle),
            )
        };
        let has = |name| (extensions.iter()).any(|it| it.extension_name_as_c_str() == Ok(name));
        let ask = |part: &mut dyn vk::ExtendsPhysicalDeviceProperties2| {
            let mut all = vk::PhysicalDeviceProperties2::default().push_next(part);
            // SAFETY: It is only asked for what its version and its extensions have.
            unsafe { instance.get_physical_device_properties2(handle, &mut all) };
        };
        ask(&mut of_1_1);
        ask(&mut of_1_2);
        ask(&mut of_1_3);
        has(vk::EXT_PCI_BUS_INFO_NAME).then(|| ask(&mut bus));
        has(vk::NV_SHADER_SM_BUILTINS_NAME).then(|| ask(&mut nvidia));
        has(vk::AMD_SHADER_CORE_PROPERTIES2_NAME).then(|| ask(&mut amd));

        let is_discrete = basic.device_type == vk::PhysicalDeviceType::DISCRETE_GPU;
        let processors = match nvidia.shader_sm_count.max(amd.active_compute_unit_count) {
            0 if !self.is_gpu => std::thread::available_parallelism().map_or(1, usize::from),
            0 if is_discrete => 32,
            0 => 8,
            known => known as usize,
        };
        let warps = if self.is_gpu { WARPS_PER_PROCESSOR } else { 2 };
        let can_set =
            (of_1_3.required_subgroup_size_stages).contains(vk::ShaderStageFlags::COMPUTE);
        let sizes = [of_1_3.min_subgroup_size, of_1_3.max_subgroup_size];
        let chosen = choose_families(&families);
        let timestamp_bits =
            (chosen.first()).map_or(0, |&it| families[it as usize].timestamp_valid_bits);
        let votes = vk::SubgroupFeatureFlags::BALLOT | vk::SubgroupFeatureFlags::SHUFFLE;
        let needs = [
            (
                of_1_1.subgroup_supported_operations.contains(votes),
                "subgroup ballots and shuffles",
            ),
            (timestamp_bits > 0, "a compute queue with timestamps"),
        ];
        (self.lacks).extend(
            needs
                .iter()
                .filter(|(is_met, _)| !is_met)
                .map(|(_, need)| need),
        );
        let driver = [of_1_2.driver_name_as_c_str(), of_1_2.driver_info_as_c_str()];
        self.driver = driver.map(|part| text(part.ok())).join(" ");
        self.abilities = Abilities {
            handle,
            identity: Identity {
                vendor: basic.vendor_id,
                address: has(vk::EXT_PCI_BUS_INFO_NAME)
                    .then(|| pci_address(bus.pci_domain, bus.pci_bus, bus.pci_device)),
            },
            is_software: !self.is_gpu,
            lanes: sizes[usize::from(can_set)].clamp(1, WARP),
            sets_subgroup_size: can_set && sizes[0] <= WARP,
            processors,
            capacity: processors * warps * WARP as usize,
            families: chosen,
            timestamps: (basic.limits.timestamp_period, timestamp_bits),
            memory,
            largest_buffer: (of_1_1.max_memory_allocation_size).min(of_1_3.max_buffer_size),
            is_discrete,
            has_budget: has(vk::EXT_MEMORY_BUDGET_NAME),
        };
    }
}

impl Abilities {
    /// The memory type for what the shader uses, among those that `allowed` has a bit for, and
    /// whether the host shares it.
    pub(super) fn device_memory(&self, allowed: u32) -> Option<(u32, bool)> {
        let shared = self.memory_type(allowed, Memory::DEVICE_LOCAL | HOST_MEMORY);
        match shared.filter(|_| !self.is_discrete) {
            Some(shared) => Some((shared, true)),
            None => Some((self.memory_type(allowed, Memory::DEVICE_LOCAL)?, false)),
        }
    }

    /// The memory type through which the host copies to and from the other.
    pub(super) fn staging_memory(&self, allowed: u32) -> Option<u32> {
        let uncached = || self.memory_type(allowed, HOST_MEMORY & !Memory::HOST_CACHED);
        self.memory_type(allowed, HOST_MEMORY).or_else(uncached)
    }

    /// A driver lists the best type first.
    fn memory_type(&self, allowed: u32, wanted: Memory) -> Option<u32> {
        let mut types = (0..).zip(self.memory.memory_types_as_slice());
        let found = types
            .find(|(index, it)| allowed >> index & 1 == 1 && it.property_flags.contains(wanted));
        found.map(|(index, _)| index)
    }

    /// Half of an integrated GPU's memory is left to the host.
    pub(super) fn usable_memory(&self, instance: &ash::Instance) -> u64 {
        let (kind, _) = self.device_memory(!0).unwrap_or_default();
        let heap = self.memory.memory_types[kind as usize].heap_index as usize;
        let mut free = self.memory.memory_heaps[heap].size / 10 * 9;
        if self.has_budget {
            let mut budget = vk::PhysicalDeviceMemoryBudgetPropertiesEXT::default();
            let mut all = vk::PhysicalDeviceMemoryProperties2::default().push_next(&mut budget);
            // SAFETY: The device has this extension.
            unsafe { instance.get_physical_device_memory_properties2(self.handle, &mut all) };
            free = budget.heap_budget[heap].saturating_sub(budget.heap_usage[heap]);
        }
        match (self.is_software, self.is_discrete) {
            (true, _) => SOFTWARE_MEMORY.min(free / 2),
            (_, true) => free,
            (_, false) => free / 2,
        }
    }
}

/// A family without graphics lets the desktop draw meanwhile, and one that only copies has an engine of
/// its own.
fn choose_families(families: &[vk::QueueFamilyProperties]) -> Vec<u32> {
    let work = QueueFlags::GRAPHICS | QueueFlags::COMPUTE;
    let all = || (0..).zip(families);
    let computing = all()
        .filter(|(_, it)| {
            it.queue_flags.contains(QueueFlags::COMPUTE) && it.timestamp_valid_bits > 0
        })
        .min_by_key(|(_, it)| it.queue_flags.contains(QueueFlags::GRAPHICS));
    let Some((computing, _)) = computing else {
        return Vec::new();
    };
    let copying = all()
        .filter(|&(index, it)| {
            index != computing && it.queue_flags.intersects(work | QueueFlags::TRANSFER)
        })
        .min_by_key(|(_, it)| (it.queue_flags.intersects(work), it.queue_flags.as_raw()));
    [computing]
        .into_iter()
        .chain(copying.map(|(index, _)| index))
        .collect()
}

fn text(name: Option<&CStr>) -> String {
    name.unwrap_or_default().to_string_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn launches_and_copies_get_the_most_specialised_queues() {
        let chosen = |flags: &[u32]| {
            let family = |&flags: &u32| {
                let family = vk::QueueFamilyProperties::default().timestamp_valid_bits(64);
                family.queue_flags(QueueFlags::from_raw(flags))
            };
            choose_families(&Vec::from_iter(flags.iter().map(family)))
        };
        let (all, computes, copies, decodes_video) = (0xf, 0xe, 0xc, 0x2c);
        assert_eq!(chosen(&[all, decodes_video, copies, computes]), [3, 2]);
        assert_eq!(chosen(&[all, computes]), [1, 0]);
        assert_eq!(chosen(&[all]), [0]);
        assert_eq!(chosen(&[copies]), [0; 0]);
    }
}
