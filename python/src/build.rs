//! Builds a bundle, or takes one out of a runner.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, Command};
use haliotis_builder::attach;
use haliotis_builder::build::Built;
use haliotis_builder::project::{self, Function, Project, Settings};
use pyo3::prelude::*;

/// Returns the bundle, and the function's types as JSON. It prints warnings and the program's errors.
///
/// It runs in a process of its own, since it loads libclang and cannot be interrupted.
#[pyfunction]
pub fn build(
    this_library: PathBuf,
    arguments: Vec<OsString>,
    function: Option<String>,
    setup: Option<String>,
) -> PyResult<(Vec<u8>, String)> {
    haliotis_builder::HOST_LIBRARY.get_or_init(|| this_library);
    let function = function.map(|name| Function { name, setup });
    built(arguments, function).map_err(crate::refusal)
}

/// The bundle of a runner, if the file is one.
#[pyfunction]
pub fn bundle_in(file: &[u8]) -> Option<&[u8]> {
    attach::bundle_in(file)
}

fn built(arguments: Vec<OsString>, function: Option<Function>) -> Result<(Vec<u8>, String)> {
    let mut command = Settings::augment_args(Command::new("build").no_binary_name(true));
    command.build();
    let arguments = project::respelled(arguments, &command)?;
    let settings = Settings::from_matches(&command.try_get_matches_from(arguments)?)?;
    let project = Project {
        function,
        ..Project::resolve(settings)?
    };
    ensure!(
        project.settings.train.is_empty() && project.settings.train_options.is_none(),
        "only `cargo haliotis build` can train a program; load what it has built"
    );
    let context = haliotis_builder::build::context_for(&project, true, false)?;
    let built = Built::new(project, None, context, false)?;
    Ok((built.bundle, serde_json::to_string(&built.guest.interface)?))
}
