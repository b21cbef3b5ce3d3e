//! Copies between the host and a device.
//!
//! Where the host shares the device's memory, a copy is a plain one. Elsewhere the device copies, on a
//! queue of its own if it has one, and can only reach those parts of the host's memory that are *staging*.

use super::allocation::{Allocation, Place};
use super::connection::Connection;
use super::memory::Memory;
use super::queue::Queue;
use crate::gpu::device::{Failure, Result, Staging};
use crate::threads::lock;
use ash::vk;
use std::sync::{Arc, Mutex, Weak};

/// Bytes that are not in staging pass through it in parts of this size.
const PART_SIZE: usize = 8 << 20;

pub(super) struct Copies {
    queue: Option<Queue>,
    memory: Arc<Memory>,
    all_staging: Arc<AllStaging>,
    own: Mutex<Mapped>,
}

struct AllStaging {
    connection: Arc<Connection>,
    allocations: Mutex<Vec<Weak<Allocation>>>,
}

/// Staging that grows as it is needed.
struct Mapped {
    all: Arc<AllStaging>,
    allocation: Option<Arc<Allocation>>,
}

/// A buffer and an offset in it.
type Spot = (vk::Buffer, usize);

impl Copies {
    pub(super) fn new(connection: &Arc<Connection>, memory: &Arc<Memory>) -> Result<Self> {
        let all_staging = Arc::new(AllStaging {
            connection: connection.clone(),
            allocations: Mutex::default(),
        });
        let family = connection.abilities.families.get(1);
        Ok(Self {
            queue: family.map(|&it| Queue::new(connection, it)).transpose()?,
            memory: memory.clone(),
            own: Mutex::new(Mapped::new(&all_staging)),
            all_staging,
        })
    }

    pub(super) fn staging(&self) -> Box<dyn Staging> {
        match self.all_staging.connection.abilities.device_memory(!0) {
            Some((_, false)) => Box::new(Mapped::new(&self.all_staging)),
            _ => Box::new(Vec::new()),
        }
    }

    /// Writes bytes at each address, where no launch may be looking.
    pub(super) fn write(&self, pieces: &[(u64, &[u8])]) -> Result<()> {
        let mut direct = Vec::new();
        for &(address, bytes) in pieces.iter().filter(|(_, bytes)| !bytes.is_empty()) {
            let (target, offset) = self.memory.find(address);
            if let Some(mapping) = target.mapping {
                // SAFETY: The piece lies within its buffer, and nothing else uses it.
                unsafe { (mapping.add(offset).as_ptr()).copy_from(bytes.as_ptr(), bytes.len()) };
            } else if let Some(source) = self.all_staging.find(bytes) {
                direct.push((source, (target.buffer, offset), bytes.len()));
            } else {
                let mut own = lock(&self.own);
                for (offset, part) in (offset..).step_by(PART_SIZE).zip(bytes.chunks(PART_SIZE)) {
                    let (buffer, room) = own.bytes(part.len())?;
                    room.copy_from_slice(part);
                    self.copy(&[((buffer, 0), (target.buffer, offset), part.len())])?;
                }
            }
        }
        self.copy(&direct)
    }

    /// Reads what a launch that has ended left at an address.
    pub(super) fn read(&self, address: u64, bytes: &mut [u8]) -> Result<()> {
        let (source, offset) = self.memory.find(address);
        if let Some(mapping) = source.mapping {
            // SAFETY: The bytes lie within the mapping, and nothing writes to them.
            unsafe { (mapping.add(offset).as_ptr()).copy_to(bytes.as_mut_ptr(), bytes.len()) };
        } else if let Some(target) = self.all_staging.find(bytes) {
            self.copy(&[((source.buffer, offset), target, bytes.len())])?;
        } else {
            let mut own = lock(&self.own);
            for (offset, part) in (offset..)
                .step_by(PART_SIZE)
                .zip(bytes.chunks_mut(PART_SIZE))
            {
                let (buffer, room) = own.bytes(part.len())?;
                self.copy(&[((source.buffer, offset), (buffer, 0), part.len())])?;
                part.copy_from_slice(room);
            }
        }
        Ok(())
    }

    /// Takes sources, targets and sizes, and waits for the copies.
    fn copy(&self, all: &[(Spot, Spot, usize)]) -> Result<()> {
        if all.is_empty() {
            return Ok(());
        }
        let queue = self.queue.as_ref().unwrap_or(&self.memory.computing);
        // SAFETY: The regions lie within their buffers, which are borrowed until the copies have ended.
        queue.wait_for(unsafe {
            queue.submit(|commands| {
                for &((source, from), (target, to), size) in all {
                    let [src_offset, dst_offset, size] = [from, to, size].map(|it| it as u64);
                    let region = vk::BufferCopy {
                        src_offset,
                        dst_offset,
                        size,
                    };
                    (commands.device).cmd_copy_buffer(commands.list, source, target, &[region]);
                }
            })
        }?)
    }
}

impl AllStaging {
    /// Where these bytes are, if there are any and they are in staging.
    fn find(&self, bytes: &[u8]) -> Option<Spot> {
        let allocations = lock(&self.allocations);
        allocations.iter().filter_map(Weak::upgrade).find_map(|it| {
            let offset = (bytes.as_ptr().addr()).checked_sub(it.mapping?.addr().get())?;
            (!bytes.is_empty() && offset < it.size).then_some((it.buffer, offset))
        })
    }
}

impl Mapped {
    fn new(all: &Arc<AllStaging>) -> Self {
        Self {
            all: all.clone(),
            allocation: None,
        }
    }

    fn bytes(&mut self, size: usize) -> Result<(vk::Buffer, &mut [u8])> {
        self.allocation.take_if(|it| it.size < size);
        let allocation = match &mut self.allocation {
            Some(allocation) => allocation,
            none => {
                let (connection, roomy) = (&self.all.connection, (size + size / 2).max(PART_SIZE));
                let roomy = roomy
                    .min(connection.abilities.largest_buffer as usize)
                    .max(size);
                let made = Arc::new(Allocation::new(connection, roomy, Place::Host)?);
                let mut allocations = lock(&self.all.allocations);
                allocations.retain(|it| it.strong_count() > 0);
                allocations.push(Arc::downgrade(&made));
                none.insert(made)
            }
        };
        let start = allocation.mapping.ok_or(Failure::OutOfMemory)?.as_ptr();
        // SAFETY: The mapping is large enough, and lasts as long as the borrow.
        Ok((allocation.buffer, unsafe {
            std::slice::from_raw_parts_mut(start, size)
        }))
    }
}

impl Staging for Mapped {
    fn words(&mut self, count: usize) -> Result<&mut [u64]> {
        Ok(bytemuck::cast_slice_mut(self.bytes(8 * count)?.1))
    }
}
