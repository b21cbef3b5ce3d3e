//! The interpreter's shader, as the driver has compiled it, and the timestamps of its launches.

use super::connection::Connection;
use super::queue::Commands;
use crate::gpu::device::{Failure, Result};
use ash::vk::{self, ShaderStageFlags as Stage};
use std::io::Cursor;
use std::sync::Arc;
use std::time::Duration;

/// More launches than are ever under way at once. Each has a timestamp before and after it.
pub(super) const SLOTS: u32 = 8;

pub(super) struct Pipeline {
    connection: Arc<Connection>,
    module: vk::ShaderModule,
    layout: vk::PipelineLayout,
    pipeline: vk::Pipeline,
    timestamps: vk::QueryPool,
}

impl Pipeline {
    pub(super) fn new(connection: &Arc<Connection>, shader: &[u8]) -> Result<Self> {
        let (device, abilities) = (&connection.device, &connection.abilities);
        let words = ash::util::read_spv(&mut Cursor::new(shader));
        let words = words.map_err(|_| Failure::Other(crate::bundle::Error::Damaged.to_string()))?;
        let mut made = Self {
            connection: connection.clone(),
            module: Default::default(),
            layout: Default::default(),
            pipeline: Default::default(),
            timestamps: Default::default(),
        };
        let module = vk::ShaderModuleCreateInfo::default().code(&words);
        let argument = [vk::PushConstantRange::default()
            .stage_flags(Stage::COMPUTE)
            .size(8)];
        let layout = vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&argument);
        let timestamps = vk::QueryPoolCreateInfo::default()
            .query_type(vk::QueryType::TIMESTAMP)
            .query_count(2 * SLOTS);
        // SAFETY: The shader is the builder's, and needs only the features that the device has.
        unsafe {
            made.module = device.create_shader_module(&module, None)?;
            made.layout = device.create_pipeline_layout(&layout, None)?;
            made.timestamps = device.create_query_pool(&timestamps, None)?;
        }

        let values = [abilities.lanes, abilities.is_software.into()];
        let word = vk::SpecializationMapEntry::default().size(4);
        let entries = [0, 1].map(|id| word.constant_id(id).offset(4 * id));
        let constants = vk::SpecializationInfo::default()
            .map_entries(&entries)
            .data(bytemuck::bytes_of(&values));
        let mut subgroups = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default()
            .required_subgroup_size(abilities.lanes);
        let mut stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(Stage::COMPUTE)
            .module(made.module)
            .name(c"main")
            .specialization_info(&constants);
        if abilities.sets_subgroup_size {
            stage = stage
                .flags(vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS)
                .push_next(&mut subgroups);
        }
        let wanted = vk::ComputePipelineCreateInfo::default()
            .stage(stage)
            .layout(made.layout);
        // SAFETY: As above. Drivers keep what they have compiled, so there is no cache here.
        let compiled =
            unsafe { device.create_compute_pipelines(Default::default(), &[wanted], None) };
        made.pipeline = compiled.map_err(|(_, error)| error)?[0];
        Ok(made)
    }

    /// # Safety
    ///
    /// The argument must be the address of parameters that keep the shader within its buffers.
    pub(super) unsafe fn dispatch(
        &self,
        commands: &Commands,
        argument: u64,
        [width, height]: [u32; 2],
    ) {
        let (&Commands { device, list }, argument) = (commands, argument.to_le_bytes());
        // SAFETY: The caller vouches for it.
        unsafe {
            device.cmd_bind_pipeline(list, vk::PipelineBindPoint::COMPUTE, self.pipeline);
            device.cmd_push_constants(list, self.layout, Stage::COMPUTE, 0, &argument);
            device.cmd_dispatch(list, width, height, 1);
        }
        commands.barrier();
    }

    /// Puts timestamps around the commands that `record` gives.
    pub(super) fn time(&self, commands: &Commands, slot: u32, record: impl FnOnce()) {
        let (&Commands { device, list }, end) = (commands, vk::PipelineStageFlags::BOTTOM_OF_PIPE);
        // SAFETY: The slot is in the pool, and its last launch has ended.
        unsafe {
            device.cmd_reset_query_pool(list, self.timestamps, 2 * slot, 2);
            device.cmd_write_timestamp(list, end, self.timestamps, 2 * slot);
            record();
            device.cmd_write_timestamp(list, end, self.timestamps, 2 * slot + 1);
        }
    }

    /// Of a launch that has ended.
    pub(super) fn duration(&self, slot: u32) -> Result<Duration> {
        let (mut stamps, flags) = (
            [0u64; 2],
            vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT,
        );
        // SAFETY: The slot is in the pool.
        unsafe {
            (self.connection.device).get_query_pool_results(
                self.timestamps,
                2 * slot,
                &mut stamps,
                flags,
            )
        }?;
        let (period, bits) = self.connection.abilities.timestamps;
        let units = stamps[1].wrapping_sub(stamps[0]) & u64::MAX >> (64 - bits);
        Ok(Duration::from_nanos(
            (units as f64 * f64::from(period)) as u64,
        ))
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        let device = &self.connection.device;
        // SAFETY: Its owner has waited for the launches.
        unsafe {
            device.destroy_pipeline(self.pipeline, None);
            device.destroy_pipeline_layout(self.layout, None);
            device.destroy_shader_module(self.module, None);
            device.destroy_query_pool(self.timestamps, None);
        }
    }
}
