//! Builds a program into a bundle, and a bundle into a runner.
//!
//! Each module uses only those that come before it here:
//!
//! - [`context`]: the tools, the cache, and the display of progress
//! - [`project`]: what to build
//! - [`guest`]: from C or Rust to a module
//! - [`backend`]: from a module to a bundle
//! - [`attach`]: from a bundle to a runner
//! - [`train`]: from a bundle and some jobs to a profile
//! - [`build`]: all these steps in order
//! - [`verify`]: compares a built program with its native build

/// The text of a file in this crate's folder. The links there bring the repository's other
/// folders along when the crate is packaged.
macro_rules! embedded {
    ($path:expr) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", $path))
    };
}

pub mod attach;
pub mod backend;
pub mod build;
pub mod context;
pub mod guest;
pub mod project;
pub mod train;
pub mod verify;

/// The running binary, even if its file has been replaced since it started.
const THIS_EXECUTABLE: &str = "/proc/self/exe";

/// The shared library that holds this code, if the running binary does not. Cached steps depend on it.
pub static HOST_LIBRARY: std::sync::OnceLock<std::path::PathBuf> = std::sync::OnceLock::new();
