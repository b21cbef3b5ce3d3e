//! Writes the files that `--emit` asks for, beside the runner.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use haliotis_lower::{Options, Profile, Stage};

use crate::attach::write_atomically;
use crate::guest::{Annotated, Guest, HARNESS_DRIVER};
use crate::project::{Emit, Project};

/// Writes the annotated sources and the module.
pub(super) fn guest(project: &Project, guest: &Guest) -> Result<()> {
    if let Some(folder) = emitted(project, Emit::Annotated, "annotated") {
        let mut files: Vec<(PathBuf, PathBuf)> = Vec::new();
        for Annotated { unit, path } in &guest.sources {
            let source = unit
                .as_ref()
                .map_or(Path::new(HARNESS_DRIVER), |unit| &unit.source);
            let stem = source.file_stem().unwrap_or_default().display();
            let mut names = (1..).map(|count| match count {
                1 => PathBuf::from(format!("{stem}.i")),
                _ => PathBuf::from(format!("{stem}-{count}.i")),
            });
            let name = names.find(|name| files.iter().all(|(taken, _)| taken != name));
            files.extend(name.map(|name| (name, path.clone())));
        }
        replace_folder(&folder, &files)?;
    }
    if let (Some(path), Some(module)) = (emitted(project, Emit::Module, "wasm"), &guest.module) {
        write_atomically(&path, module, 0o666)?;
    }
    Ok(())
}

/// Writes the IR and the bytecode.
pub(super) fn listings(project: &Project, module: &[u8], profile: Profile) -> Result<()> {
    let options = Options {
        careful: project.settings.careful,
        profile,
        ..Options::default()
    };
    if let Some(path) = emitted(project, Emit::Ir, "ir") {
        let text = haliotis_lower::print_ir(module, options, Stage::Shared)?;
        write_atomically(&path, text.as_bytes(), 0o666)?;
    }
    if let Some(path) = emitted(project, Emit::Bytecode, "bytecode") {
        let text = haliotis_lower::print_bytecode(module, options)?;
        write_atomically(&path, text.as_bytes(), 0o666)?;
    }
    Ok(())
}

/// Writes the bundle, and a copy of the folder of generated `sources`.
pub(super) fn compiled(project: &Project, bundle: &[u8], sources: &Path) -> Result<()> {
    if let Some(path) = emitted(project, Emit::Bundle, "bundle") {
        write_atomically(&path, bundle, 0o666)?;
    }
    if let Some(path) = emitted(project, Emit::Source, "source") {
        let files = walkdir::WalkDir::new(sources)
            .into_iter()
            .flatten()
            .filter(|file| file.path().is_file());
        let files = files.map(|file| {
            Ok((
                file.path().strip_prefix(sources)?.to_owned(),
                file.into_path(),
            ))
        });
        replace_folder(&path, &files.collect::<Result<Vec<_>>>()?)?;
    }
    Ok(())
}

fn emitted(project: &Project, what: Emit, extension: &str) -> Option<PathBuf> {
    project
        .settings
        .emit
        .contains(&what)
        .then(|| project.output.with_added_extension(extension))
}

/// Fills a folder with copies of files, given as (name, original), and nothing from older builds.
fn replace_folder(folder: &Path, files: &[(PathBuf, PathBuf)]) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)
            .with_context(|| format!("cannot replace {}", folder.display()))?;
    }
    files.iter().try_for_each(|(name, original)| {
        write_atomically(&folder.join(name), &fs::read(original)?, 0o666)
    })
}
