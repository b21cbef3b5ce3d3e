//! Unwraps the arguments that stand for others: response files, and flags passed through a driver.

use std::fs;
use std::path::Path;

use anyhow::{Context as _, Result, anyhow, ensure};

/// Response files nest no deeper, which also ends one that includes itself.
const MOST_LEVELS: usize = 16;

/// The same command with every `@FILE`, `-Wp,`, `-Xclang` and `-Xpreprocessor` replaced by what it
/// holds. The names of response files start from `directory`.
pub fn expanded(arguments: Vec<String>, directory: &Path) -> Result<Vec<String>> {
    let mut all = Vec::new();
    expand(arguments, directory, 0, &mut all)?;
    Ok(all)
}

fn expand(
    arguments: Vec<String>,
    directory: &Path,
    level: usize,
    all: &mut Vec<String>,
) -> Result<()> {
    for argument in arguments {
        if let Some(name) = argument
            .strip_prefix('@')
            .filter(|_| !directory.join(&argument).exists())
        {
            ensure!(
                level < MOST_LEVELS,
                "the response file {name} includes itself; correct it"
            );
            expand(
                response_file(&directory.join(name))?,
                directory,
                level + 1,
                all,
            )?;
        } else if let Some(list) = argument.strip_prefix("-Wp,") {
            // Unlike the driver's, the preprocessor's -MD takes a file.
            let flags = list.split(',').map(|flag| match flag {
                "-MD" | "-MMD" => "-MF",
                _ => flag,
            });
            all.extend(flags.map(str::to_owned));
        } else if argument != "-Xclang" && argument != "-Xpreprocessor" {
            all.push(argument);
        }
    }
    Ok(())
}

fn response_file(path: &Path) -> Result<Vec<String>> {
    let shown = path.display();
    let text = fs::read_to_string(path).map_err(|error| {
        anyhow!("cannot read the response file {shown}: {error}; check its path")
    })?;
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    shlex::split(&text)
        .with_context(|| format!("the response file {shown} has an open quote; close it"))
}
