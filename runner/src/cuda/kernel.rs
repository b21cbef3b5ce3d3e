//! A scheduler's kernel, with its blocks fitted to one GPU.

use super::driver::{Card, Function, Result};
use crate::{Scheduler, abi};

const WARP: u32 = abi::HAL_WARP_SIZE;

#[derive(Clone)]
pub(super) struct Kernel {
    pub scheduler: Scheduler,
    pub function: Function,
    /// The largest block that the GPU can hold.
    shape: abi::hal_shape,
    processors: usize,
    /// How many contexts can be resident at once.
    pub capacity: usize,
}

impl Kernel {
    pub(super) fn load(card: &Card, scheduler: Scheduler) -> Result<Self> {
        let name = format!("hal_{scheduler}");
        let mut shape: abi::hal_shape = card.constant(&format!("{name}_shape"))?;
        let room = card.shared_memory_per_block()?;
        while shared_bytes(&shape) > room && shape.threads > WARP {
            (shape.threads, shape.contexts) = (shape.threads / 2, shape.contexts / 2);
        }
        let (function, blocks) = card.function(&name, shape.threads, shared_bytes(&shape))?;
        let processors = card.processors()?;
        Ok(Self {
            scheduler,
            function,
            shape,
            processors,
            capacity: blocks * shape.contexts as usize * processors,
        })
    }

    pub(super) fn interleaving(&self) -> u32 {
        self.shape.interleaving as u32
    }

    /// In how many shifts, a power of two, these jobs still fill a block on each multiprocessor.
    pub(super) fn most_shifts(&self, jobs: usize) -> usize {
        1 << (jobs / (self.shape.threads as usize * self.processors))
            .max(1)
            .ilog2()
    }

    /// The blocks for this many contexts. A few contexts are spread over all multiprocessors.
    pub(super) fn shape_for(&self, context_count: usize) -> abi::hal_shape {
        let share = context_count.div_ceil(self.processors) as u32;
        abi::hal_shape {
            contexts: share
                .next_multiple_of(WARP)
                .clamp(WARP, self.shape.contexts),
            ..self.shape
        }
    }
}

pub(super) fn shared_bytes(shape: &abi::hal_shape) -> u32 {
    shape.block_bytes + shape.contexts * shape.context_bytes
}
