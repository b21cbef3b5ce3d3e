//! What a Rust program needs to run as a Haliotis job.
//!
//! Once a program uses this crate, it has a heap, and `println!`, `eprintln!`, panics and
//! [`std::process::exit`] work. It takes its arguments and streams from here instead of from `std`.
//! Built for any other target, it gets those of `std`, and is job 1.
//!
//! ```no_run
//! let text = std::io::read_to_string(haliotis_guest::stdin()).unwrap();
//! println!("job {} has {} lines", haliotis_guest::job_number(), text.lines().count());
//! ```

#[cfg(any(all(target_family = "wasm", target_os = "unknown"), test))]
mod heap;
#[cfg_attr(
    not(all(target_family = "wasm", target_os = "unknown")),
    path = "native.rs"
)]
#[cfg_attr(
    all(target_family = "wasm", target_os = "unknown"),
    path = "job/mod.rs"
)]
mod system;

use std::io::{BufRead, Write};

/// The program's name and its arguments. Bytes that are not UTF-8 become U+FFFD.
pub fn args() -> impl Iterator<Item = String> {
    let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
    system::arguments().into_iter().map(text)
}

/// A variable that the runner's `--env` has set.
pub fn var(name: &str) -> Option<String> {
    system::variable(name).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}

/// The job's number, from 1, across all shards.
pub fn job_number() -> u64 {
    system::job_number()
}

/// Standard input. Each reader goes on where the last one stopped.
pub fn stdin() -> impl BufRead {
    system::stdin()
}

/// Standard output. In a job it has no buffer, and needs none.
pub fn stdout() -> impl Write {
    system::stdout()
}

pub fn stderr() -> impl Write {
    system::stderr()
}

/// Ends the job.
pub fn exit(status: i32) -> ! {
    system::exit(status)
}
