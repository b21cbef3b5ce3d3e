//! A job's allocator.
//!
//! A chunk is an 8-byte header and a payload that is aligned to 16. The header is that of the C
//! library's heap, so that one dump reads both. New chunks are cut from the front of the arena, a
//! span of free memory. A chunk that is freed goes to the list of its size, and neighbours are only
//! merged by a sweep, before the heap grows much.

use std::alloc::Layout;
use std::ptr::{self, null_mut};

const HEADER: usize = 8;
const GRAIN: usize = 16;
const LIVE: u32 = 0x6c1f_e0a1;
const FREE: u32 = 0x6c1f_e0a3;

/// Each size below this has a list, and each power of two from it on.
const SMALL: usize = 512;
const LISTS: usize = SMALL / GRAIN + 23;
/// No job has more memory, and sums of such sizes cannot overflow.
const LARGEST: usize = (1 << 31) - 64;
/// Below this size, growing is cheaper than sweeping.
const SWEEP_THRESHOLD: usize = 16 << 10;

/// Where the heap's memory comes from.
///
/// # Safety
///
/// Each span is aligned to 16, follows the one before, and is the heap's for good.
pub(crate) unsafe trait Source {
    /// A span of this size, which is a multiple of 16, or null.
    fn grow(&mut self, size: usize) -> *mut u8;
}

#[repr(C)]
struct Chunk {
    size: u32,
    state: u32,
    /// The payload starts here.
    next_free: *mut Chunk,
}

/// Chunks fill all of `first..end` but the arena.
pub(crate) struct Heap<From> {
    source: From,
    first: *mut Chunk,
    end: *mut Chunk,
    arena: *mut Chunk,
    arena_size: usize,
    lists: [*mut Chunk; LISTS],
    /// The bytes that were freed since the last sweep.
    freed: usize,
}

fn chunk_size(request: usize) -> usize {
    (request.min(LARGEST) + HEADER).next_multiple_of(GRAIN)
}

fn list_of(size: usize) -> usize {
    match size {
        ..SMALL => size / GRAIN,
        _ => SMALL / GRAIN + (size / SMALL).ilog2() as usize,
    }
}

impl<From: Source> Heap<From> {
    pub(crate) const fn new(source: From) -> Self {
        Self {
            source,
            first: null_mut(),
            end: null_mut(),
            arena: null_mut(),
            arena_size: 0,
            lists: [null_mut(); LISTS],
            freed: 0,
        }
    }

    #[inline]
    pub(crate) fn allocate(&mut self, layout: Layout) -> *mut u8 {
        let size = chunk_size(layout.size());
        if size < SMALL && layout.align() <= GRAIN {
            let chunk = self.lists[size / GRAIN];
            if !chunk.is_null() {
                // SAFETY: The lists hold free chunks.
                unsafe {
                    self.lists[size / GRAIN] = (*chunk).next_free;
                    (*chunk).state = LIVE;
                    return chunk.byte_add(HEADER).cast();
                }
            }
            if size <= self.arena_size {
                return self.cut(size);
            }
        }
        self.allocate_slowly(layout)
    }

    /// # Safety
    ///
    /// The block must be a live one of this heap.
    #[inline]
    pub(crate) unsafe fn free(&mut self, block: *mut u8) {
        // SAFETY: A header lies before the block.
        unsafe {
            let chunk = block.sub(HEADER).cast::<Chunk>();
            self.freed = self.freed.saturating_add((*chunk).size as usize);
            self.put_in_list(chunk, (*chunk).size as usize);
        }
    }

