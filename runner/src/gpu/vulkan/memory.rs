//! Hands out a device's memory, and copies to and from it.
//!
//! Where the host shares the memory, a copy is a plain one. Elsewhere it passes through a staging
//! buffer, on a queue of its own if the device has one.

use super::allocation::{Allocation, Place};
use super::connection::Connection;
use super::queue::Queue;
use crate::gpu::device::{Buffer, Failure, Result};
use crate::threads::lock;
use ash::vk;
use range_alloc::RangeAllocator;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};

const STAGING_SIZE: usize = 16 << 20;
/// A device may allow only 4,096 allocations, so inputs share blocks of at least this size.
const INPUT_BLOCK_SIZE: usize = 16 << 20;
/// The most that one command zeroes.
const FILL_SIZE: usize = 1 << 30;

/// Every buffer holds on to this, and gives its place back when it is dropped.
pub(super) struct Memory {
    /// The queues come first, so that they end before the memory is freed.
    pub computing: Queue,
    copying: Option<Queue>,
    connection: Arc<Connection>,
    staging: Mutex<Option<Allocation>>,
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

/// A copy between a buffer and the staging buffer.
type Transfer = (vk::Buffer, vk::Buffer, vk::BufferCopy);

impl Memory {
    pub(super) fn new(connection: &Arc<Connection>) -> Result<Arc<Self>> {
        let families = &connection.abilities.families;
        let queue = |&family| Queue::new(connection, family);
        Ok(Arc::new(Self {
            computing: queue(&families[0])?,
            copying: families.get(1).map(queue).transpose()?,
            connection: connection.clone(),
            staging: Mutex::default(),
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

    /// Writes bytes at each address, where no launch may be looking.
    pub(super) fn write(&self, pieces: &[(u64, &[u8])]) -> Result<()> {
        let (mut staging, mut transfers, mut used) = (lock(&self.staging), Vec::new(), 0);
        for &(address, bytes) in pieces {
            let (target, offset) = self.find(address);
            if let Some(mapping) = target.mapping {
                // SAFETY: The piece lies within its buffer, and nothing else uses it.
                unsafe {
                    mapping
                        .add(offset)
                        .as_ptr()
                        .copy_from(bytes.as_ptr(), bytes.len())
                };
                continue;
            }
            let (buffer, start) = self.staging(&mut staging)?;
            for (offset, part) in (offset..)
                .step_by(STAGING_SIZE)
                .zip(bytes.chunks(STAGING_SIZE))
            {
                if used + part.len() > STAGING_SIZE {
                    self.copy(&std::mem::take(&mut transfers))?;
                    used = 0;
                }
                // SAFETY: The part fits, and no copy is under way.
                unsafe { start.add(used).copy_from(part.as_ptr(), part.len()) };
                transfers.push((buffer, target.buffer, region(used, offset, part.len())));
                used += part.len();
            }
        }
        self.copy(&transfers)
    }

    /// Reads what a launch that has ended left at an address.
    pub(super) fn read(&self, address: u64, bytes: &mut [u8]) -> Result<()> {
        let (mut staging, (source, offset)) = (lock(&self.staging), self.find(address));
        for (offset, part) in (offset..)
            .step_by(STAGING_SIZE)
            .zip(bytes.chunks_mut(STAGING_SIZE))
        {
            let start = match source.mapping {
                Some(mapping) => mapping.as_ptr().wrapping_add(offset),
                None => {
                    let (buffer, start) = self.staging(&mut staging)?;
                    self.copy(&[(source.buffer, buffer, region(offset, 0, part.len()))])?;
                    start
                }
            };
            // SAFETY: The part lies within the mapping, and nothing writes to it.
            unsafe { start.copy_to(part.as_mut_ptr(), part.len()) };
        }
        Ok(())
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

    fn staging(&self, kept: &mut Option<Allocation>) -> Result<(vk::Buffer, *mut u8)> {
        let staging = match kept {
            Some(staging) => staging,
            none => none.insert(Allocation::new(
                &self.connection,
                STAGING_SIZE,
                Place::Host,
            )?),
        };
        Ok((
            staging.buffer,
            staging.mapping.ok_or(Failure::OutOfMemory)?.as_ptr(),
        ))
    }

    fn copy(&self, transfers: &[Transfer]) -> Result<()> {
        if transfers.is_empty() {
            return Ok(());
        }
        let queue = self.copying.as_ref().unwrap_or(&self.computing);
        // SAFETY: The regions lie within their buffers, which are borrowed until the copies have ended.
        queue.wait_for(unsafe {
            queue.submit(|commands| {
                for &(from, to, region) in transfers {
                    (commands.device).cmd_copy_buffer(commands.list, from, to, &[region]);
                }
            })
        }?)
    }
}

fn region(from: usize, to: usize, size: usize) -> vk::BufferCopy {
    vk::BufferCopy {
        src_offset: from as u64,
        dst_offset: to as u64,
        size: size as u64,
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
