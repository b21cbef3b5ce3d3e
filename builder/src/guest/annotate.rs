//! Runs prep over the whole program, and caches its report and its annotated sources.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use haliotis_prep::{self as prep, Origin, Prepared, UnitId};

use super::libc::{self, Libc};
use super::preprocess::{common_flags_as_text, preprocess_support};
use super::tracked::Tracker;
use super::{Role, Source};
use crate::context::{Context, Key};
use crate::project::Unit;

/// A unit of the program with its repairs.
pub struct Annotated {
    /// It has the flags that the repairs need. `None` for the driver of a libFuzzer harness.
    pub unit: Option<Unit>,
    pub path: PathBuf,
}

const PREPARED: &str = "prepared.json";

/// The units of the program, and all else that prep found.
pub fn annotate(
    sources: &[Source],
    libc: &Libc,
    tracker: &Tracker,
    context: &Context,
) -> Result<(Vec<Annotated>, Prepared)> {
    let describe = |source: &Source| format!("{} {:?}", source.product.key, source.role);
    let key = Key::new("prep")
        .with_this_tool()?
        .with_program(&context.toolchain()?.libclang)?
        .with_all(sources.iter().map(describe));
    let folder = context.step(&key, "analysing the program", |folder| {
        let mut prepared = prepare(sources, libc, tracker, context)?;
        for source in &mut prepared.sources {
            let path = folder.join(file_name(source.unit));
            fs::write(&path, std::mem::take(&mut source.text))?;
            if !source.overridden.is_empty() {
                fs::write(
                    path.with_extension("h"),
                    source.overridden.join("\n") + "\n",
                )?;
            }
        }
        Ok(fs::write(
            folder.join(PREPARED),
            serde_json::to_vec(&prepared)?,
        )?)
    })?;

    let mut prepared: Prepared = serde_json::from_slice(&fs::read(folder.join(PREPARED))?)?;
    let annotated = prepared.sources.drain(..).map(|source| {
        let path = folder.join(file_name(source.unit));
        let UnitId::Listed(index) = source.unit else {
            return Annotated { unit: None, path };
        };
        let mut unit = sources[index].unit.clone();
        unit.language_flags.extend(source.flags);
        if !source.overridden.is_empty() {
            let header = path.with_extension("h");
            unit.preprocessor_flags
                .extend(["-include".into(), header.into()]);
        }
        Annotated {
            unit: Some(unit),
            path,
        }
    });
    Ok((annotated.collect(), prepared))
}

fn prepare(
    sources: &[Source],
    libc: &Libc,
    tracker: &Tracker,
    context: &Context,
) -> Result<Prepared> {
    let units = sources
        .iter()
        .map(|source| for_prep(source.unit, &source.product.bytes, source.role));
    let driver = prep::Unit {
        path: libc::HARNESS_DRIVER.into(),
        text: preprocess_support(libc::HARNESS_DRIVER, libc, tracker)?,
        flags: Vec::new(),
        origin: Origin::Found,
    };
    let flags = common_flags_as_text(libc);
    // A line marker's name starts from the folder in which its unit was preprocessed.
    let read_source = |name: &Path| {
        let plain = name.strip_prefix(".").unwrap_or(name);
        let reader = sources
            .iter()
            .find(|source| source.product.read.iter().any(|read| read == plain));
        fs::read(reader.unwrap_or(&sources[0]).unit.directory.join(name)).ok()
    };
    let bar = context.progress.bar("parsing", 0);
    Ok(prep::prepare(&prep::Program {
        units: &units.collect::<Vec<_>>(),
        main: sources.iter().position(|source| source.role == Role::Main),
        harness_driver: Some(&driver),
        libc: &prep::Libc {
            symbols: libc::services().collect(),
            declarations: preprocess_support(libc::DECLARATIONS, libc, tracker)?,
        },
        libclang: &context.toolchain()?.libclang,
        clang_flags: &flags,
        read_source: &read_source,
        on_scanned: &|total| {
            bar.set_length(total as u64);
            bar.inc(1);
        },
    })?)
}

pub fn for_prep(unit: &Unit, text: &[u8], role: Role) -> prep::Unit {
    prep::Unit {
        path: unit.source.clone(),
        text: text.to_vec(),
        flags: unit.language_flags.clone(),
        origin: match role {
            Role::Main | Role::Named => Origin::Named,
            Role::Found => Origin::Found,
            Role::Library => Origin::Library,
        },
    }
}

fn file_name(unit: UnitId) -> String {
    match unit {
        UnitId::Listed(index) => format!("{index}.i"),
        UnitId::HarnessDriver => "driver.i".to_owned(),
    }
}
