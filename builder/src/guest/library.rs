//! Stores a library's sources with an index of their names, and chooses those that a program needs.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use haliotis_prep::{self as prep, HARNESS};
use walkdir::WalkDir;

use super::diagnostics::errors_in;
use super::libc::Libc;
use super::preprocess::{common_flags_as_text, preprocess};
use super::tracked::Tracker;
use super::{Candidate, Role, included_by_others};
use crate::context::Context;
use crate::project::library::{FILES, FORMAT, HEADERS, INDEX, Index, Library, Member};
use crate::project::{Project, Unit};

/// So many preprocessed sources are in memory at once.
const UNITS_AT_ONCE: usize = 64;

/// What became of a library's sources.
pub struct Stored {
    pub folder: PathBuf,
    pub sources: usize,
    pub names: usize,
    /// The sources that do not compile, each with its first error.
    pub left_out: Vec<(PathBuf, String)>,
    /// The sources that define a name of the C library, each with the first.
    pub replacing: Vec<(PathBuf, String)>,
}

/// A source, the files that it read, and its names or else its first error.
struct Indexed<'a> {
    unit: &'a Unit,
    read: Vec<PathBuf>,
    exports: prep::Exports,
}

/// Replaces any library of this name. `headers` are the files and folders that programs can include.
pub fn store(
    name: &str,
    project: &Project,
    headers: &[PathBuf],
    context: &Context,
) -> Result<Stored> {
    ensure!(
        project.rust.is_none(),
        "a library must be written in C; specify its sources"
    );
    let folder = Library::folder_of(name)?;
    ensure!(
        !folder.exists() || folder.join(INDEX).exists(),
        "{} is in the way, and is not a library; move it",
        folder.display()
    );
    let root = folder.with_file_name("");
    let created = fs::create_dir_all(&root).and_then(|()| tempfile::tempdir_in(&root));
    let scratch = created
        .with_context(|| format!("cannot write to {}; set HALIOTIS_LIBRARIES", root.display()))?;
    let new = scratch.path().join("new");
    fs::create_dir_all(new.join(HEADERS))?;
    headers
        .iter()
        .try_for_each(|path| copy_headers(path, &new.join(HEADERS)))?;

    let (mut members, mut left_out, mut files) = (Vec::new(), Vec::new(), BTreeSet::new());
    let indexed = index(project, context)?;
    let fragments = included_by_others(indexed.iter().map(|it| (it.unit, &it.read[..])));
    for (
        index,
        Indexed {
            unit,
            read,
            exports,
        },
    ) in indexed.into_iter().enumerate()
    {
        let is_program = exports
            .defined
            .iter()
            .any(|name| name == "main" || name == HARNESS);
        if fragments.contains(&index) || is_program {
            continue;
        } else if let Some(error) = exports.error {
            left_out.push((unit.source.clone(), error));
            continue;
        }
        files.extend(read.iter().map(|path| unit.directory.join(path)));
        let flags = unit.preprocessor_flags.chunks(2);
        members.push(Member {
            source: unit.source.clone(),
            directory: unit.directory.clone(),
            preprocessor_flags: flags
                .map(|pair| (pair[0].display().to_string(), (&pair[1]).into()))
                .collect(),
            language_flags: unit.language_flags.clone(),
            defined: exports.defined,
            needed: exports.needed,
        });
    }
    let (sources, names) = (
        members.len(),
        members.iter().map(|it| it.defined.len()).sum(),
    );
    let standard: HashSet<_> = haliotis_libc::symbols().map(|(name, _)| name).collect();
    let replacing = members.iter().filter_map(|member| {
        let name = member
            .defined
            .iter()
            .find(|name| standard.contains(name.as_str()))?;
        Some((member.source.clone(), name.clone()))
    });
    let replacing = replacing.collect();
    let reason = left_out
        .first()
        .map(|(source, error)| format!("{}: {error}", source.display()));
    ensure!(
        names > 0,
        "the sources define nothing for a library: {}",
        reason
            .as_deref()
            .unwrap_or("those with a `main` are left out")
    );
    // The C library's headers are in the cache.
    let cache = std::path::absolute(context.cache.root())?;
    for file in files.iter().filter(|file| !file.starts_with(&cache)) {
        copy(file, &below(&new.join(FILES), file)?)?;
    }
    for member in &members {
        fs::create_dir_all(below(&new.join(FILES), &member.directory)?)?;
    }
    let index = serde_json::to_vec(&Index {
        format: FORMAT,
        members,
    });
    fs::write(
        new.join(INDEX),
        index.context("a library's paths must be UTF-8")?,
    )?;
    if folder.exists() {
        fs::rename(&folder, scratch.path().join("old"))?;
    }
    fs::rename(new, &folder)?;
    Ok(Stored {
        folder,
        sources,
        names,
        left_out,
        replacing,
    })
}

