//! `cargo haliotis library`

use std::path::PathBuf;

use anyhow::Result;
use haliotis_builder::guest::library::{self, Stored};

use super::build;
use crate::cli::BuildOptions;

const FILES_SHOWN: usize = 8;

pub fn library(name: &str, headers: &[PathBuf], options: BuildOptions) -> Result<()> {
    let (project, context) = build::open(options)?;
    let Stored {
        folder,
        sources,
        names,
        left_out,
        replacing,
    } = library::store(name, &project, headers, &context)?;
    for (source, error) in left_out.iter().take(FILES_SHOWN) {
        eprintln!(
            "warning: {} is left out, since it does not compile: {error}",
            source.display()
        );
    }
    if let Some(more @ 1..) = left_out.len().checked_sub(FILES_SHOWN) {
        eprintln!("warning: {more} more sources do not compile; `--exclude` silences this");
    }
    for (source, name) in replacing {
        eprintln!(
            "warning: {} replaces the C library's `{name}`; `--exclude` it if it is only for systems that lack that",
            source.display()
        );
    }
    context.progress.status(&format!(
        "stored {sources} sources with {names} names in {}; link them with -l{name}",
        folder.display()
    ));
    Ok(())
}
