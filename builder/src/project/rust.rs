//! Tells whether a build is of a Rust package, and of which of its programs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context as _, Result, bail, ensure};
use serde::Deserialize;

use super::Settings;
use crate::context::RustToolchain;

const GUEST_CRATE: &str = "haliotis-guest";

#[derive(Clone)]
pub struct RustPackage {
    /// It is absolute.
    pub folder: PathBuf,
    pub binary: String,
}

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    manifest_path: PathBuf,
    default_run: Option<String>,
    targets: Vec<Target>,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
}

/// Whether a manifest's `[dependencies]` make its package a guest.
pub(super) fn is_guest(dependencies: &toml::Table) -> bool {
    let names = |(key, value): (&String, &toml::Value)| {
        value
            .get("package")
            .and_then(toml::Value::as_str)
            .unwrap_or(key)
            == GUEST_CRATE
    };
    dependencies.iter().any(names)
}

/// What to tell someone who builds a Rust program that is no guest.
pub(super) fn hint_for(folder: &Path) -> Option<String> {
    folder.join("src/main.rs").is_file().then(|| {
        format!("to build the Rust program, add the dependency {GUEST_CRATE}; `cargo haliotis new --rust NAME` makes a project that holds it")
    })
}

impl RustPackage {
    pub(super) fn at(folder: &Path, settings: &Settings) -> Result<Self> {
        let has_flags = settings.has_preprocessor_flags();
        let has_dialect = settings.std.is_some() || !settings.dialect.is_empty();
        ensure!(
            !has_flags && !has_dialect && settings.main.is_none() && settings.exclude.is_empty(),
            "-I, -D, -U, -f, -std, -include, --main and --exclude are for C, and this package is a Rust guest; leave them out, or name C sources"
        );
        let folder = fs::canonicalize(Path::new(".").join(folder))?;
        let mut cargo = RustToolchain::find(&folder)?.cargo();
        cargo.args(["metadata", "--no-deps", "--format-version=1"]);
        let output = cargo.stderr(Stdio::inherit()).output();
        let output = output.context("cannot start cargo; install Rust")?;
        let metadata: Metadata = serde_json::from_slice(&output.stdout)
            .ok()
            .context("Cargo cannot read the package; fix the errors above")?;
        let mut packages = metadata.packages.into_iter();
        let package = packages.find(|package| package.manifest_path.parent() == Some(&folder));
        let package = package.context("Cargo does not list the package in its workspace")?;
        let binaries = package
            .targets
            .into_iter()
            .filter(|target| target.kind == ["bin"]);
        let binaries: Vec<_> = binaries.map(|target| target.name).collect();
        let binary = match (settings.bin.clone().or(package.default_run), &binaries[..]) {
            (_, []) => bail!("the package has no program; write a `main` in src/main.rs"),
            (Some(named), _) if binaries.contains(&named) => named,
            (None, [only]) => only.clone(),
            _ => bail!(
                "the package's programs are {}; choose one with --bin",
                binaries.join(", ")
            ),
        };
        Ok(Self { folder, binary })
    }
}
