//! `cargo haliotis build`, and what every command that builds starts with.

use std::time::Instant;

use anyhow::Result;
use haliotis_builder::build::{Built, context_for};
use haliotis_builder::context::Context;
use haliotis_builder::project::Project;

use super::train;
use crate::cli::BuildOptions;

pub fn build(options: BuildOptions) -> Result<()> {
    let started = Instant::now();
    let built = built(options)?;
    let output = &built.project.output;
    built.write_runner()?;
    let (devices, seconds) = (&built.devices, started.elapsed().as_secs_f32());
    built.context.progress.status(&format!(
        "built {} for {devices} in {seconds:.1} s",
        output.display()
    ));
    Ok(())
}

/// Builds the bundle, and writes no runner.
pub fn built(options: BuildOptions) -> Result<Built> {
    let (project, context) = open(options)?;
    let training = train::training(&project.settings)?;
    Built::new(project, training, context, false)
}

pub fn open(options: BuildOptions) -> Result<(Project, Context)> {
    let project = Project::resolve(options.settings)?;
    let context = context_for(&project, options.quiet, options.verbose)?;
    Ok((project, context))
}
