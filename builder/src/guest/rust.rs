//! Has Cargo build a Rust package as the guest, or natively for `verify`.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context as _, Result, bail, ensure};
use regex::Regex;
use serde::Deserialize;
use walkdir::WalkDir;

use crate::context::{Context, RUST_TARGET, RustToolchain};
use crate::project::{RustPackage, Settings};

/// The package's release profile, with what lowering needs: lines and names for backtraces, the
/// standard library's functions still whole, and a guest crate whose loops keep off the stack, and
/// which backtraces leave out.
const PROFILE: &[&str] = &[
    "inherits='release'",
    "debug='line-tables-only'",
    "strip=false",
    "lto=false",
    "package.haliotis-guest.debug=false",
    "package.haliotis-guest.opt-level=3",
    "package.haliotis-guest.overflow-checks=false",
    "package.haliotis-guest.debug-assertions=false",
];

/// The stack comes first and ends at `HAL_STACK_TOP`, where the read-only data starts.
const LINK: &[&str] = &[
    "--stack-first",
    "-zstack-size=1073741824",
    "--export=__heap_base",
];

#[derive(Deserialize)]
struct Message {
    executable: Option<PathBuf>,
}

pub fn module(package: &RustPackage, settings: &Settings, context: &Context) -> Result<Vec<u8>> {
    let mut cargo = command(package, settings)?;
    cargo.args(["--target", RUST_TARGET, "--"]);
    cargo.args(LINK.iter().map(|flag| format!("-Clink-arg={flag}")));
    let module = fs::read(executable(cargo, context)?)?;
    ensure!(
        memchr::memmem::find(&module, b"replaces:memory.copy").is_some(),
        "the program never names haliotis_guest, so Rust has left it out; add `use haliotis_guest as _;`"
    );
    warn_of_empty_environment(package, context);
    Ok(module)
}

/// On this target `std::env` is always empty. It leaves no call behind that the guest crate could
/// take over, so only the source shows it.
fn warn_of_empty_environment(package: &RustPackage, context: &Context) {
    let pattern = Regex::new(r"\benv::(args|var)(_os)?\b").expect("the pattern is well formed");
    let entries = WalkDir::new(package.folder.join("src")).sort_by_file_name();
    for entry in entries.into_iter().flatten() {
        let path = entry.path();
        if path.extension().is_none_or(|extension| extension != "rs") {
            continue;
        }
        for (number, line) in (1..).zip(fs::read_to_string(path).unwrap_or_default().lines()) {
            let code = line.split("//").next().unwrap_or(line);
            if let Some(found) = pattern.captures(code) {
                let (file, name, instead) = (path.display(), &found[0], &found[1]);
                let warning = format!(
                    "warning: {file}:{number}: `{name}` finds nothing in a job; call haliotis_guest::{instead}\n"
                );
                context.progress.print(warning.as_bytes());
            }
        }
    }
}

pub fn native(package: &RustPackage, settings: &Settings, context: &Context) -> Result<PathBuf> {
    executable(command(package, settings)?, context)
}

fn command(package: &RustPackage, settings: &Settings) -> Result<Command> {
    let mut cargo = RustToolchain::find(&package.folder)?.cargo();
    cargo.args(["rustc", "--profile", "haliotis", "--bin", &package.binary]);
    cargo.arg("--message-format=json-render-diagnostics");
    let level = settings.opt_level.as_ref().map(|level| match &**level {
        "g" => "opt-level=1".to_owned(),
        "s" | "z" => format!("opt-level='{level}'"),
        _ => format!("opt-level={}", level.parse::<u8>().unwrap_or(3).min(3)),
    });
    for setting in PROFILE.iter().copied().chain(level.as_deref()) {
        cargo.arg(format!("--config=profile.haliotis.{setting}"));
    }
    cargo.args(
        settings
            .features
            .iter()
            .map(|name| format!("--features={name}")),
    );
    Ok(cargo)
}

/// Cargo shows its own progress and diagnostics.
fn executable(mut cargo: Command, context: &Context) -> Result<PathBuf> {
    if context.progress.is_quiet() {
        cargo.env("CARGO_TERM_QUIET", "true");
    }
    let output = context.capture(cargo.stderr(Stdio::inherit()))?;
    if !output.status.success() {
        bail!("Cargo cannot build the program; fix the errors above");
    }
    let lines = output.stdout.split(|&byte| byte == b'\n');
    let messages = lines.flat_map(serde_json::from_slice::<Message>);
    let mut executables = messages.filter_map(|message| message.executable);
    executables.next_back().context("Cargo made no program")
}
