//! Prints a program as source that C, CUDA and OpenCL compilers all accept, or as bytecode.
//!
//! There is a folder for each engine, and `c` prints what they have in common. Emitters only print:
//! every decision has been made by a pass. Each operation and `hal_` name in the output is a macro
//! or an inline function of `runtime-cu`.

/// Appends a line to a `String`, which cannot fail.
macro_rules! line {
    ($text:expr, $($format:tt)*) => {{
        use std::fmt::Write;
        let _ = writeln!($text, $($format)*);
    }};
}

mod c;
pub(crate) mod calls;
pub(crate) mod interpreter;
pub(crate) mod segments;
