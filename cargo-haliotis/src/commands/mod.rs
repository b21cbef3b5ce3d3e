//! Carries out the commands of `cargo haliotis`. The short ones are here.

mod build;
mod doctor;
mod new;
mod retarget;
mod train;

use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use haliotis_prep::Detail;

pub use build::Built;

use crate::cli::{BuildOptions, Command, Format, RunOptions};
use crate::verify::Leniency;
use haliotis_batch::{self as batch, RUNNER_FAILED};
use haliotis_builder::guest::Guest;

pub fn carry_out(command: Command) -> ExitCode {
    let done = |result: Result<()>| result.map(|()| ExitCode::SUCCESS);
    let (result, failure) = match command {
        Command::Build(options) => (done(build::build(options)), 1),
        Command::Run(options) => (run(options), RUNNER_FAILED),
        Command::Check { build, format } => (check(build, format), 1),
        Command::Verify { run, leniency } => (verify(run, &leniency), RUNNER_FAILED),
        Command::Exec { bundle, runner } => (exec(&bundle, runner), RUNNER_FAILED),
        Command::Retarget {
            bundles,
            arch,
            quiet,
        } => (done(retarget::retarget(bundles, &arch, quiet)), 1),
        Command::New { name, rust } => (done(new::new(&name, rust)), 1),
        Command::Doctor => (doctor::doctor(), 1),
        Command::Licenses => (Ok(licenses()), 1),
    };
    result.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(failure)
    })
}

/// Prints the notices that must go with every runner.
pub fn licenses() -> ExitCode {
    print(&format!(
        "This executable holds Haliotis, which is under the MIT licence below or, at your choice, \
         the\nApache licence 2.0. A program built with it holds parts of musl and of LLVM's \
         compiler-rt,\nwhose notices follow.\n\n{}\n{}",
        embedded!("LICENSE-MIT"),
        haliotis_libc::NOTICES
    ));
    ExitCode::SUCCESS
}

fn run(options: RunOptions) -> Result<ExitCode> {
    // The runner's help needs no build.
    if (options.runner == ["--help"] || options.runner == ["-h"])
        && let Err(status) = batch::Plan::parse(options.runner.clone())
    {
        return Ok(status);
    }
    let built = Built::new(options.build)?;
    if built.project.settings.output.is_some() {
        built.write_runner()?;
    }
    Ok(batch::main(&built.bundle, options.runner))
}

fn verify(options: RunOptions, leniency: &Leniency) -> Result<ExitCode> {
    match batch::Plan::parse(options.runner) {
        Ok(plan) => crate::verify::verify(&Built::new(options.build)?, &plan, leniency),
        Err(status) => Ok(status),
    }
}

fn exec(path: &Path, arguments: Vec<OsString>) -> Result<ExitCode> {
    let bundle = fs::read(path).map_err(|error| {
        let path = path.display();
        anyhow!(
            "cannot read {path}: {error}; make a bundle with `cargo haliotis build --emit bundle`"
        )
    })?;
    Ok(batch::main(&bundle, arguments))
}

fn check(options: BuildOptions, format: Format) -> Result<ExitCode> {
    let (project, context) = build::open(options)?;
    let mut guest = Guest::build(&project, &context)?;
    build::emit_guest(&project, &guest)?;
    if let (Some(_), Some(module)) = (&project.rust, &guest.module) {
        haliotis_lower::lower(module, Default::default())?;
    } else {
        guest.try_lowering();
    }
    print(&match format {
        Format::Text if project.rust.is_some() => format!("{} can be built\n", project.name),
        Format::Text => guest.render(Detail::Full, console::colors_enabled()),
        Format::Json => serde_json::to_string_pretty(&guest.report)? + "\n",
    });
    Ok(if guest.module.is_some() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

/// Writes to stdout, and is quiet about a reader such as `head` that has left.
fn print(text: &str) {
    let _ = std::io::stdout().write_all(text.as_bytes());
}
