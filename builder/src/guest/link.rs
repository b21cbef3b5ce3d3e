//! Links the guest, and turns the linker's complaints into findings of the port report.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use haliotis_bundle::sparse;
use haliotis_prep::{Obstacle, ObstacleKind, Report, Severity};

use super::instrumentation;
use super::libc::Libc;
use crate::context::{Context, Key};

const MODULE: &str = "guest.wasm";
const PACKED_MODULE: &str = "guest.wasm.packed";
const MESSAGES: &str = "messages.txt";

/// Links packed objects. The result is the module, or `None` if the report now holds an error.
pub fn link(
    objects: &[PathBuf],
    libc: &Libc,
    report: &mut Report,
    context: &Context,
) -> Result<Option<Vec<u8>>> {
    let linker = &context.toolchain()?.wasm_ld;
    let inputs = objects.iter().chain([&libc.archive]);
    // The paths lie in the cache, so they stand for the contents.
    let key = inputs.fold(Key::new("link").with(&linker.identity), |key, path| {
        key.with_path(path)
    });
    let extra_flags = instrumentation::link_flags(libc.extras);
    let key = key.with_all(&extra_flags);
    let folder = context.step(&key, "linking", |folder| {
        let scratch = tempfile::tempdir()?;
        let module = scratch.path().join(MODULE);
        let mut command = linker.command();
        command
            .args(libc.sysroot.link_flags())
            .args(&extra_flags)
            .args(["--error-limit=0", "--no-demangle"]);
        for (index, object) in objects.iter().enumerate() {
            let path = scratch.path().join(format!("{index}.o"));
            fs::write(&path, read_packed(object)?)?;
            command.arg(path);
        }
        let output = context.capture(command.arg(&libc.archive).arg("-o").arg(&module))?;
        let messages = String::from_utf8_lossy(&output.stderr);
        let is_explained = [UNDEFINED, DUPLICATE]
            .iter()
            .any(|phrase| messages.contains(phrase));
        if !output.status.success() && !is_explained {
            bail!(
                "the linker failed; run `cargo haliotis doctor`\n{}",
                messages.trim_end()
            );
        }
        if output.status.success() {
            fs::write(folder.join(PACKED_MODULE), sparse::pack(&fs::read(module)?))?;
        }
        Ok(fs::write(folder.join(MESSAGES), messages.as_bytes())?)
    })?;
    explain(&fs::read_to_string(folder.join(MESSAGES))?, report);
    if report.has_errors() {
        return Ok(None);
    }
    read_packed(&folder.join(PACKED_MODULE)).map(Some)
}

fn read_packed(path: &Path) -> Result<Vec<u8>> {
    sparse::unpack(&fs::read(path)?)
        .with_context(|| format!("{} is damaged; remove its folder", path.display()))
}

const UNDEFINED: &str = "undefined symbol: ";
const DUPLICATE: &str = "duplicate symbol: ";
const MISMATCH: &str = "function signature mismatch: ";

/// Prep foresees nearly all of these, with their lines. What it missed is still put in words.
fn explain(messages: &str, report: &mut Report) {
    let named_after = |phrase: &str| {
        let rests = messages
            .lines()
            .filter_map(|line| Some(line.rsplit_once(phrase)?.1));
        let mut names: Vec<String> = rests.map(|name| name.trim().to_owned()).collect();
        names.sort();
        names.dedup();
        names
    };
    report.resolve_undefined(&named_after(UNDEFINED));
    let complaints = [
        (
            UNDEFINED,
            Severity::Error,
            ObstacleKind::UndefinedSymbol,
            "is used, but neither the program nor the C library defines it",
            "add the source that defines it",
        ),
        (
            DUPLICATE,
            Severity::Error,
            ObstacleKind::DuplicateSymbol,
            "is defined more than once",
            "make one definition static, rename it with -D, or leave a source out with --exclude",
        ),
        (
            MISMATCH,
            Severity::Warning,
            ObstacleKind::CompileError,
            "is called with other types than it is defined with, and such a call will trap",
            "declare it with its true prototype",
        ),
    ];
    for (phrase, severity, kind, problem, hint) in complaints {
        for name in named_after(phrase) {
            let is_same = |known: &Obstacle| {
                known.kind == kind
                    && known.severity == severity
                    && known.symbol.as_ref() == Some(&name)
            };
            if !report.obstacles.iter().any(is_same) {
                report.obstacles.push(Obstacle {
                    severity,
                    kind,
                    message: format!("`{name}` {problem}"),
                    symbol: Some(name),
                    site: None,
                    hint: hint.to_owned(),
                    related: Vec::new(),
                });
            }
        }
    }
}
