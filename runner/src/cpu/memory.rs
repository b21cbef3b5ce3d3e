//! The memory of one context on the CPU: native stack, control stack, guest stack, static data and heap, in that
//! order, in one mapping that costs nothing until it is touched.

use crate::bundle::Bundle;
use crate::{Heap, Limits, abi};
use memmap2::{MmapMut, MmapOptions, UncheckedAdvice};
use std::io;
use std::sync::Arc;

/// A job that used more than this gets its pages unmapped rather than zeroed, which frees them.
const KEPT_SIZE: usize = 16 << 20;

/// After a job of this much fuel, which can have recursed deeply, all but the top of the native stack is freed.
const DEEP_JOB_FUEL: u64 = 1 << 21;
const KEPT_NATIVE_STACK: usize = 1 << 20;

/// The room for the guest's stack, beside control frames of up to `limit` bytes.
///
/// It holds what native code keeps in registers or in one reused place: every call in a function
/// has its own room for structures and variadic arguments. So that a program which fits a native
/// stack of 8 MB fits here too, it gets many times that. A smaller limit is taken as it stands.
fn guest_stack_room(limit: usize) -> usize {
    const NATIVE_DEFAULT: usize = 8 << 20;
    match limit {
        ..NATIVE_DEFAULT => limit,
        _ => (32 * limit).min(512 << 20),
    }
}

pub(super) struct Memory {
    bundle: Arc<Bundle>,
    /// The limits of the heap and of the stack, which decide the layout.
    limits: [u64; 2],
    bytes: MmapMut,
    /// The offset of the end of the native stack.
    native_top: usize,
    /// The offset of `HAL_STACK_TOP`.
    top: usize,
    /// The start of the control stack, relative to `HAL_STACK_TOP`.
    pub control_top: i32,
}

impl Memory {
    pub(super) fn new(
        bundle: Arc<Bundle>,
        limits: &Limits,
        native_size: usize,
    ) -> io::Result<Self> {
        let stack_limit = limits.stack as usize;
        let stack = (guest_stack_room(stack_limit)
            + (abi::HAL_STACK_MARGIN + 2 * abi::HAL_STACK_STEP) as usize)
            .next_multiple_of(8);
        let native_top = native_size.next_multiple_of(4096);
        let top =
            native_top + (stack + stack_limit + bundle.frame_reach as usize).next_multiple_of(4096);
        let size = top + bundle.static_size as usize + limits.memory as usize;
        let bytes = Self::map(&bundle, top, size)?;
        Ok(Self {
            bundle,
            limits: [limits.memory, limits.stack],
            bytes,
            native_top,
            top,
            control_top: -(stack as i32),
        })
    }

    /// Whether jobs with these limits can run in it.
    pub(super) fn suits(&self, limits: &Limits) -> bool {
        self.limits == [limits.memory, limits.stack]
    }

    pub(super) fn stack_top(&mut self) -> u64 {
        self.bytes.as_mut_ptr() as u64 + self.top as u64
    }

    pub(super) fn native_top(&mut self) -> *mut u8 {
        self.bytes.as_mut_ptr().wrapping_add(self.native_top)
    }

    /// The control slot at this distance from `HAL_STACK_TOP`.
    pub(super) fn slot(&self, address: i32) -> u64 {
        bytemuck::pod_read_unaligned(&self.bytes[self.top - address.unsigned_abs() as usize..][..8])
    }

    /// A copy of the heap, which ends at this distance from `HAL_STACK_TOP`.
    pub(super) fn heap(&self, end: u32) -> Heap {
        let start = self.bundle.static_size;
        Heap {
            start: u64::from(abi::HAL_STACK_TOP + start),
            bytes: self.bytes[self.top..][start as usize..end as usize].to_vec(),
        }
    }

    /// Undoes what a job did between these two addresses.
    pub(super) fn reset(&mut self, stack_low: i32, heap_end: u32, fuel: u64) -> io::Result<()> {
        let (start, end) = (
            self.top - stack_low.unsigned_abs() as usize,
            self.top + heap_end as usize,
        );
        if end - start > KEPT_SIZE {
            self.bytes = Self::map(&self.bundle, self.top, self.bytes.len())?;
            return Ok(());
        }
        if let Some(size) = self
            .native_top
            .checked_sub(KEPT_NATIVE_STACK)
            .filter(|_| fuel > DEEP_JOB_FUEL)
        {
            // SAFETY: The job has ended, and nothing refers to its native stack.
            unsafe {
                self.bytes
                    .unchecked_advise_range(UncheckedAdvice::DontNeed, 0, size)
            }?;
        }
        let (image, read_only) = (&self.bundle.image, self.bundle.read_only_size as usize);
        self.bytes[start..self.top].fill(0);
        self.bytes[self.top + read_only..self.top + image.len()]
            .copy_from_slice(&image[read_only..]);
        self.bytes[self.top + image.len()..end].fill(0);
        Ok(())
    }

    fn map(bundle: &Bundle, top: usize, size: usize) -> io::Result<MmapMut> {
        let mut bytes = MmapOptions::new().len(size).no_reserve_swap().map_anon()?;
        bytes[top..][..bundle.image.len()].copy_from_slice(&bundle.image);
        Ok(bytes)
    }
}
