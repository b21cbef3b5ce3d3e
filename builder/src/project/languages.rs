//! Recognises sources in the languages that Haliotis does not build, and says so.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::some_of;

const EXTENSIONS: &[(&str, &str)] = &[
    ("C++", "cc cp cpp cxx c++ cppm ii C CC CPP CXX"),
    (
        "Fortran",
        "f for ftn fpp f77 f90 f95 f03 f08 f18 F FOR FTN FPP F77 F90 F95 F03 F08 F18",
    ),
    ("CUDA", "cu"),
    ("assembly", "s S sx asm"),
];

pub fn is_c(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "c")
}

pub fn unsupported_language(path: &Path) -> Option<&'static str> {
    let extension = path.extension()?;
    let lists = |extensions: &str| extensions.split(' ').any(|listed| extension == listed);
    let row = EXTENSIONS.iter().find(|(_, extensions)| lists(extensions));
    row.map(|(language, _)| *language)
}

/// Fails if a file that the user specified is a source in another language.
pub fn refuse_named<'a>(paths: impl Iterator<Item = &'a PathBuf>) -> Result<()> {
    let named = paths.filter(|path| !path.is_dir() && unsupported_language(path).is_some());
    match describe(&named.cloned().collect()) {
        Some(text) => bail!("{text}; specify only the program's C files"),
        None => Ok(()),
    }
}

/// Says that the files are not supported, in one short line. `None` if there are none.
pub fn describe(files: &BTreeSet<PathBuf>) -> Option<String> {
    let languages = files
        .iter()
        .map(|path| unsupported_language(path).unwrap_or("other languages"));
    let languages = Vec::from_iter(languages.collect::<BTreeSet<_>>()).join(" or ");
    let names = some_of(files.iter().map(|path| path.display()), 3);
    let verb = if files.len() == 1 { "is" } else { "are" };
    (!files.is_empty())
        .then(|| format!("{names} {verb} not supported: Haliotis builds C, not {languages}"))
}
