//! Finds the sources among the files and folders that the user specified.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};

use super::flags::Flags;
use super::{Settings, Unit, existing, languages, rust};

/// What a build takes, and what it has to leave.
#[derive(Default)]
pub struct Sources {
    pub units: Vec<Unit>,
    /// The sources in other languages.
    pub unsupported: BTreeSet<PathBuf>,
}

/// The real paths that `--exclude` names.
pub struct Excluded(Vec<PathBuf>);

impl Excluded {
    pub fn of(settings: &Settings) -> Result<Self> {
        let paths = settings.exclude.iter().map(|path| existing(path));
        Ok(Self(paths.collect::<Result<_>>()?))
    }

    pub fn holds(&self, real_path: &Path) -> bool {
        self.0
            .iter()
            .any(|excluded| real_path.starts_with(excluded))
    }
}

/// A unit with `flags` for each C file that the paths name or hold.
pub fn listed(
    paths: &[&PathBuf],
    flags: &Flags,
    excluded: &Excluded,
    here: &Path,
) -> Result<Sources> {
    let (mut files, mut named) = (Vec::new(), HashSet::new());
    for &path in paths {
        let real = existing(path)?;
        if real.is_dir() {
            files.extend(sources_in(path)?);
        } else if languages::is_c(path) {
            files.push(path.clone());
            named.insert(real);
        } else if path.extension().is_none_or(|extension| extension != "h") {
            let hint = match path.extension().and_then(|extension| extension.to_str()) {
                Some("json") => "give a compilation database to -p",
                Some("o" | "a" | "so") => "specify the C files that it was built from",
                _ => "specify .c files or folders, and put the runner's inputs after `--`",
            };
            bail!("{} is not a C source; {hint}", path.display());
        }
    }
    let (mut sources, mut seen) = (Sources::default(), HashSet::new());
    for file in files {
        let real = existing(&file)?;
        if excluded.holds(&real) {
            continue;
        }
        if !languages::is_c(&file) {
            sources.unsupported.insert(file);
        } else if seen.insert(real.clone()) {
            sources
                .units
                .push(flags.unit(file, here.to_owned(), !named.contains(&real)));
        }
    }
    Ok(sources)
}

/// The sources in any language below a folder, sorted, without hidden folders and those of build
/// tools, such as our own `--emit source`.
fn sources_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let wanted = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_emitted = name.ends_with(".source") && entry.path().join("cpu/shared").is_dir();
        let is_built = is_emitted || name == "target" || name == "CMakeFiles";
        entry.depth() == 0 || !(name.starts_with('.') || is_built)
    };
    let mut sources = Vec::new();
    for entry in walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(wanted)
    {
        let entry = entry.map_err(|error| anyhow!("{error}; specify the sources one by one"))?;
        let path = entry.path();
        let is_source = languages::is_c(path) || languages::unsupported_language(path).is_some();
        if is_source && path.is_file() {
            sources.push(path.strip_prefix(".").unwrap_or(path).to_owned());
        }
    }
    ensure!(
        !sources.is_empty(),
        "there is no .c file in {}; {}",
        if folder == Path::new(".") {
            "the current folder".into()
        } else {
            folder.display().to_string()
        },
        rust::hint_for(folder).unwrap_or(
            "specify the program's sources, or start one with `cargo haliotis new NAME`".to_owned()
        )
    );
    Ok(sources)
}
