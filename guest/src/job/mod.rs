//! The system of a job: how it starts and ends, and its heap. `haliotis/primitives.h` and
//! `haliotis/job.h` describe what the runtime offers.

mod input;
mod output;
mod replacements;

pub(crate) use input::{arguments, job_number, stdin, variable};
pub(crate) use output::{stderr, stdout};

use crate::heap::{Heap, Source};
use std::alloc::{GlobalAlloc, Layout};
use std::cell::UnsafeCell;
use std::io::Write;

const OUTCOME_EXIT: u32 = 1;
const PANIC_STATUS: i32 = 101;

#[link(wasm_import_module = "haliotis")]
unsafe extern "C" {
    safe fn grow(size: u64) -> u64;
    safe fn end(outcome: u32, status: u32) -> !;
}

unsafe extern "C" {
    /// What the compiler makes of the program's `main`.
    fn main(argument_count: i32, arguments: *const *const u8) -> i32;
}

#[unsafe(no_mangle)]
extern "C" fn _start() {
    std::panic::set_hook(Box::new(|panic| {
        let _ = writeln!(stderr(), "thread 'main' {panic}");
        exit(PANIC_STATUS);
    }));
    // SAFETY: On this target the standard library does not look at the arguments.
    exit(unsafe { main(0, std::ptr::null()) });
}

pub(crate) fn exit(status: i32) -> ! {
    end(OUTCOME_EXIT, status as u32 % 256)
}

struct Break;

// SAFETY: The runtime moves the break by multiples of 16, and only this type asks it to.
unsafe impl Source for Break {
    fn grow(&mut self, size: usize) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(grow(size as u64) as usize)
    }
}

struct Allocator(UnsafeCell<Heap<Break>>);

// SAFETY: A job is one thread.
unsafe impl Sync for Allocator {}

#[global_allocator]
static ALLOCATOR: Allocator = Allocator(UnsafeCell::new(Heap::new(Break)));

// SAFETY: The heap keeps this trait's promises, and never calls back into it.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: No other call is using the heap.
        unsafe { (*self.0.get()).allocate(layout) }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        // SAFETY: As above, and the caller vouches for the block.
        unsafe { (*self.0.get()).free(block) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: As above.
        unsafe { (*self.0.get()).resize(block, layout, size) }
    }
}
