//! A library that `cargo haliotis library` has stored, and that `-l` finds.
//!
//! It is kept as source, so that a program and the parts that it needs are repaired together, and so
//! that it outlives versions of clang and of Haliotis. Its folder holds the index, the public headers,
//! and every file that its sources read, under its original absolute path.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use anyhow::{Context as _, Result, ensure};
use serde::{Deserialize, Serialize};

use super::Unit;
use super::flags::is_macro;

pub const INDEX: &str = "library.json";
pub const HEADERS: &str = "include";
pub const FILES: &str = "files";
pub const FORMAT: u32 = 1;

/// The libraries that glibc splits off, and that the guest's libc holds.
pub(super) const PARTS_OF_LIBC: &[&str] = &[
    "c", "m", "pthread", "dl", "rt", "util", "crypt", "resolv", "gcc",
];

#[derive(Clone)]
pub struct Library {
    pub folder: PathBuf,
    pub members: Vec<Member>,
}

#[derive(Serialize, Deserialize)]
pub struct Index {
    pub format: u32,
    pub members: Vec<Member>,
}

/// One source of a library, with its original paths.
#[derive(Clone, Serialize, Deserialize)]
pub struct Member {
    pub source: PathBuf,
    pub directory: PathBuf,
    /// Each flag with its value.
    pub preprocessor_flags: Vec<(String, PathBuf)>,
    pub language_flags: Vec<String>,
    pub defined: Vec<String>,
    pub needed: Vec<String>,
}

impl Library {
    /// Where the library of this name is, or would be.
    pub fn folder_of(name: &str) -> Result<PathBuf> {
        let is_plain = |letter: char| letter.is_alphanumeric() || "_-+.".contains(letter);
        ensure!(
            name.starts_with(char::is_alphanumeric) && name.chars().all(is_plain),
            "{name:?} cannot be a library's name; write what follows -l, such as gsl"
        );
        ensure!(
            !PARTS_OF_LIBC.contains(&name),
            "-l{name} is part of the C library; choose another name"
        );
        let variable = |name| {
            env::var_os(name)
                .filter(|it| !it.is_empty())
                .map(PathBuf::from)
        };
        let data =
            variable("XDG_DATA_HOME").or_else(|| Some(env::home_dir()?.join(".local/share")));
        let root =
            variable("HALIOTIS_LIBRARIES").or_else(|| Some(data?.join("haliotis/libraries")));
        let root = root.context("there is no home folder for libraries; set HALIOTIS_LIBRARIES")?;
        Ok(std::path::absolute(root.join(name))?)
    }

    pub(super) fn find(name: &str) -> Result<Option<Self>> {
        let Ok(folder) = Self::folder_of(name) else {
            return Ok(None);
        };
        let path = folder.join(INDEX);
        let damaged = || {
            format!(
                "cannot read {}; store the library {name} again",
                path.display()
            )
        };
        let text = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            text => text.with_context(damaged)?,
        };
        let Index { format, members } = serde_json::from_slice(&text).with_context(damaged)?;
        ensure!(
            format <= FORMAT,
            "the library {name} is from a newer Haliotis; store it again"
        );
        Ok(Some(Self { folder, members }))
    }

    /// The compilation of a member's stored copy.
    pub fn unit(&self, member: &Member) -> Unit {
        let stored = |path: &Path| match path.strip_prefix("/") {
            Ok(below_root) => self.folder.join(FILES).join(below_root),
            Err(_) => path.to_owned(),
        };
        let flags = member.preprocessor_flags.iter().flat_map(|(flag, value)| {
            let value = if is_macro(flag) {
                value.clone()
            } else {
                stored(value)
            };
            [flag.into(), value.into()]
        });
        Unit {
            source: stored(&member.source),
            directory: stored(&member.directory),
            preprocessor_flags: flags.collect(),
            language_flags: member.language_flags.clone(),
            openmp: false,
            extras: Default::default(),
            found: true,
        }
    }
}