    /// # Safety
    ///
    /// As for [`std::alloc::GlobalAlloc::realloc`].
    pub(crate) unsafe fn resize(&mut self, block: *mut u8, old: Layout, request: usize) -> *mut u8 {
        // SAFETY: A header lies before the block, and the new chunk holds what is copied.
        unsafe {
            let chunk = block.sub(HEADER).cast::<Chunk>();
            let (before, size) = ((*chunk).size as usize, chunk_size(request));
            if size <= before {
                (*chunk).size = size as u32;
                self.freed = self.freed.saturating_add(before - size);
                self.release(chunk.byte_add(size), before - size);
                return block;
            }
            let (missing, after) = (size - before, chunk.byte_add(before));
            let is_last = after == self.arena && after.byte_add(self.arena_size) == self.end;
            if after == self.arena
                && (missing <= self.arena_size
                    || is_last && !self.should_sweep() && self.grow(missing))
            {
                (self.arena, self.arena_size) =
                    (after.byte_add(missing), self.arena_size - missing);
                (*chunk).size = size as u32;
                return block;
            }
            let moved = self.allocate(Layout::from_size_align_unchecked(request, old.align()));
            if !moved.is_null() {
                ptr::copy_nonoverlapping(block, moved, old.size());
                self.free(block);
            }
            moved
        }
    }

    #[inline(never)]
    fn allocate_slowly(&mut self, layout: Layout) -> *mut u8 {
        let padding = layout.align().saturating_sub(GRAIN);
        let room = chunk_size(layout.size().saturating_add(padding));
        while room > self.arena_size && !self.find_arena(room) {
            if self.should_sweep() || !self.grow(room) {
                if self.freed == 0 {
                    return null_mut();
                }
                self.sweep();
            }
        }
        let skipped = (self.arena.addr() + HEADER).wrapping_neg() & (layout.align() - 1);
        if skipped != 0 {
            let block = self.cut(skipped);
            // SAFETY: The block has just been made.
            unsafe { self.free(block) };
        }
        self.cut(chunk_size(layout.size()))
    }

    /// The arena must hold the size.
    #[inline]
    fn cut(&mut self, size: usize) -> *mut u8 {
        let chunk = self.arena;
        // SAFETY: The chunk lies in the arena.
        unsafe {
            (self.arena, self.arena_size) = (chunk.byte_add(size), self.arena_size - size);
            ((*chunk).size, (*chunk).state) = (size as u32, LIVE);
            chunk.byte_add(HEADER).cast()
        }
    }

    /// Makes the arena a free chunk of at least this size, if a list starts with one.
    fn find_arena(&mut self, size: usize) -> bool {
        for list in list_of(size)..LISTS {
            let chunk = self.lists[list];
            // SAFETY: The lists hold free chunks.
            unsafe {
                if !chunk.is_null() && (*chunk).size as usize >= size {
                    self.lists[list] = (*chunk).next_free;
                    self.move_arena(chunk, (*chunk).size as usize);
                    return true;
                }
            }
        }
        false
    }

    /// Makes an arena of at least this size at the end of the heap. The steps are small, since every
    /// byte of the heap is zeroed for each job.
    fn grow(&mut self, size: usize) -> bool {
        let is_at_end = self.arena.wrapping_byte_add(self.arena_size) == self.end;
        let held = if is_at_end { self.arena_size } else { 0 };
        let ample = (1024 + self.total() / 8).min(64 << 10) & !(GRAIN - 1);
        let step = (size - held + GRAIN).max(ample);
        let span = self.source.grow(step);
        if span.is_null() {
            return false;
        }
        if self.first.is_null() {
            self.first = span.wrapping_add(HEADER).cast();
            (self.end, self.arena) = (self.first, self.first);
        } else if !is_at_end {
            self.move_arena(self.end, 0);
        }
        self.end = span.wrapping_add(step - HEADER).cast();
        self.arena_size = self.end.addr() - self.arena.addr();
        true
    }

    fn total(&self) -> usize {
        self.end.addr() - self.first.addr()
    }

    /// A sweep visits every chunk, so it waits until a fair share of them may be free.
    fn should_sweep(&self) -> bool {
        self.freed > SWEEP_THRESHOLD.max(self.total() / 4)
    }

    /// Merges the free chunks that are neighbours, and makes the lists anew.
    #[inline(never)]
    fn sweep(&mut self) {
        self.move_arena(self.end, 0);
        (self.lists, self.freed) = ([null_mut(); LISTS], 0);
        let (mut run, mut chunk) = (self.first, self.first);
        while chunk != self.end {
            // SAFETY: Chunks now fill the heap, and those from `run` to `chunk` are free.
            unsafe {
                let next = chunk.byte_add((*chunk).size as usize);
                if (*chunk).state == LIVE {
                    self.release(run, chunk.addr() - run.addr());
                    run = next;
                }
                chunk = next;
            }
        }
        (self.arena, self.arena_size) = (run, self.end.addr() - run.addr());
    }

