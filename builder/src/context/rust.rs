//! Finds a Rust toolchain that can build guests.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result};

use super::Cache;

pub const RUST_TARGET: &str = "wasm32-unknown-unknown";

pub struct RustToolchain {
    cargo: PathBuf,
    rustc: PathBuf,
    /// Where they run, which is where rustup and Cargo look for their settings.
    folder: PathBuf,
}

impl RustToolchain {
    /// The one that Cargo would use in the folder, or else the one that `make setup` installs where
    /// rustup cannot add the target.
    pub fn find(folder: &Path) -> Result<Self> {
        let named = |variable, name: &str| env::var_os(variable).unwrap_or(name.into()).into();
        let own = (named("CARGO", "cargo"), named("RUSTC", "rustc"));
        let installed = Cache::user_folder().map(|cache| cache.join("rust/bin"));
        let installed = installed.map(|bin| (bin.join("cargo"), bin.join("rustc")));
        let mut toolchains = [own]
            .into_iter()
            .chain(installed)
            .map(|(cargo, rustc)| Self {
                cargo,
                rustc,
                folder: folder.to_owned(),
            });
        toolchains.find(Self::has_target).with_context(|| {
            format!("Rust lacks the target {RUST_TARGET}; install it with `rustup target add {RUST_TARGET}`")
        })
    }

    pub fn cargo(&self) -> Command {
        let mut cargo = Command::new(&self.cargo);
        cargo.current_dir(&self.folder).env("RUSTC", &self.rustc);
        cargo
    }

    pub fn version(&self) -> String {
        self.ask(&["--version"]).unwrap_or_default()
    }

    fn has_target(&self) -> bool {
        let libraries = self.ask(&["--print", "target-libdir", "--target", RUST_TARGET]);
        libraries.is_some_and(|folder| Path::new(&folder).is_dir())
    }

    fn ask(&self, question: &[&str]) -> Option<String> {
        let mut rustc = Command::new(&self.rustc);
        let answer = rustc
            .args(question)
            .current_dir(&self.folder)
            .output()
            .ok()?;
        Some(String::from_utf8_lossy(&answer.stdout).trim().to_owned())
    }
}
