//! What the engine needs of a GPU, whichever driver it has: memory, and launches that run in order.

use super::kernel::Kernel;
use crate::bundle::Interpreted;
use crate::{Scheduler, abi};
use std::ops::Range;
use std::time::Duration;

pub(super) type Result<T> = std::result::Result<T, Failure>;

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("it is out of memory")]
    OutOfMemory,
    #[error("{0}")]
    Other(String),
}

/// A GPU with a program loaded. One thread uses it.
pub(super) trait GpuDevice: Send {
    /// Takes over a device that another thread has opened.
    fn bind_to_thread(&self) -> Result<()> {
        Ok(())
    }

    /// The device's way to launch waves, if the code that it has loaded is of the engine `calls`.
    fn waves(&self) -> Option<&dyn WaveDevice> {
        None
    }

    /// The bytecode, if the interpreter is among the engines that it has loaded.
    fn interpreted(&self) -> Option<&Interpreted>;

    fn has_scheduler(&self, scheduler: Scheduler) -> bool;

    fn kernel(&self, scheduler: Scheduler) -> Result<Kernel>;

    /// The kernel that keeps a whole block in lockstep, if the loaded code has one.
    fn block_kernel(&self) -> Result<Option<Kernel>> {
        Ok(None)
    }

    /// The lanes of a warp.
    fn lanes(&self) -> u32;

    fn free_memory(&self) -> Result<usize>;

    /// A device that gives a size also runs the contexts of several buffers at once.
    fn largest_buffer(&self) -> usize {
        usize::MAX
    }

    /// How large a window may be made for jobs that need this many bytes.
    fn widest_window(&self, _needed: usize) -> usize {
        usize::MAX
    }

    /// Allocates memory that is kept for long.
    fn reserve(&self, size: usize) -> Result<Buffer>;

    /// Whether the loaded code makes the inputs of a series.
    fn takes_series(&self) -> bool;

    /// Copies jobs' inputs into memory of their own, which has so many spare bytes after each piece.
    /// No piece may be empty.
    fn upload_inputs(&self, pieces: &[(&[u64], usize)]) -> Result<Vec<Buffer>>;

    fn staging(&self) -> Box<dyn Staging>;

    /// Writes where the launches so far do not look, in time for the next.
    fn write(&self, buffer: &mut Buffer, offset: usize, bytes: &[u8]) -> Result<()>;

    /// Reads what a launch has left, while the next may be running.
    fn read(&self, buffer: &Buffer, offset: usize, bytes: &mut [u8]) -> Result<()>;

    /// Zeroes whole words of a buffer, after the launches so far and before the next.
    fn zero(&self, buffer: &mut Buffer, part: Range<usize>) -> Result<()>;

    /// Queues a time slice, in one or more parts whose ticks are nanoseconds.
    ///
    /// # Safety
    ///
    /// The parameters must describe buffers as `haliotis/context.h` says, which stay allocated
    /// until the launch has ended.
    unsafe fn launch(&self, kernel: &Kernel, parts: &[LaunchPart]) -> Result<Box<dyn Launch>>;
}

/// Contexts that run at once, as the parameters of each buffer that holds some of them.
pub(super) type LaunchPart = Vec<abi::hal_launch>;

/// What the engine `calls` needs of a GPU. `haliotis/calls.h` explains waves and slots.
pub(super) trait WaveDevice {
    fn wave_kernel(&self) -> Result<WaveKernel>;

    /// How many waves can be under way at once.
    fn streams(&self) -> usize;

    /// These two may only be called while no wave is running.
    fn set_native_stack(&self, size: usize) -> Result<()>;
    fn describe_arena(&self, arena: abi::hal_calls_launch) -> Result<()>;

    /// Copies words into new memory, which has `spare` more bytes. Neither this nor dropping the
    /// buffer waits for the waves.
    fn upload_briefly(&self, words: &[u64], spare: usize) -> Result<Buffer>;

    /// # Safety
    ///
    /// The arena and the wave at this address must be as `haliotis/calls.h` says, and stay allocated
    /// until all the wave's jobs have been reported.
    unsafe fn launch_wave(&self, stream: usize, wave: u64, jobs: usize) -> Result<()>;

    fn await_waves(&self) -> Result<()>;
}

pub(super) struct WaveKernel {
    /// How many of its warps the GPU holds at once.
    pub warps: usize,
    /// How many threads of any kernel it holds, for each of which the driver keeps a stack.
    pub threads: usize,
    /// The bytes of that stack that a job needs beside its control frames.
    pub native_margin: usize,
}

/// Device memory. It must outlive the launches that use it.
pub(super) struct Buffer {
    pub address: u64,
    pub size: usize,
    /// What frees the memory when it is dropped.
    _owner: Box<dyn Send + Sync>,
}

/// Host memory that suits a device's transfers.
pub(super) trait Staging: Send {
    /// Room for this many words, which hold anything.
    fn words(&mut self, count: usize) -> Result<&mut [u64]>;
}

/// A launch that may still be running.
pub(super) trait Launch {
    /// Whether [`Self::wait`] would return at once, with a result or a failure.
    fn has_ended(&self) -> bool;

    /// Sleeps until the launch has ended, and returns how long it ran.
    fn wait(&self) -> Result<Duration>;

    /// Tells a device without a clock how many ticks the longest part took.
    fn note_ticks(&self, _ticks: u32, _duration: Duration) {}
}

impl dyn GpuDevice + '_ {
    /// Copies words into memory that is kept for long.
    pub(super) fn upload(&self, words: &[u64]) -> Result<Buffer> {
        let words = if words.is_empty() { &[0] } else { words };
        let mut buffer = self.reserve(size_of_val(words))?;
        self.write(&mut buffer, 0, bytemuck::cast_slice(words))?;
        Ok(buffer)
    }
}

impl Staging for Vec<u64> {
    fn words(&mut self, count: usize) -> Result<&mut [u64]> {
        self.resize(self.len().max(count), 0);
        Ok(&mut self[..count])
    }
}

impl Buffer {
    pub(super) fn new(address: u64, size: usize, owner: impl Send + Sync + 'static) -> Self {
        Self {
            address,
            size,
            _owner: Box::new(owner),
        }
    }

    /// The address of a part, which must lie within the buffer.
    pub(super) fn part(&self, offset: usize, size: usize) -> u64 {
        assert!(offset + size <= self.size, "a transfer stays in its buffer");
        self.address + offset as u64
    }
}
