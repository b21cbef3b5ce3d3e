//! Writes a small project that builds.

use std::fs;
use std::path::Path;

use anyhow::{Context as _, Result, ensure};

type Files = &'static [(&'static str, &'static str)];

const COMMON: Files = &[
    (".gitignore", embedded!("templates/new/gitignore.in")),
    ("numbers.txt", embedded!("templates/new/numbers.txt")),
];

const C: Files = &[
    ("Cargo.toml", embedded!("templates/new/Cargo.toml.in")),
    ("src/main.c", embedded!("templates/new/src/main.c")),
];

/// A Rust project gets a copy of the guest crate, so that it needs no network.
macro_rules! with_guest_crate {
    ($($own:expr,)* ; $($name:literal)*) => {
        &[$($own,)* $((concat!("haliotis-guest/src/", $name), embedded!(concat!("guest-src/", $name))),)*]
    };
}

const RUST: Files = with_guest_crate! {
    ("Cargo.toml", embedded!("templates/new-rust/Cargo.toml.in")),
    ("src/main.rs", embedded!("templates/new-rust/src/main.rs")),
    ("haliotis-guest/Cargo.toml", embedded!("guest-manifest")),
    ("haliotis-guest/LICENSE-MIT", embedded!("LICENSE-MIT")),;
    "lib.rs" "heap.rs" "native.rs" "job/mod.rs" "job/input.rs" "job/output.rs" "job/replacements.rs"
};

const RESERVED: &[&str] = &["build", "deps", "examples", "incremental", "haliotis-guest"];

/// Writes a project in C or Rust into a folder that is empty or absent.
pub fn create(folder: &Path, is_rust: bool) -> Result<()> {
    let shown = folder.display();
    let is_empty = fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none());
    ensure!(
        is_empty || !folder.exists(),
        "{shown} already exists; choose another name"
    );
    let absolute = std::path::absolute(folder).context("the name is empty; choose another")?;
    let name = absolute.file_name().unwrap_or_default().to_string_lossy();
    let name = name.replace(
        |letter: char| !letter.is_alphanumeric() && letter != '_',
        "-",
    );
    ensure!(
        !is_rust
            || (name.starts_with(|letter: char| letter.is_alphabetic() || letter == '_')
                && !RESERVED.contains(&&*name)),
        "Cargo does not let a program be called `{name}`; choose another name"
    );
    for (file, text) in COMMON.iter().chain(if is_rust { RUST } else { C }) {
        let path = folder.join(file);
        fs::create_dir_all(path.with_file_name(""))
            .and_then(|()| fs::write(&path, text.replace("@NAME@", &name)))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}
