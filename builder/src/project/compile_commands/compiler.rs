//! Finds the dialect of C that an entry's compiler takes when it is given no `-std=`.

use std::collections::HashMap;
use std::path::Path;
use std::process::{Command, Stdio};

use super::command::Compilation;

/// Each dialect after the least `__STDC_VERSION__` that stands for it, the newest first.
const DIALECTS: &[(u32, &str)] = &[
    (201_711, "-std=gnu2x"),
    (201_710, "-std=gnu17"),
    (201_112, "-std=gnu11"),
    (199_901, "-std=gnu99"),
    (0, "-std=gnu89"),
];
/// The default of gcc from each version on, the newest first.
const GCC_DEFAULTS: &[(u32, &str)] = &[
    (15, "-std=gnu2x"),
    (8, "-std=gnu17"),
    (5, "-std=gnu11"),
    (0, "-std=gnu89"),
];

pub fn add_default_dialects(compilations: &mut [Compilation], warnings: &mut Vec<String>) {
    let mut known = HashMap::new();
    for Compilation {
        compiler,
        directory,
        flags,
        is_cpp,
        ..
    } in compilations
    {
        if *is_cpp || flags.language.iter().any(|flag| flag.starts_with("-std=")) {
            continue;
        }
        let is_on_path = compiler.components().count() <= 1;
        let program = if is_on_path {
            compiler.clone()
        } else {
            directory.join(&compiler)
        };
        let dialect = known.entry(program).or_insert_with_key(|program| {
            let name = program.file_name().unwrap_or_default().to_string_lossy();
            let dialect = is_compiler(&name).then(|| ask(program)).flatten().or_else(|| by_version_in(&name));
            if dialect.is_none() {
                warnings.push(format!(
                    "cannot ask `{}` for its default dialect, so its sources get gnu17; give -std to choose",
                    compiler.display()
                ));
            }
            dialect
        });
        flags.language.splice(..0, dialect.map(String::from));
    }
}

/// A database is data, so it cannot have just any program started.
fn is_compiler(name: &str) -> bool {
    let is_compiler =
        |word: &str| word.ends_with("cc") || ["clang", "icx", "nvc", "c89", "c99"].contains(&word);
    name.split(['-', '.']).any(|word| {
        is_compiler(word)
            || is_compiler(word.trim_end_matches(|letter: char| letter.is_ascii_digit()))
    })
}

fn ask(compiler: &Path) -> Option<&'static str> {
    let mut command = Command::new(compiler);
    command.args(["-E", "-dM", "-x", "c", "/dev/null"]);
    let macros = String::from_utf8(command.stdin(Stdio::null()).output().ok()?.stdout).ok()?;
    let value = |start| macros.lines().find_map(|line| line.strip_prefix(start));
    let version = match value("#define __STDC_VERSION__ ") {
        Some(version) => version.trim_end_matches('L').parse().ok()?,
        // C89 has no version.
        None => value("#define __STDC__ ").map(|_| 0)?,
    };
    at_least(DIALECTS, version)
}

/// For a database from another machine, whose compiler has a name such as `gcc-15`.
fn by_version_in(name: &str) -> Option<&'static str> {
    let version = name.rsplit_once("gcc")?.1.trim_start_matches('-');
    at_least(GCC_DEFAULTS, version.split('.').next()?.parse().ok()?)
}

fn at_least(table: &[(u32, &'static str)], version: u32) -> Option<&'static str> {
    table
        .iter()
        .find(|(least, _)| version >= *least)
        .map(|(_, flag)| *flag)
}
