//! `cargo haliotis fuzz`

use std::fs;
use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use clap::Parser;
use haliotis_builder::build::Built;
use haliotis_builder::project::{Extras, GpuEngine, Target};
use haliotis_fuzz::Options;

use super::build;
use crate::cli::{BuildOptions, RunOptions};

/// What the name of the second bundle has before `.bundle`.
const TRACER: &str = "tracer";

/// Returns whether it found a failure.
pub fn fuzz(RunOptions { build, runner }: RunOptions) -> Result<bool> {
    let options = Options::parse_from(runner);
    let [target, tracer] = match &build.settings.sources[..] {
        [path] if path.extension().is_some_and(|it| it == "bundle") => stored(path)?,
        _ => built(build)?,
    };
    haliotis_fuzz::run(&target, &tracer, &options)
}

fn built(mut options: BuildOptions) -> Result<[Vec<u8>; 2]> {
    // Mutants take different paths, which suits the interpreter.
    if options.settings.engine.is_empty() {
        options.settings.engine.push(GpuEngine::Interpreter);
    }
    let (mut project, context) = build::open(options)?;
    ensure!(project.rust.is_none(), "only C programs can be fuzzed");
    let mut tracer = project.clone();
    project.extras = Extras::for_fuzzing(project.extras.checks_leaks);
    let target = Built::new(project, None, context, false)?;

    tracer.extras = Extras::for_tracing();
    tracer.output = tracer.output.with_added_extension(TRACER);
    (tracer.settings.target, tracer.settings.arch) = (vec![Target::Cpu], Vec::new());
    tracer.settings.engine.clear();
    tracer.hides_warnings = true;
    Ok([
        target.bundle,
        Built::new(tracer, None, target.context, false)?.bundle,
    ])
}

fn stored(path: &Path) -> Result<[Vec<u8>; 2]> {
    let read = |path: &Path| {
        fs::read(path).with_context(|| {
            format!(
                "cannot read {}; `cargo haliotis fuzz --emit bundle` makes both bundles",
                path.display()
            )
        })
    };
    Ok([
        read(path)?,
        read(&path.with_extension(format!("{TRACER}.bundle")))?,
    ])
}
