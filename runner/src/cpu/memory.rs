//! The memory of one context on the CPU. Its parts lie at the distances of their guest addresses.

use super::code::HostCode;
use super::pages::{Pages, SharedBytes};
use crate::batch::Batch;
use crate::bundle::Bundle;
use crate::job::PAGE_SIZE;
use crate::{Heap, abi};
use std::io;
use std::sync::{Arc, OnceLock};

/// The guest address of the shared region, as in `runtime-cu/shared/addresses.h`.
const SHARED_ADDRESS: usize = 1 << 32;

/// A job that used more than this gets its pages freed rather than zeroed.
const KEPT_SIZE: usize = 16 << 20;

/// After a job of this much fuel, which can have recursed deeply, all but the top of the native stack is freed.
const DEEP_JOB_FUEL: u64 = 1 << 21;
const KEPT_NATIVE_STACK: usize = 1 << 20;

/// Keeps the three stacks from lying a large power of two apart. AMD's caches tell lines apart by the
/// low 28 bits of their addresses, and would hold only one of the stacks at a time.
const STAGGER: usize = 0x35_000;

/// The room for the guest's stack, beside control frames of up to `limit` bytes.
///
/// It holds what native code keeps in registers or in one reused place: every call in a function
/// has its own room for structures and variadic arguments. So that a program which fits a native
/// stack of 8 MB fits here too, it gets many times that. A smaller limit is taken as it stands.
fn guest_stack_room(limit: usize) -> usize {
    const NATIVE_DEFAULT: usize = 8 << 20;
    match limit {
        ..NATIVE_DEFAULT => limit,
        _ => (32 * limit).min(512 << 20) + 2 * STAGGER,
    }
}

/// Read-only data that all cores map. It is made when the first of them needs it.
#[derive(Default)]
pub(super) struct Shared(OnceLock<io::Result<SharedBytes>>);

pub(super) struct Memory {
    bundle: Arc<Bundle>,
    /// The limits of the heap and of the stack, and the room for files, which decide the layout.
    layout: [usize; 3],
    /// The native stack, and then a page for the code's own state at guest address 0.
    native: Pages,
    /// The control stack, the guest's stack, the static data and the heap.
    guest: Pages,
    /// The shared region, for a program that maps files.
    files: Pages,
    /// The offset of `HAL_STACK_TOP` in `guest`.
    top: usize,
    /// The start of the control stack, relative to `HAL_STACK_TOP`.
    pub control_top: i32,
}

impl Shared {
    fn of(&self, bytes: &[u8]) -> io::Result<&SharedBytes> {
        let made = self.0.get_or_init(|| SharedBytes::new(bytes)).as_ref();
        made.map_err(|error| io::Error::new(error.kind(), error.to_string()))
    }
}

impl Memory {
    /// Memory for the jobs of a batch. An earlier one is used again if it has the same layout.
    pub(super) fn for_batch(
        batch: &Batch,
        code: &HostCode,
        (image, files): (&Shared, &Shared),
        earlier: Option<Self>,
    ) -> io::Result<Self> {
        let limits = &batch.settings.limits;
        let files = code
            .maps_files
            .then(|| files.of(batch.shared.bytes()))
            .transpose()?;
        let files_size = files.map_or(0, |files| files.size);
        let layout = [limits.memory as usize, limits.stack as usize, files_size];
        let mut memory = match earlier.filter(|memory| memory.layout == layout) {
            Some(memory) => memory,
            None => Self::new(batch.bundle.clone(), code, image, layout)?,
        };
        if let Some(files) = files {
            memory.files.share(0, files)?;
        }
        Ok(memory)
    }

