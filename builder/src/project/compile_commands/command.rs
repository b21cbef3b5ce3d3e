//! Reads the command of one entry of a compilation database.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use serde::Deserialize;

use crate::project::flags::{self, Flags, IgnoredFlags, Meaning, Reason};

#[derive(Deserialize)]
pub struct CompileCommand {
    pub directory: PathBuf,
    pub file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

pub struct Compilation {
    /// As the command names it, which is what `__FILE__` shows.
    pub source: PathBuf,
    pub real_path: PathBuf,
    pub directory: PathBuf,
    pub compiler: PathBuf,
    pub flags: Flags,
    pub linkage: Linkage,
    /// The source is a `.c` file, but the command compiles it as C++.
    pub is_cpp: bool,
}

/// What the object is meant for, from the most like a guest to the least.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Linkage {
    Static,
    PositionIndependent,
    SharedLibrary,
}

/// Programs that go before the compiler in a command.
const LAUNCHERS: &[&str] = &["ccache", "sccache", "distcc", "icecc", "buildcache", "env"];
/// The words in the names of macros that tell a library's code how it will be linked.
const LINKAGE_WORDS: &[&str] = &[
    "PIC", "DLL", "EXPORT", "EXPORTS", "SHARED", "STATIC", "DYNAMIC",
];

impl CompileCommand {
    /// Such an entry makes a precompiled header.
    pub fn is_of_header(&self) -> bool {
        self.file
            .extension()
            .is_some_and(|extension| extension == "h")
    }
}

impl Compilation {
    pub fn of(
        entry: CompileCommand,
        real_path: PathBuf,
        ignored: &mut IgnoredFlags,
    ) -> Result<Self> {
        let arguments = entry.arguments.or_else(|| shlex::split(&entry.command?));
        let arguments =
            arguments.context("it is missing or has an open quote; make the database again")?;
        let mut arguments = flags::expanded(arguments, &entry.directory)?.into_iter();
        let compiler =
            arguments.find(|word| !word.contains('=') && !LAUNCHERS.contains(&file_name(word)));
        let compiler = compiler.unwrap_or_default();
        let mut compilation = Self {
            source: entry.file,
            real_path,
            directory: entry.directory,
            is_cpp: file_name(&compiler).contains("++"),
            compiler: compiler.into(),
            flags: Flags::default(),
            linkage: Linkage::Static,
        };
        let mut precompiled_header = None;
        while let Some(argument) = arguments.next() {
            let flag = flags::joined(argument, &mut arguments);
            if flag.eq_ignore_ascii_case("-fPIC") {
                compilation.linkage = Linkage::PositionIndependent;
            }
            match flags::meaning_of(&flag) {
                Meaning::Other if compilation.is_source(&flag) => compilation.source = flag.into(),
                Meaning::SourceLanguage(language) => compilation.is_cpp = language.contains("++"),
                Meaning::Language(flag) if flag.starts_with("-std=") && flag.contains("++") => {}
                Meaning::Ignored(Reason::PrecompiledHeader) => precompiled_header = Some(flag),
                meaning => compilation.flags.add(&flag, meaning, ignored),
            }
        }
        let Self { flags, linkage, .. } = &mut compilation;
        // CMake names the header's source as well, and then nothing is lost.
        let includes_source = flags
            .preprocessor
            .iter()
            .any(|(flag, _)| *flag == "-include");
        if let Some(flag) = precompiled_header.filter(|_| !includes_source) {
            flags.add(&flag, Meaning::Ignored(Reason::PrecompiledHeader), ignored);
        }
        // libtool defines the one, and CMake the other.
        let mut macros = flags.preprocessor.iter().filter_map(defined_name);
        if macros.any(|name| name == "PIC" || name.ends_with("_EXPORTS")) {
            *linkage = Linkage::SharedLibrary;
        }
        Ok(compilation)
    }

    /// Whether two compilations of one source make the same code, but for how it is linked.
    pub fn repeats(&self, other: &Self) -> bool {
        let essence = |one: &Self| {
            let mut flags = one.portable_flags();
            if self.linkage != other.linkage {
                flags
                    .preprocessor
                    .retain(|flag| !defined_name(flag).is_some_and(is_about_linkage));
            }
            flags
        };
        essence(self) == essence(other)
    }

    /// The flags, with paths that hold in any folder.
    pub fn portable_flags(&self) -> Flags {
        let mut portable = self.flags.clone();
        for (flag, value) in &mut portable.preprocessor {
            let path = self.directory.join(&value);
            // A file to include may instead be found along the search path.
            if flags::SEARCH_FLAGS.contains(flag) || (!flags::is_macro(flag) && path.is_file()) {
                *value = fs::canonicalize(&path).unwrap_or(path).into();
            }
        }
        portable
    }

    fn is_source(&self, argument: &str) -> bool {
        fs::canonicalize(self.directory.join(argument)).is_ok_and(|path| path == self.real_path)
    }
}

fn defined_name<'a>((flag, value): &'a (&str, OsString)) -> Option<&'a str> {
    value
        .to_str()
        .filter(|_| *flag == "-D")
        .map(flags::macro_name)
}

fn is_about_linkage(macro_name: &str) -> bool {
    macro_name
        .split('_')
        .any(|word| LINKAGE_WORDS.contains(&word))
}

fn file_name(path: &str) -> &str {
    Path::new(path)
        .file_name()
        .and_then(|name| name.to_str())
        .unwrap_or(path)
}
