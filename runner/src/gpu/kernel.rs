//! A scheduler's kernel, with its blocks fitted to one GPU.

use crate::{Scheduler, abi};

const WARP: u32 = abi::HAL_WARP_SIZE;

#[derive(Clone, Copy)]
pub(super) struct Kernel {
    pub scheduler: Scheduler,
    /// Whether it keeps a whole block in lockstep, and not each warp.
    pub syncs_block: bool,
    /// The largest block that the GPU can hold.
    pub shape: abi::hal_shape,
    pub processors: usize,
    /// How many contexts can be resident at once, in whole warps.
    pub capacity: usize,
}

/// The kernel that keeps a whole block in lockstep.
pub(super) const BLOCK_KERNEL: &str = "hal_block";

impl Kernel {
    /// Its name in a CUDA module.
    pub(super) fn name(&self) -> String {
        match self.syncs_block {
            true => BLOCK_KERNEL.to_owned(),
            false => format!("hal_{}", self.scheduler),
        }
    }

    /// In how many groups, a power of two, these jobs still fill a block on each multiprocessor.
    pub(super) fn most_groups(&self, jobs: usize) -> usize {
        1 << (jobs / (self.shape.threads as usize * self.processors))
            .max(1)
            .ilog2()
    }

    /// The blocks for this many contexts. A few contexts are spread over all multiprocessors.
    pub(super) fn shape_for(&self, context_count: usize) -> abi::hal_shape {
        let share = context_count.div_ceil(self.processors).max(1) as u32;
        abi::hal_shape {
            contexts: share.next_multiple_of(WARP).min(self.shape.contexts),
            ..self.shape
        }
    }
}
