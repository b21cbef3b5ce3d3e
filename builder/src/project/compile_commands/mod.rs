//! Takes the sources and their flags from a compilation database, as CMake, Meson and
//! `bear -- make` write it.

mod command;
mod compiler;
mod inheritance;

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow, ensure};

use super::flags::{Flags, IgnoredFlags};
use super::sources::{self, Excluded, Sources};
use super::{Settings, as_seen_from_here, existing, languages, some_of};
use command::{Compilation, CompileCommand};

const HINT: &str = "make one with `bear -- make` after `make clean`, or with CMake's \
                    -DCMAKE_EXPORT_COMPILE_COMMANDS=ON";

/// One unit for each different compilation of a C file. The settings' flags come after each
/// entry's own.
///
/// A specified folder that holds entries chooses them, and the rest are left out. Any other specified file
/// or folder is added to the entries.
pub fn sources(
    path: &Path,
    settings: &Settings,
    here: &Path,
    ignored: &mut IgnoredFlags,
    warnings: &mut Vec<String>,
) -> Result<Sources> {
    let path = if path.is_dir() {
        path.join("compile_commands.json")
    } else {
        path.to_owned()
    };
    let shown = path.display();
    let entries = read(&path)?;
    let excluded = Excluded::of(settings)?;
    let (mut folders, mut files, mut unlisted) = (Vec::new(), Vec::new(), Vec::new());
    for named in settings.named_sources() {
        let real = existing(named)?;
        if !entries.iter().any(|(listed, _)| listed.starts_with(&real)) {
            unlisted.push(named);
        } else if real.is_dir() {
            folders.push(real);
        } else {
            files.push(real);
        }
    }

    let (mut compilations, mut unsupported, mut missing) =
        (Vec::new(), BTreeSet::new(), BTreeSet::new());
    for (real, entry) in entries {
        let is_chosen = folders.is_empty()
            || files.contains(&real)
            || folders.iter().any(|folder| real.starts_with(folder));
        if !is_chosen || excluded.holds(&real) || entry.is_of_header() {
            continue;
        }
        let name = as_seen_from_here(&real);
        if !languages::is_c(&entry.file) {
            unsupported.insert(name);
        } else if real.is_file() {
            let compilation = Compilation::of(entry, real, ignored);
            let context = || format!("cannot use the command for {} in {shown}", name.display());
            compilations.push(compilation.with_context(context)?);
        } else {
            // The specified files may well do without it.
            ensure!(
                !files.is_empty(),
                "{shown} lists {}, which does not exist; {HINT}",
                real.display()
            );
            missing.insert(name.display().to_string());
        }
    }
    if !missing.is_empty() {
        warnings.push(format!(
            "{shown} lists sources that do not exist, and they are left out: {}",
            some_of(missing, 3)
        ));
    }
    let as_cpp = compilations.iter().filter(|one| one.is_cpp);
    let as_cpp: BTreeSet<_> = as_cpp.map(|one| one.source.display().to_string()).collect();
    if !as_cpp.is_empty() {
        warnings.push(format!(
            "{shown} compiles {} as C++, which is not supported; C's rules apply here",
            some_of(as_cpp, 3)
        ));
    }
    if settings.std.is_none() {
        compiler::add_default_dialects(&mut compilations, warnings);
    }
    let compilations = without_repeats(compilations);

    let added = Flags::of(settings, |path| here.join(path), ignored)?;
    let mut sources = Sources::default();
    if !unlisted.is_empty() {
        let inherited = inheritance::flags_of(&compilations, &added, warnings);
        sources = sources::listed(&unlisted, &inherited.followed_by(&added), &excluded, here)?;
    }
    let units = compilations.into_iter().map(|one| {
        let found = !files.contains(&one.real_path);
        one.flags
            .followed_by(&added)
            .unit(one.source, one.directory, found)
    });
    sources.units.splice(..0, units);
    sources.unsupported.extend(unsupported);
    Ok(sources)
}

/// The entries, each after the real path of its source.
fn read(path: &Path) -> Result<Vec<(PathBuf, CompileCommand)>> {
    let shown = path.display();
    let bytes = fs::read(path).map_err(|error| anyhow!("cannot read {shown}: {error}; {HINT}"))?;
    let entries: Vec<CompileCommand> =
        serde_json::from_slice(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes))
            .map_err(|error| anyhow!("{shown} is not a compilation database: {error}; {HINT}"))?;
    ensure!(!entries.is_empty(), "{shown} lists no compilation; {HINT}");
    let beside = std::path::absolute(path)?.with_file_name("");
    let placed = entries.into_iter().map(|mut entry| {
        entry.directory = beside.join(&entry.directory);
        let path = entry.directory.join(&entry.file);
        (fs::canonicalize(&path).unwrap_or(path), entry)
    });
    Ok(placed.collect())
}

/// Of the compilations that make the same code, keeps the one for a static library.
fn without_repeats(compilations: Vec<Compilation>) -> Vec<Compilation> {
    let mut kept: Vec<Compilation> = Vec::new();
    let mut by_source: HashMap<PathBuf, Vec<usize>> = HashMap::new();
    for compilation in compilations {
        let earlier = by_source.entry(compilation.real_path.clone()).or_default();
        match earlier
            .iter()
            .find(|&&index| kept[index].repeats(&compilation))
        {
            Some(&index) if compilation.linkage < kept[index].linkage => kept[index] = compilation,
            Some(_) => {}
            None => {
                earlier.push(kept.len());
                kept.push(compilation);
            }
        }
    }
    kept
}