/// The members that define a name which the program mentions, and those that they need in turn.
pub(super) fn needed_members(libraries: &[Library], program: &[Candidate]) -> Vec<Unit> {
    let members = libraries
        .iter()
        .flat_map(|library| library.members.iter().map(move |member| (library, member)));
    let members: Vec<_> = members.collect();
    let mut providers = HashMap::new();
    for (index, (_, member)) in members.iter().enumerate().rev() {
        providers.extend(member.defined.iter().map(|name| (name.as_bytes(), index)));
    }
    let texts = program
        .iter()
        .flat_map(|candidate| &candidate.preprocessed)
        .filter(|_| !providers.is_empty());
    let mentioned: HashSet<_> = texts
        .flat_map(|product| prep::may_use(&product.bytes))
        .collect();
    let (mut wanted, mut needed) = (Vec::from_iter(mentioned), BTreeSet::new());
    while let Some(name) = wanted.pop() {
        if let Some(&index) = providers.get(name).filter(|&&index| needed.insert(index)) {
            wanted.extend(members[index].1.needed.iter().map(String::as_bytes));
        }
    }
    let unit = |index: usize| members[index].0.unit(members[index].1);
    needed.into_iter().map(unit).collect()
}

fn index<'a>(project: &'a Project, context: &Context) -> Result<Vec<Indexed<'a>>> {
    let (libc, tracker) = (
        Libc::build(Default::default(), context)?,
        Tracker::new(context)?,
    );
    let bar = context.progress.bar("indexing", project.units.len());
    let mut indexed = Vec::new();
    for units in project.units.chunks(UNITS_AT_ONCE) {
        let products = context.parallel("preprocessing", units, |unit| {
            preprocess(unit, &libc, &tracker)
        })?;
        let text = |(unit, product): (&Unit, &super::Preprocessed)| {
            let text = product.as_ref().map_or(&[][..], |product| &product.bytes);
            super::annotate::for_prep(unit, text, Role::Found)
        };
        let texts: Vec<_> = units.iter().zip(&products).map(text).collect();
        let (libclang, flags) = (&context.toolchain()?.libclang, common_flags_as_text(&libc));
        let all = prep::exports(&texts, libclang, &flags, &|| bar.inc(1))?;
        for ((unit, product), mut exports) in units.iter().zip(products).zip(all) {
            let read = product
                .map(|product| product.read)
                .unwrap_or_else(|rejection| {
                    exports.error = Some(errors_in(&rejection.0).remove(0).obstacle.message);
                    Vec::new()
                });
            indexed.push(Indexed {
                unit,
                read,
                exports,
            });
        }
    }
    Ok(indexed)
}

/// Copies a header, or a folder's headers, as `cp -r` would.
fn copy_headers(path: &Path, folder: &Path) -> Result<()> {
    let has_name = !path.as_os_str().as_encoded_bytes().ends_with(b"/.");
    let place = folder.join(path.file_name().filter(|_| has_name).unwrap_or_default());
    let mut count = 0;
    for entry in WalkDir::new(path).follow_links(true) {
        let entry = entry.with_context(|| format!("cannot read `--headers {}`", path.display()))?;
        let is_header = entry.depth() == 0 || entry.path().extension().is_some_and(|it| it == "h");
        if is_header && entry.file_type().is_file() {
            let below = entry.path().strip_prefix(path)?;
            copy(
                entry.path(),
                &place
                    .components()
                    .chain(below.components())
                    .collect::<PathBuf>(),
            )?;
            count += 1;
        }
    }
    ensure!(
        count > 0,
        "there is no .h file in {}; check `--headers`",
        path.display()
    );
    Ok(())
}

/// An absolute path, with a folder in place of the root. Its `..` stay, since includes follow them.
fn below(folder: &Path, path: &Path) -> Result<PathBuf> {
    let descend = |depth: usize, part| match part {
        Component::ParentDir => depth.checked_sub(1),
        Component::Normal(_) => Some(depth + 1),
        _ => Some(depth),
    };
    let depth = path.components().try_fold(0, descend);
    depth.with_context(|| format!("{} leads above the root; shorten it", path.display()))?;
    Ok(folder.join(path.strip_prefix("/")?))
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    let copied =
        fs::create_dir_all(to.with_file_name("")).and_then(|()| fs::write(to, fs::read(from)?));
    copied.with_context(|| format!("cannot copy {} into the library", from.display()))
}