    fn new(
        bundle: Arc<Bundle>,
        code: &HostCode,
        image: &Shared,
        layout: [usize; 3],
    ) -> io::Result<Self> {
        let [heap_limit, stack_limit, files_size] = layout;
        let stack = (guest_stack_room(stack_limit)
            + (abi::HAL_STACK_MARGIN + 2 * abi::HAL_STACK_STEP) as usize)
            .next_multiple_of(8);
        let pages = |size: usize| size.next_multiple_of(PAGE_SIZE);
        let origin = pages(code.native_stack_size(stack_limit as u64)) + STAGGER;
        let top = pages(stack + stack_limit + bundle.frame_reach as usize);
        let data = origin + abi::HAL_STACK_TOP as usize;
        let end = data + pages(bundle.static_size as usize + heap_limit);
        let files = if files_size > 0 {
            origin + SHARED_ADDRESS
        } else {
            end
        };
        let [native, mut guest, files] = Pages::spaced([
            0..origin + PAGE_SIZE,
            data - top..end,
            files..files + files_size,
        ])?;
        let shared = bundle.shared_size as usize / PAGE_SIZE * PAGE_SIZE;
        if shared > 0 {
            guest.share(top, image.of(&bundle.image[..shared])?)?;
        }
        guest.bytes_mut()[top..][shared..bundle.image.len()]
            .copy_from_slice(&bundle.image[shared..]);
        Ok(Self {
            bundle,
            layout,
            native,
            guest,
            files,
            top,
            control_top: -(stack as i32),
        })
    }

    pub(super) fn stack_top(&mut self) -> u64 {
        self.guest.at(self.top) as u64
    }

    pub(super) fn native_top(&mut self) -> *mut u8 {
        self.native.at(self.native.size() - PAGE_SIZE - STAGGER)
    }

    /// The control slot at this distance from `HAL_STACK_TOP`.
    pub(super) fn slot(&self, address: i32) -> u64 {
        bytemuck::pod_read_unaligned(
            &self.guest.bytes()[self.top - address.unsigned_abs() as usize..][..8],
        )
    }

    /// A copy of the heap, which ends at this distance from `HAL_STACK_TOP`.
    pub(super) fn heap(&self, end: u32) -> Heap {
        let start = self.bundle.static_size;
        Heap {
            start: u64::from(abi::HAL_STACK_TOP + start),
            bytes: self.guest.bytes()[self.top..][start as usize..end as usize].to_vec(),
        }
    }

    /// Zeroes the control stack, and returns about how many bytes of it the last job used. Every frame
    /// holds a number other than 0, and none is larger than the bundle's reach.
    pub(super) fn clear_control_stack(&mut self) -> u32 {
        let (reach, top) = (
            self.bundle.frame_reach.max(8),
            self.top - self.control_top.unsigned_abs() as usize,
        );
        let parts = self.guest.bytes_mut()[..top].rchunks_mut(reach as usize);
        let used = parts.take_while(|part| part.iter().fold(0, |all, byte| all | byte) != 0);
        used.map(|part| part.fill(0)).count() as u32 * reach
    }

    /// Undoes what a job did between these two addresses.
    pub(super) fn reset(&mut self, stack_low: i32, heap_end: u32, fuel: u64) -> io::Result<()> {
        let (image, read_only) = (&self.bundle.image, self.bundle.read_only_size as usize);
        let (top, zeros) = (self.top, self.top + image.len());
        let (mut start, mut end) = (
            top - stack_low.unsigned_abs() as usize,
            top + heap_end as usize,
        );
        if (top - start) + (end - zeros) > KEPT_SIZE {
            let (kept, size) = (zeros.next_multiple_of(PAGE_SIZE), self.guest.size());
            self.guest.free(0..top)?;
            self.guest.free(kept..size)?;
            (start, end) = (top, kept);
        }
        let idle_stack = self.native.size().checked_sub(KEPT_NATIVE_STACK + STAGGER);
        if let Some(size) = idle_stack.filter(|_| fuel > DEEP_JOB_FUEL) {
            self.native.free(0..size)?;
        }
        let bytes = self.guest.bytes_mut();
        bytes[start..top].fill(0);
        bytes[top + read_only..zeros].copy_from_slice(&image[read_only..]);
        bytes[zeros..end].fill(0);
        Ok(())
    }
}
