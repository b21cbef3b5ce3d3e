//! Builds a program into a bundle, and a bundle into a runner.
//!
//! A build flows through [`project`] (what to build), [`guest`] (C to a module), [`backend`]
//! (module to bundle) and [`attach`] (bundle to runner).

/// The text of a file in this crate's folder. The links there bring the repository's other
/// folders along when the crate is packaged.
macro_rules! embedded {
    ($path:expr) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", $path))
    };
}

pub mod attach;
pub mod backend;
pub mod context;
pub mod guest;
pub mod project;

/// The running binary, even if its file has been replaced since it started.
const THIS_EXECUTABLE: &str = "/proc/self/exe";