    fn move_arena(&mut self, start: *mut Chunk, size: usize) {
        // SAFETY: The arena is free.
        unsafe { self.release(self.arena, self.arena_size) };
        (self.arena, self.arena_size) = (start, size);
    }

    /// # Safety
    ///
    /// As for [`Self::put_in_list`], but the span may be empty.
    unsafe fn release(&mut self, start: *mut Chunk, size: usize) {
        if size != 0 {
            // SAFETY: The caller vouches for it.
            unsafe { self.put_in_list(start, size) };
        }
    }

    /// # Safety
    ///
    /// The span must lie in the heap, and nothing else may use it.
    #[inline]
    unsafe fn put_in_list(&mut self, start: *mut Chunk, size: usize) {
        let chunk = Chunk {
            size: size as u32,
            state: FREE,
            next_free: std::mem::replace(&mut self.lists[list_of(size)], start),
        };
        // SAFETY: The smallest span holds a chunk.
        unsafe { start.write(chunk) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMIT: usize = 1 << 20;

    struct Limited {
        memory: Vec<u128>,
        used: usize,
    }

    // SAFETY: The spans are the consecutive parts of the vector's memory.
    unsafe impl Source for Limited {
        fn grow(&mut self, size: usize) -> *mut u8 {
            if size > LIMIT - self.used {
                return null_mut();
            }
            self.used += size;
            (self.memory.as_mut_ptr().cast::<u8>()).wrapping_add(self.used - size)
        }
    }

    fn heap() -> Heap<Limited> {
        let memory = vec![0; LIMIT / 16];
        Heap::new(Limited { memory, used: 0 })
    }

    #[test]
    fn blocks_are_aligned_and_keep_their_contents_under_churn() {
        let (mut heap, mut blocks) = (heap(), [None; 64]);
        let mut seed = 1_u64;
        let mut random = |limit: usize| {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1);
            (seed >> 33) as usize % limit
        };
        for round in 0..50_000 {
            let (place, scale) = (random(blocks.len()), 1 << random(15));
            let mut layout = Layout::from_size_align(1 + random(scale), 1 << random(9)).unwrap();
            // SAFETY: Each block is live, and is used within its layout.
            unsafe {
                let holds = |block, size, mark| {
                    (*ptr::slice_from_raw_parts(block, size))
                        .iter()
                        .all(|byte: &u8| *byte == mark)
                };
                let block = match blocks[place].take() {
                    None => heap.allocate(layout),
                    Some((block, old, mark)) => {
                        assert!(holds(block as *const u8, Layout::size(&old), mark));
                        if random(2) == 0 {
                            heap.free(block);
                            continue;
                        }
                        layout = Layout::from_size_align(layout.size(), old.align()).unwrap();
                        let block = heap.resize(block, old, layout.size());
                        assert!(holds(block, old.size().min(layout.size()), mark));
                        block
                    }
                };
                assert!(!block.is_null() && block.addr().is_multiple_of(layout.align()));
                block.write_bytes(round as u8, layout.size());
                blocks[place] = Some((block, layout, round as u8));
            }
        }
        assert!(heap.total() < LIMIT / 2, "{}", heap.total());
    }

    #[test]
    fn memory_that_was_freed_in_one_size_serves_another() {
        let mut heap = heap();
        for size in [24, 1000, LIMIT - (96 << 10), 8] {
            let layout = Layout::from_size_align(size, 8).unwrap();
            let next = || Some(heap.allocate(layout)).filter(|block| !block.is_null());
            let blocks: Vec<_> = std::iter::from_fn(next).collect();
            assert!(blocks.len() * chunk_size(size) > LIMIT / 10 * 9, "{size}");
            // SAFETY: Each block is live.
            blocks
                .into_iter()
                .for_each(|block| unsafe { heap.free(block) });
        }
        let huge = Layout::from_size_align(isize::MAX as usize / 2, 1 << 20).unwrap();
        assert!(heap.allocate(huge).is_null());
    }
}
