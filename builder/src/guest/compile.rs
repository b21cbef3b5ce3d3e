//! Compiles one annotated source into an object.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use haliotis_bundle::sparse;

use super::annotate::Annotated;
use super::libc::Libc;
use super::preprocess::common_flags;
use super::tracked::Rejection;
use crate::context::{Context, Key};
use crate::project::Counting;

const PACKED_OBJECT: &str = "unit.o.packed";

/// The path of the object, in the packed form of [`sparse`].
pub fn compile(
    source: &Annotated,
    libc: &Libc,
    context: &Context,
) -> Result<Result<PathBuf, Rejection>> {
    let clang = &context.toolchain()?.clang;
    let mut flags = common_flags(libc);
    flags.push("-w".into());
    match &source.unit {
        Some(unit) => {
            flags.extend(unit.language_flags.iter().map(OsString::from));
            flags.extend(["-gline-tables-only", "-fdebug-compilation-dir=."].map(OsString::from));
            // All of a function's calls of `abort` would become one, which has no line.
            flags.extend(["-mllvm", "-enable-tail-merge=false"].map(OsString::from));
        }
        // Without line tables the driver counts as part of the C library, and is never a site.
        None => flags.push("-O2".into()),
    }
    let instrumentation = match &source.unit {
        Some(unit) => libc
            .instrumentation
            .clone()
            .counting(libc.extras.counting, &unit.directory),
        None => libc.instrumentation.clone(),
    };
    let text = fs::read(&source.path)?;
    let key = Key::new("packed-object")
        .with(&clang.identity)
        .with_all(flags.iter().map(|flag| flag.as_encoded_bytes()))
        .with(&text)
        .with_all(instrumentation.parts());
    // The counters of lines are this tool's own work.
    let key = match libc.extras.counting {
        Counting::EdgesAndLines => key.with_this_tool()?,
        _ => key,
    };
    let name = source
        .unit
        .as_ref()
        .map(|unit| unit.source.display().to_string());
    let label = format!(
        "compiling {}",
        name.as_deref().unwrap_or("the harness's driver")
    );

    let mut rejection = None;
    let folder = context.step(&key, &label, |folder| {
        let object = match instrumentation.compile(&text, &flags, context)? {
            Ok(object) => object,
            Err(rejected) => {
                rejection = Some(rejected);
                anyhow::bail!("a failure is not cached");
            }
        };
        Ok(fs::write(
            folder.join(PACKED_OBJECT),
            sparse::pack(&object),
        )?)
    });
    match rejection {
        Some(rejection) => Ok(Err(rejection)),
        None => Ok(Ok(folder?.join(PACKED_OBJECT))),
    }
}
