//! The memory of one context on the CPU. Its parts lie at the distances of their guest addresses.

use super::code::HostCode;
use super::pages::{Pages, SharedBytes, faults_so_far};
use crate::batch::Batch;
use crate::bundle::Bundle;
use crate::job::PAGE_SIZE;
use crate::snapshot::Snapshot;
use crate::{Heap, abi};
use std::io;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// The guest address of the shared region, as in `runtime-cu/shared/addresses.h`.
const SHARED_ADDRESS: usize = 1 << 32;

/// Memory is restored by copying, or by freeing its pages, which costs only those that the next job
/// touches. Below the first size it is always copied, and above the second always freed.
const COPIED_SIZE: usize = 512 << 10;
const KEPT_SIZE: usize = 16 << 20;
/// In between, a page fault is taken to cost as much as copying this many bytes. Once the faults of a
/// job have cost more than a copy, so many jobs get copies.
const FAULT_COST: u64 = 32 << 10;
const COPIES_BETWEEN_TRIALS: u32 = 256;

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

/// Bytes that all cores map. They are made when the first of them needs them.
#[derive(Default)]
struct Shared(OnceLock<io::Result<SharedBytes>>);

/// The read-only part of the image, and its initialised data.
#[derive(Default)]
pub(super) struct ProgramPages {
    read_only: Shared,
    data: Shared,
}

/// The shared files, and the data of the snapshot.
#[derive(Default)]
pub(super) struct BatchPages {
    files: Shared,
    data: Shared,
}

