//! Rewrites the flags that people paste from a gcc command into options that clap can parse.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use clap::{Arg, Command};

use super::flags::{self, Meaning, Reason};

/// The arguments of a subcommand that builds, with each of gcc's flags as one of its own options.
/// What follows `--` is left as it is.
pub fn respelled(arguments: Vec<OsString>, command: &Command) -> Result<Vec<OsString>> {
    let (mut rest, mut all) = (VecDeque::from(arguments), Vec::new());
    while rest.front().is_some_and(|next| next != "--") {
        let argument = rest.pop_front().unwrap_or_default();
        let Some(text) = argument.to_str().map(str::to_owned) else {
            all.push(argument);
            continue;
        };
        let name = text.split('=').next().unwrap_or_default();
        if let Some(option) = own_option(name, command) {
            all.push(argument);
            if option.get_action().takes_values() && name == text {
                all.extend(rest.pop_front());
            }
            continue;
        }
        let inner = flags::expanded(vec![text.clone()], Path::new(""))?;
        if inner != [text.as_str()] {
            inner
                .into_iter()
                .rev()
                .for_each(|flag| rest.push_front(flag.into()));
            continue;
        }
        let mut values = std::iter::from_fn(|| {
            rest.front()?.to_str().filter(|value| *value != "--")?;
            rest.pop_front()?.into_string().ok()
        });
        let mut values = values
            .by_ref()
            .filter(|value| value != "-Xclang" && value != "-Xpreprocessor");
        all.extend(as_own_option(flags::joined(text, &mut values)).map(OsString::from));
    }
    all.extend(rest);
    Ok(all)
}

/// The option that is spelled so, such as `-p` or `--target`.
fn own_option<'a>(text: &str, command: &'a Command) -> Option<&'a Arg> {
    command.get_arguments().find(|option| {
        let short = option.get_short().map(|letter| format!("-{letter}"));
        let aliases = option.get_all_aliases().into_iter().flatten();
        let mut names = option
            .get_long()
            .into_iter()
            .chain(aliases)
            .map(|name| format!("--{name}"))
            .chain(short);
        // gcc's -O takes no separate value.
        text != "-O" && names.any(|name| name == text)
    })
}

/// `None` for a flag that changes nothing.
fn as_own_option(flag: String) -> Option<String> {
    Some(match flags::meaning_of(&flag) {
        _ if ["-o", "-l", "-f"].iter().any(|own| flag.starts_with(own)) => flag,
        Meaning::Preprocessor("-I", folder) => format!("-I{folder}"),
        Meaning::Preprocessor("-isystem", folder) => format!("--isystem={folder}"),
        Meaning::Preprocessor("-include", file) => format!("--include={file}"),
        Meaning::Preprocessor("-D", _) if flag == "-pthread" => format!("--compiler-flag={flag}"),
        Meaning::Preprocessor(short @ ("-D" | "-U"), text) => format!("{short}{text}"),
        Meaning::Language(dialect) if dialect.starts_with("-std=") => format!("-{dialect}"),
        Meaning::OptimisationLevel(level) => format!("-O{level}"),
        Meaning::Harmless => return None,
        // There are too many -m flags to list, but any other unknown one is ours or a slip.
        Meaning::Ignored(Reason::Unknown) if !flag.starts_with("-m") || flag == "-main" => flag,
        Meaning::Other if flag == "-include" || flag == "-isystem" => format!("-{flag}"),
        Meaning::Other => flag,
        _ => format!("--compiler-flag={flag}"),
    })
}
