//! The native half of the Python package: it builds bundles, and runs batches with the GIL released.
//!
//! `haliotis/_native.pyi` has the types of what Python sees.

mod build;
mod call;
mod given;
mod program;
mod table;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{build::build, build::bundle_in, call::call, program::Program, table::Batch};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    const NOTICES: &str = haliotis_libc::NOTICES;
}

/// What was asked for cannot be done, and no job has run.
fn refusal(error: anyhow::Error) -> PyErr {
    PyValueError::new_err(format!("{error:#}"))
}