#[derive(Clone, Copy)]
pub(super) struct SharedPages<'a> {
    pub program: &'a ProgramPages,
    pub batch: &'a BatchPages,
}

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
    /// What it holds between jobs, if not the image.
    snapshot: Option<Arc<Snapshot>>,
    /// The pages of `guest` in which large data of either is mapped, and so comes back when they are freed.
    mapped: Range<usize>,
    copies_left: u32,
    faults_before: u64,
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
        pages: SharedPages,
        earlier: Option<Self>,
    ) -> io::Result<Self> {
        let limits = &batch.settings.limits;
        let files = code
            .maps_files
            .then(|| pages.batch.files.of(batch.shared.bytes()))
            .transpose()?;
        let files_size = files.map_or(0, |files| files.size);
        let layout = [limits.memory as usize, limits.stack as usize, files_size];
        let mut memory = match earlier.filter(|memory| memory.layout == layout) {
            Some(memory) => memory,
            None => Self::new(batch.bundle.clone(), code, pages, layout)?,
        };
        if let Some(files) = files {
            memory.files.share(0, files)?;
        }
        Ok(memory)
    }

    fn new(
        bundle: Arc<Bundle>,
        code: &HostCode,
        shared_pages: SharedPages,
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
            guest.share(
                top,
                shared_pages.program.read_only.of(&bundle.image[..shared])?,
            )?;
        }
        let rest = shared..bundle.read_only_size as usize;
        guest.bytes_mut()[top..][rest.clone()].copy_from_slice(&bundle.image[rest]);
        let mut memory = Self {
            bundle,
            layout,
            native,
            guest,
            files,
            top,
            control_top: -(stack as i32),
            snapshot: None,
            mapped: top..top,
            copies_left: 0,
            faults_before: 0,
        };
        memory.map_data(&shared_pages.program.data)?;
        Ok(memory)
    }

    /// Makes it hold a snapshot, or the image.
    pub(super) fn start_from(
        &mut self,
        snapshot: Option<&Arc<Snapshot>>,
        pages: SharedPages,
    ) -> io::Result<()> {
        if self.snapshot.as_ref().map(Arc::as_ptr) == snapshot.map(Arc::as_ptr) {
            return Ok(());
        }
        let old_stack = self.snapshot.as_ref().map_or(0, |old| old.stack.len());
        self.snapshot = snapshot.cloned();
        self.restore_stack(old_stack)?;
        self.guest.unshare(self.mapped.clone())?;
        self.map_data(snapshot.map_or(&pages.program.data, |_| &pages.batch.data))
    }

    fn map_data(&mut self, pages: &Shared) -> io::Result<()> {
        let (start, data) = (self.data_start(), start_data(&self.bundle, &self.snapshot));
        let (first_page, end) = (start.next_multiple_of(PAGE_SIZE), start + data.len());
        self.mapped = end..end;
        if data.len() > COPIED_SIZE / 2 {
            self.mapped = first_page..end / PAGE_SIZE * PAGE_SIZE;
            let whole_pages = &data[first_page - start..][..self.mapped.len()];
            self.guest.share(first_page, pages.of(whole_pages)?)?;
        }
        self.restore_data(self.guest.size(), true)
    }

    fn data_start(&self) -> usize {
        self.top + self.bundle.read_only_size as usize
    }

    /// The stack, and the writable data and the heap up to the last word that is not zero.
    pub(super) fn changeable_parts(&self, stack_low: i32, heap_end: u32) -> (&[u8], &[u8]) {
        let bytes = self.guest.bytes();
        let data = &bytes[self.data_start()..self.top + heap_end as usize];
        let zeros = data.rchunks(8).take_while(|word| *word == [0; 8]).count();
        let stack = &bytes[self.top - stack_low.unsigned_abs() as usize..self.top];
        (stack, &data[..data.len() - 8 * zeros])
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
        let idle_stack = self.native.size().checked_sub(KEPT_NATIVE_STACK + STAGGER);
        if let Some(size) = idle_stack.filter(|_| fuel > DEEP_JOB_FUEL) {
            self.native.free(0..size)?;
        }
        self.restore_stack(stack_low.unsigned_abs() as usize)?;
        let end = self.top + heap_end as usize;
        let frees = self.should_free(end - self.data_start());
        self.restore_data(end, frees)
    }

    fn should_free(&mut self, size: usize) -> bool {
        if !(COPIED_SIZE..=KEPT_SIZE).contains(&size) {
            return size > KEPT_SIZE;
        }
        let before = std::mem::replace(&mut self.faults_before, faults_so_far());
        self.copies_left = match self.copies_left {
            0 if self.faults_before.saturating_sub(before) * FAULT_COST > size as u64 => {
                COPIES_BETWEEN_TRIALS
            }
            left => left.saturating_sub(1),
        };
        self.copies_left == 0
    }

    /// So many bytes of it may have changed.
    fn restore_stack(&mut self, mut depth: usize) -> io::Result<()> {
        if depth > KEPT_SIZE {
            self.guest.free(0..self.top)?;
            depth = 0;
        }
        let kept = self.snapshot.as_ref().map_or(&[][..], |it| &it.stack);
        let stack = &mut self.guest.bytes_mut()[self.top - depth.max(kept.len())..self.top];
        let (zeros, copy) = stack.split_at_mut(stack.len() - kept.len());
        zeros.fill(0);
        copy.copy_from_slice(kept);
        Ok(())
    }

    /// It may have changed up to an offset in `guest`.
    fn restore_data(&mut self, mut end: usize, frees: bool) -> io::Result<()> {
        let (start, data) = (self.data_start(), start_data(&self.bundle, &self.snapshot));
        let data_end = start + data.len();
        let mut kept = data_end..data_end;
        if frees {
            let first_page = start.next_multiple_of(PAGE_SIZE);
            self.guest
                .free(first_page..end.next_multiple_of(PAGE_SIZE))?;
            (end, kept) = (first_page, self.mapped.clone());
        }
        let bytes = self.guest.bytes_mut();
        bytes[start..kept.start].copy_from_slice(&data[..kept.start - start]);
        bytes[kept.end..data_end].copy_from_slice(&data[kept.end - start..]);
        bytes[data_end..end.max(data_end)].fill(0);
        Ok(())
    }
}

/// The writable data with which a job starts. Zeros follow.
fn start_data<'a>(bundle: &'a Bundle, snapshot: &'a Option<Arc<Snapshot>>) -> &'a [u8] {
    match snapshot {
        Some(snapshot) => &snapshot.data,
        None => &bundle.image[bundle.read_only_size as usize..],
    }
}
