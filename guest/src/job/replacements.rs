//! What takes the place of parts of the standard library, which on this target has no system to
//! call. Haliotis sends the calls of `NAME` to the function that is exported as `replaces:NAME`, if
//! the two have one signature.

use super::{exit, stderr, stdout};
use std::alloc::{Layout, alloc_zeroed};
use std::fmt::Arguments;
use std::io::Write;
use std::process::abort;
use std::ptr::null_mut;

#[unsafe(export_name = "replaces:std::io::stdio::_print")]
fn print(text: Arguments) {
    stdout().write_fmt(text).expect("failed printing to stdout");
}

#[unsafe(export_name = "replaces:std::io::stdio::_eprint")]
fn print_error(text: Arguments) {
    stderr().write_fmt(text).expect("failed printing to stderr");
}

/// This prints the error that `main` returns.
#[unsafe(export_name = "replaces:std::io::stdio::attempt_print_to_stderr")]
fn try_printing_error(text: Arguments) {
    let _ = stderr().write_fmt(text);
}

#[unsafe(export_name = "replaces:std::process::exit")]
fn exit_process(status: i32) -> ! {
    exit(status)
}

#[unsafe(export_name = "replaces:__rustc::__rust_alloc_error_handler")]
fn out_of_memory(size: usize, _alignment: usize) -> ! {
    let _ = writeln!(stderr(), "memory allocation of {size} bytes failed");
    abort()
}

/// A few values, such as a thread's handle, come from `System` whatever the global allocator is. This
/// gives it a span of zeros to cut them from: its start, its size and no flags.
#[unsafe(export_name = "replaces:<dlmalloc::sys::System as dlmalloc::Allocator>::alloc")]
fn system_span(_system: &(), size: usize) -> (*mut u8, usize, u32) {
    let layout = Layout::array::<u8>(size.max(1));
    // SAFETY: The layout is not empty.
    let start = layout.map_or(null_mut(), |layout| unsafe { alloc_zeroed(layout) });
    (start, size, 0)
}

/// The originals would read nothing and write nowhere, without a word.
macro_rules! refused {
    ($($name:ident -> $result:ty: $export:literal, $path:literal, $instead:literal;)*) => {$(
        #[unsafe(export_name = $export)]
        fn $name() -> $result {
            let advice = concat!($path, " does not work in a job; call haliotis_guest::", $instead);
            let _ = writeln!(stderr(), "{advice}");
            abort()
        }
    )*};
}

refused! {
    standard_input -> std::io::Stdin: "replaces:std::io::stdio::stdin", "std::io::stdin", "stdin";
    standard_output -> std::io::Stdout: "replaces:std::io::stdio::stdout", "std::io::stdout", "stdout";
    standard_error -> std::io::Stderr: "replaces:std::io::stdio::stderr", "std::io::stderr", "stderr";
}

/// The accesses here and below are volatile, or the compiler would make of each loop the instruction
/// that it stands for.
#[unsafe(export_name = "replaces:memory.copy")]
unsafe extern "C" fn copy(to: *mut u8, from: *const u8, size: usize) {
    let is_backwards = to.addr().wrapping_sub(from.addr()) < size;
    let mut left = size;
    while left != 0 {
        let edge = if is_backwards { left } else { size - left };
        let alignment = (to.addr() + edge) | (from.addr() + edge);
        let step = match left {
            8.. if alignment.is_multiple_of(8) => 8,
            4.. if alignment.is_multiple_of(4) => 4,
            _ => 1,
        };
        let at = if is_backwards { edge - step } else { edge };
        // SAFETY: The step is aligned, and lies within the ranges that the caller vouches for.
        unsafe {
            let (to, from) = (to.add(at), from.add(at));
            match step {
                8 => (to.cast::<u64>()).write_volatile(from.cast::<u64>().read_volatile()),
                4 => (to.cast::<u32>()).write_volatile(from.cast::<u32>().read_volatile()),
                _ => to.write_volatile(from.read_volatile()),
            }
        }
        left -= step;
    }
}

#[unsafe(export_name = "replaces:memory.fill")]
unsafe extern "C" fn fill(to: *mut u8, byte: u32, size: usize) {
    let (word, mut done) = (u64::from(byte as u8) * 0x0101_0101_0101_0101, 0);
    while done != size {
        // SAFETY: As above.
        unsafe {
            let to = to.add(done);
            if size - done >= 8 && to.addr().is_multiple_of(8) {
                to.cast::<u64>().write_volatile(word);
                done += 8;
            } else {
                to.write_volatile(byte as u8);
                done += 1;
            }
        }
    }
}
