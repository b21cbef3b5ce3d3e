//! The system of an ordinary process.

use std::ffi::OsString;
pub(crate) use std::io::{stderr, stdout};
pub(crate) use std::process::exit;

pub(crate) fn arguments() -> Vec<Vec<u8>> {
    let arguments = std::env::args_os();
    arguments.map(OsString::into_encoded_bytes).collect()
}

pub(crate) fn variable(name: &str) -> Option<Vec<u8>> {
    std::env::var_os(name).map(OsString::into_encoded_bytes)
}

/// `cargo haliotis verify` says which job the process stands for.
pub(crate) fn job_number() -> u64 {
    let number = std::env::var("HALIOTIS_VERIFY_JOB").ok();
    number
        .and_then(|text| text.split_once(' ')?.1.parse().ok())
        .unwrap_or(1)
}

pub(crate) fn stdin() -> std::io::StdinLock<'static> {
    std::io::stdin().lock()
}
