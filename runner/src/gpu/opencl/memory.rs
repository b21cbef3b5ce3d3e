//! Gives OpenCL's buffers the addresses that the engine computes with.
//!
//! An address is a buffer's number above an offset. A kernel can only reach the buffers that it is
//! passed, so all inputs share buffer 0, which grows.

use crate::gpu::device::{Buffer, Failure, Result};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::event::{CL_COMPLETE, Event};
use opencl3::memory::{self, CL_MEM_READ_WRITE};
use opencl3::types::{CL_BLOCKING, CL_NON_BLOCKING};
use range_alloc::RangeAllocator;
use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

const OFFSET_BITS: u32 = 40;
pub(super) const INPUTS: u64 = 0;
const FIRST_INPUTS_SIZE: usize = 16 << 20;

type Block = memory::Buffer<u8>;

/// Every buffer holds on to this, and gives its place back when it is dropped.
#[derive(Clone)]
pub(super) struct Shared(Arc<Mutex<Memory>>);

pub(super) struct Memory {
    /// OpenCL leaves it undefined to write to a buffer that a launch is using, so all that writes
    /// takes its turn among the launches.
    pub compute: CommandQueue,
    reading: CommandQueue,
    blocks: HashMap<u64, Block>,
    last_number: u64,
    inputs: RangeAllocator<usize>,
    /// The writes that may not have happened yet, with their bytes.
    writes: VecDeque<(Event, Vec<u8>)>,
    context: Context,
}

struct Claim {
    memory: Shared,
    address: u64,
    size: usize,
}

pub(super) fn offset_of(address: u64) -> u64 {
    address % (1 << OFFSET_BITS)
}

impl Shared {
    pub(super) fn new(context: Context) -> Result<Self> {
        let profiling = opencl3::command_queue::CL_QUEUE_PROFILING_ENABLE;
        let mut memory = Memory {
            compute: CommandQueue::create_default(&context, profiling)?,
            reading: CommandQueue::create_default(&context, 0)?,
            blocks: HashMap::new(),
            last_number: INPUTS,
            inputs: RangeAllocator::new(0..FIRST_INPUTS_SIZE),
            writes: VecDeque::new(),
            context,
        };
        let inputs = memory.allocate(FIRST_INPUTS_SIZE)?;
        memory.blocks.insert(INPUTS, inputs);
        Ok(Self(Arc::new(Mutex::new(memory))))
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Memory> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn reserve(&self, size: usize) -> Result<Buffer> {
        let mut memory = self.lock();
        let (block, number) = (memory.allocate(size)?, memory.last_number + 1);
        memory.blocks.insert(number, block);
        memory.last_number = number;
        Ok(self.claim(number << OFFSET_BITS, size))
    }

    pub(super) fn reserve_input(&self, size: usize) -> Result<Buffer> {
        let mut memory = self.lock();
        loop {
            match memory.inputs.allocate_range(size) {
                Ok(range) => return Ok(self.claim(range.start as u64, size)),
                Err(_) => memory.grow_inputs(size)?,
            }
        }
    }

    fn claim(&self, address: u64, size: usize) -> Buffer {
        let claim = Claim {
            memory: self.clone(),
            address,
            size,
        };
        Buffer::new(address, size, claim)
    }
}

impl Memory {
    /// The buffer that an address lies in.
    pub(super) fn block(&self, address: u64) -> &Block {
        &self.blocks[&(address >> OFFSET_BITS)]
    }

    pub(super) fn write(&mut self, address: u64, bytes: &[u8]) -> Result<()> {
        while self
            .writes
            .front()
            .is_some_and(|(event, _)| has_ended(event))
        {
            self.writes.pop_front();
        }
        let (bytes, offset) = (bytes.to_vec(), offset_of(address) as usize);
        let block = self.blocks.get_mut(&(address >> OFFSET_BITS));
        let (queue, block) = (&self.compute, block.expect("a buffer keeps its block"));
        // SAFETY: The driver checks the range, and the bytes are kept until it has read them.
        let event =
            unsafe { queue.enqueue_write_buffer(block, CL_NON_BLOCKING, offset, &bytes, &[]) }?;
        self.writes.push_back((event, bytes));
        Ok(())
    }

    pub(super) fn read(&self, address: u64, bytes: &mut [u8]) -> Result<()> {
        let (queue, offset) = (&self.reading, offset_of(address) as usize);
        // SAFETY: The driver checks the range, and the call returns when it has filled the bytes.
        unsafe { queue.enqueue_read_buffer(self.block(address), CL_BLOCKING, offset, bytes, &[]) }?;
        Ok(())
    }

    /// A driver only looks for the memory when it is first used, so this uses it.
    fn allocate(&self, size: usize) -> Result<Block> {
        // What was dropped is only free once the queue has come that far.
        self.compute.finish()?;
        // SAFETY: No host memory is named, and the write is waited for.
        let used = unsafe {
            Block::create(&self.context, CL_MEM_READ_WRITE, size, std::ptr::null_mut()).and_then(
                |mut block| {
                    let queue = &self.compute;
                    queue.enqueue_write_buffer(&mut block, CL_BLOCKING, 0, &[0], &[])?;
                    Ok(block)
                },
            )
        };
        used.map_err(|error| match error.0 {
            opencl3::error_codes::CL_OUT_OF_RESOURCES => Failure::OutOfMemory,
            _ => error.into(),
        })
    }

    fn grow_inputs(&mut self, wanted: usize) -> Result<()> {
        let before = self.inputs.initial_range().end;
        let size = before + before.max(wanted);
        let (mut larger, queue) = (self.allocate(size)?, &self.compute);
        // SAFETY: Both buffers hold the range, and the driver keeps the old one until it is copied.
        unsafe { queue.enqueue_copy_buffer(self.block(INPUTS), &mut larger, 0, 0, before, &[]) }?;
        self.blocks.insert(INPUTS, larger);
        self.inputs.grow_to(size);
        Ok(())
    }
}

/// Whether a command has completed or failed.
pub(super) fn has_ended(event: &Event) -> bool {
    !(event.command_execution_status()).is_ok_and(|status| status.0 > CL_COMPLETE)
}

impl Drop for Memory {
    fn drop(&mut self) {
        let _ = self.compute.finish();
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let (mut memory, start) = (self.memory.lock(), self.address as usize);
        match self.address >> OFFSET_BITS {
            INPUTS => memory.inputs.free_range(start..start + self.size),
            number => drop(memory.blocks.remove(&number)),
        }
    }
}
