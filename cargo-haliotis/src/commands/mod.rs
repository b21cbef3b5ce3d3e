//! Carries out the commands of `cargo haliotis`. The short ones are here.

mod build;
mod doctor;
mod fuzz;
mod library;
mod retarget;
mod run;
mod train;
mod verify;

use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Result, anyhow};
use haliotis_batch::{self as batch, RUNNER_FAILED};
use haliotis_prep::Detail;

use crate::cli::{BuildOptions, Command, Format};

const SUCCESS: u8 = 0;
const FAILURE: u8 = 1;

/// Returns the exit status.
pub fn carry_out(command: Command) -> u8 {
    let done = |result: Result<()>| result.map(|()| SUCCESS);
    let (result, failure) = match command {
        Command::Build(options) => (done(build::build(options)), FAILURE),
        Command::Run(options) => (run::run(options), RUNNER_FAILED),
        Command::Check { build, format } => (check(build, format), FAILURE),
        Command::Verify { run, leniency } => (verify::verify(run, &leniency), RUNNER_FAILED),
        Command::Library {
            library,
            headers,
            build,
        } => (done(library::library(&library, &headers, build)), FAILURE),
        Command::Fuzz(options) => (
            fuzz::fuzz(options).map(|has_found| status(!has_found)),
            RUNNER_FAILED,
        ),
        Command::Exec { bundle, runner } => (exec(&bundle, runner), RUNNER_FAILED),
        Command::Retarget {
            bundles,
            arch,
            engine,
            quiet,
        } => (
            done(retarget::retarget(bundles, &arch, &engine, quiet)),
            FAILURE,
        ),
        Command::New { name, rust } => (done(new(&name, rust)), FAILURE),
        Command::Doctor => (doctor::doctor(), FAILURE),
        Command::Licenses => (Ok(licenses()), FAILURE),
    };
    result.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        failure
    })
}

/// Prints the notices that must go with every runner.
pub fn licenses() -> u8 {
    print(&format!(
        "This executable holds Haliotis, which is under the MIT licence below or, at your choice, \
         the\nApache licence 2.0. A program built with it holds parts of musl and of LLVM's \
         compiler-rt,\nwhose notices follow.\n\n{}\n{}",
        include_str!("../../LICENSE-MIT"),
        haliotis_libc::NOTICES
    ));
    SUCCESS
}

fn exec(path: &Path, arguments: Vec<OsString>) -> Result<u8> {
    let bundle = fs::read(path).map_err(|error| {
        let path = path.display();
        anyhow!(
            "cannot read {path}: {error}; make a bundle with `cargo haliotis build --emit bundle`"
        )
    })?;
    Ok(batch::main(&bundle, arguments))
}

fn check(options: BuildOptions, format: Format) -> Result<u8> {
    let (project, context) = build::open(options)?;
    let guest = haliotis_builder::build::check(&project, &context)?;
    print(&match format {
        Format::Text if project.rust.is_some() => format!("{} can be built\n", project.name),
        Format::Text => guest.render(Detail::Full, console::colors_enabled()),
        Format::Json => serde_json::to_string_pretty(&guest.report)? + "\n",
    });
    Ok(status(guest.module.is_some()))
}

fn new(folder: &Path, is_rust: bool) -> Result<()> {
    haliotis_builder::project::create(folder, is_rust)?;
    let shown = folder.display().to_string();
    let quoted = shlex::try_quote(&shown)?;
    eprintln!(
        "created {shown}; try it:\n  cd {quoted}\n  cargo haliotis run -- --lines numbers.txt"
    );
    Ok(())
}

fn status(succeeded: bool) -> u8 {
    if succeeded { SUCCESS } else { FAILURE }
}

/// Writes to stdout, and is quiet about a reader such as `head` that has left.
fn print(text: &str) {
    let _ = std::io::stdout().write_all(text.as_bytes());
}
