//! Hands out a device's memory, and zeroes it.

use super::allocation::{Allocation, Place};
use super::connection::Connection;
use super::queue::Queue;
use crate::gpu::device::{Buffer, Result};
use crate::threads::lock;
use range_alloc::RangeAllocator;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};

/// A device may allow only 4,096 allocations, so inputs share blocks of at least this size.
const INPUT_BLOCK_SIZE: usize = 16 << 20;
/// The most that one command zeroes.
const FILL_SIZE: usize = 1 << 30;

/// Every buffer holds on to this, and gives its place back when it is dropped.
pub(super) struct Memory {
    /// It comes first, so that it ends before the memory is freed.
    pub computing: Queue,
    connection: Arc<Connection>,
    /// By their addresses.
    blocks: Mutex<BTreeMap<u64, Block>>,
}

struct Block {
    allocation: Arc<Allocation>,
    /// The addresses that are free, if it is for inputs.
    free: Option<RangeAllocator<u64>>,
}

struct Claim {
    memory: Arc<Memory>,
    addresses: Range<u64>,
}

impl Memory {
    pub(super) fn new(connection: &Arc<Connection>) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            computing: Queue::new(connection, connection.abilities.families[0])?,
            connection: connection.clone(),
            blocks: Mutex::default(),
        }))
    }

    pub(super) fn reserve(self: &Arc<Self>, size: usize) -> Result<Buffer> {
        let allocation = Arc::new(Allocation::new(&self.connection, size, Place::Device)?);
        let (address, free) = (allocation.address, None);
        lock(&self.blocks).insert(address, Block { allocation, free });
        Ok(self.claim(address, size))
    }

    /// The size must be a multiple of 8.
    pub(super) fn reserve_input(self: &Arc<Self>, size: usize) -> Result<Buffer> {
        let mut blocks = lock(&self.blocks);
        loop {
            let mut all = blocks.values_mut().filter_map(|block| block.free.as_mut());
            if let Some(found) = all.find_map(|free| free.allocate_range(size as u64).ok()) {
                return Ok(self.claim(found.start, size));
            }
            // Empty blocks that were too small would only take up room.
            blocks.retain(|_, block| !block.free.as_ref().is_some_and(RangeAllocator::is_empty));
            let size = size.max(INPUT_BLOCK_SIZE);
            let allocation = Arc::new(Allocation::new(&self.connection, size, Place::Device)?);
            let start = allocation.address;
            let free = Some(RangeAllocator::new(start..start + size as u64));
            blocks.insert(start, Block { allocation, free });
        }
    }

    /// Zeroes whole words, in their turn among the launches.
    pub(super) fn zero(&self, address: u64, size: usize) -> Result<()> {
        let (target, offset) = self.find(address);
        // SAFETY: The range lies within the buffer, which is freed behind the same queue.
        unsafe {
            self.computing.submit(|commands| {
                for done in (0..size).step_by(FILL_SIZE) {
                    let [start, size] =
                        [offset + done, FILL_SIZE.min(size - done)].map(|it| it as u64);
                    (commands.device).cmd_fill_buffer(commands.list, target.buffer, start, size, 0);
                }
            })?;
        }
        Ok(())
    }

    /// The allocation that an address lies in, and its offset there.
    pub(super) fn find(&self, address: u64) -> (Arc<Allocation>, usize) {
        let blocks = lock(&self.blocks);
        let (start, block) =
            (blocks.range(..=address).next_back()).expect("a buffer keeps its block");
        (block.allocation.clone(), (address - start) as usize)
    }

    fn claim(self: &Arc<Self>, address: u64, size: usize) -> Buffer {
        let claim = Claim {
            memory: self.clone(),
            addresses: address..address + size as u64,
        };
        Buffer::new(address, size, claim)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let (mut blocks, start) = (lock(&self.memory.blocks), self.addresses.start);
        let block = blocks.range_mut(..=start).next_back();
        match block.and_then(|(_, block)| block.free.as_mut()) {
            Some(free) => free.free_range(self.addresses.clone()),
            None => {
                // It may still be being zeroed.
                self.memory.computing.finish();
                blocks.remove(&start);
            }
        }
    }
}
