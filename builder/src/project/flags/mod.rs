//! Reads a C compiler's flags, from the command line or from a compilation database.

mod expansion;
mod meaning;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::ValueEnum;

pub use expansion::expanded;
pub use meaning::{Meaning, Reason, joined, meaning_of, standard};

use super::{Extras, Sanitizer, Settings, Unit, some_of};

/// What a guest takes from a compiler's flags.
#[derive(Clone, Default, PartialEq)]
pub struct Flags {
    /// Such as `-I` and `-D`, each with its value.
    pub preprocessor: Vec<(&'static str, OsString)>,
    pub language: Vec<String>,
    pub openmp: Option<bool>,
    pub extras: Extras,
}

/// The flags that a guest does not follow, gathered so that each reason is given once.
#[derive(Default)]
pub struct IgnoredFlags(BTreeMap<Reason, BTreeSet<String>>);

/// The flags that specify a folder to search.
pub const SEARCH_FLAGS: &[&str] = &["-I", "-isystem", "-iquote", "-idirafter"];
/// The host's C library lies here, and its headers do not describe the guest's.
const HOST_HEADERS: &[&str] = &[
    "/usr/include",
    "/usr/include/x86_64-linux-gnu",
    "/usr/include/aarch64-linux-gnu",
];
const OPTIMISATION_LEVELS: &[&str] = &["0", "1", "2", "3", "s", "z", "g"];
/// The value that gcc gives `_OPENMP`, which stands for version 4.5.
const OPENMP_MACRO: &str = "_OPENMP=201511";

impl Flags {
    /// The flags that the settings ask for, with each path of a header passed through `place`.
    pub fn of(
        settings: &Settings,
        place: impl Fn(&Path) -> PathBuf,
        ignored: &mut IgnoredFlags,
    ) -> Result<Self> {
        let mut flags = Self::default();
        let paths = |flag, paths: &[PathBuf]| -> Vec<_> {
            paths
                .iter()
                .map(|path| (flag, OsString::from(path)))
                .collect()
        };
        let macros = |flag, texts: &[String]| -> Vec<_> {
            texts
                .iter()
                .map(|text| (flag, OsString::from(text)))
                .collect()
        };
        flags.preprocessor = [
            paths("-I", &settings.include),
            paths("-I", &settings.system_include),
            macros("-D", &settings.define),
            macros("-U", &settings.undefine),
            paths("-include", &settings.force_include),
        ]
        .concat();
        if let Some(dialect) = &settings.std {
            ensure!(
                !dialect.contains("++"),
                "-std={dialect} is not supported: Haliotis builds C, not C++"
            );
            flags.language.push(standard(dialect));
        }
        if let Some(level) = &settings.opt_level {
            flags.language.push(optimisation(level, ignored)?);
        }
        let options = settings.dialect.iter().map(|option| format!("-f{option}"));
        for flag in options.chain(settings.other_flags.iter().cloned()) {
            match meaning_of(&flag) {
                Meaning::SourceLanguage(language) if language != "c" && language != "none" => {
                    bail!("-x {language} is not supported: Haliotis builds only C")
                }
                meaning => flags.add(&flag, meaning, ignored),
            }
        }
        for (flag, value) in &mut flags.preprocessor {
            if !is_macro(flag) {
                *value = place(value.as_ref()).into();
            }
        }
        Ok(flags)
    }

    /// Follows one flag. An optimisation level is left to the caller.
    pub fn add(&mut self, flag: &str, meaning: Meaning, ignored: &mut IgnoredFlags) {
        match meaning {
            Meaning::Preprocessor(flag, value) => self.preprocessor.push((flag, value.into())),
            Meaning::Language(flag) => self.language.push(flag),
            Meaning::OpenMp(is_on) => self.openmp = Some(is_on),
            Meaning::Sanitizers(list) => {
                for name in list.split(',').filter(|name| !name.starts_with("fuzzer")) {
                    match Sanitizer::from_str(name, false) {
                        Ok(sanitizer) => self.extras = self.extras.and(Extras::of(sanitizer)),
                        Err(_) => ignored.add(Reason::Checks, &format!("-fsanitize={name}")),
                    }
                }
            }
            Meaning::Ignored(reason) => ignored.add(reason, flag),
            Meaning::OptimisationLevel(level) if level == "fast" => {
                ignored.add(Reason::Arithmetic, "the -ffast-math in -Ofast");
            }
            _ => {}
        }
    }

    /// These flags and then `later`, which override them.
    pub fn followed_by(mut self, later: &Self) -> Self {
        self.preprocessor.extend_from_slice(&later.preprocessor);
        self.language.extend_from_slice(&later.language);
        self.openmp = later.openmp.or(self.openmp);
        self.extras = self.extras.and(later.extras);
        self
    }

    pub fn unit(&self, source: PathBuf, directory: PathBuf, found: bool) -> Unit {
        let openmp = self.openmp == Some(true);
        let predefined = openmp.then(|| ("-D", OPENMP_MACRO.into()));
        let is_of_host = |flag, value: &OsString| {
            SEARCH_FLAGS.contains(flag)
                && HOST_HEADERS
                    .iter()
                    .any(|folder| Path::new(folder) == Path::new(value))
        };
        let pairs = predefined.iter().chain(&self.preprocessor);
        let pairs = pairs.filter(|(flag, value)| !is_of_host(flag, value));
        // The defaults come first, where a later flag overrides them.
        let defaults = ["-std=gnu17", "-O2"].map(String::from);
        Unit {
            source,
            directory,
            preprocessor_flags: pairs
                .flat_map(|(flag, value)| [flag.into(), value.clone()])
                .collect(),
            language_flags: [&defaults[..], &self.language].concat(),
            openmp,
            extras: self.extras,
            found,
        }
    }
}

impl IgnoredFlags {
    fn add(&mut self, reason: Reason, flag: &str) {
        self.0.entry(reason).or_default().insert(flag.to_owned());
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(reason, flags)| {
            let verb = if flags.len() == 1 { "is" } else { "are" };
            format!(
                "{} {verb} ignored: {}",
                some_of(flags, 8),
                reason.explanation()
            )
        })
    }
}

pub fn is_macro(flag: &str) -> bool {
    flag == "-D" || flag == "-U"
}

/// The name in the value of a `-D` or `-U`.
pub fn macro_name(definition: &str) -> &str {
    definition.split(['=', '(']).next().unwrap_or(definition)
}

fn optimisation(level: &str, ignored: &mut IgnoredFlags) -> Result<String> {
    let flag = format!("-O{level}");
    // Old Makefiles hold the levels of other compilers, which gcc takes for 3.
    if ["fast", "4", "5", "6"].contains(&level) {
        Flags::default().add(&flag, meaning_of(&flag), ignored);
        return Ok("-O3".into());
    }
    ensure!(
        OPTIMISATION_LEVELS.contains(&level),
        "{flag} is not an optimisation level of Haliotis; choose among {}",
        OPTIMISATION_LEVELS.join(", ")
    );
    Ok(flag)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn meanings(line: &str) -> Vec<Meaning> {
        let mut arguments = expanded(shlex::split(line).unwrap(), Path::new("."))
            .unwrap()
            .into_iter();
        let next = || Some(meaning_of(&joined(arguments.next()?, &mut arguments)));
        std::iter::from_fn(next).collect()
    }

    #[test]
    fn every_spelling_of_a_flag_means_the_same() {
        for spellings in [
            "-std=c99 --std=c99 --std c99 -Xclang -std=c99",
            "-std=gnu23 -std=gnu2x",
            "-ansi -std=c89",
            "-DA=1 -D A=1 -Wp,-DA=1 -Wp,-D,A=1 --define-macro=A=1 --define-macro A=1 -Xpreprocessor -DA=1",
            "-include a.h -includea.h --include=a.h --include a.h -Xclang -include -Xclang a.h -Wp,-include,a.h",
            "-idirafter a -idiraftera --include-directory-after=a",
            "-imacros a.h --imacros=a.h",
            "-fopenmp -fopenmp=libomp -Xpreprocessor -fopenmp",
            "-x c++ -xc++",
            "-Wl,--wrap=malloc -Wl,-z,now,--wrap,free -Xlinker --defsym=a=b -Wl,-z,stack-size=1 -T a.ld",
        ] {
            let all = meanings(spellings);
            assert!(
                all.len() > 1 && all.iter().all(|one| *one == all[0]),
                "{spellings}: {all:?}"
            );
            assert!(
                ![
                    Meaning::Other,
                    Meaning::Harmless,
                    Meaning::Ignored(Reason::Unknown)
                ]
                .contains(&all[0])
            );
        }
    }

    #[test]
    fn the_flags_of_distributions_and_build_tools_are_harmless() {
        let line = "-c -o a.o -g3 -ggdb -Wall -W -Werror=format-security -pedantic-errors -pipe -m64 -mtune=generic
            -fPIC -fno-plt -fstack-protector-strong -fcf-protection -fasynchronous-unwind-tables -flto=auto
            -fvisibility=hidden -fdiagnostics-color=always -MD -MP -MT a.o -MF -Dx -Wp,-MMD,a.d -L lib -Llib
            -static -Wl,-z,relro -Xlinker -rpath -Xlinker lib --param ssp-buffer-size=4 -fno-fast-math";
        for meaning in meanings(line) {
            assert_eq!(meaning, Meaning::Harmless);
        }
    }

    #[test]
    fn no_flag_that_can_change_a_result_is_passed_over() {
        let line = "-ffast-math -march=native -mfma -m32 -ftrapv -fshort-wchar
            -fsingle-precision-constant -fexec-charset=latin1 -mms-bitfields -nostdinc --sysroot /a -I-
            -iprefix a -include-pch a.pch --coverage -ffp-contract=fast -fnever-heard-of -undef";
        for meaning in meanings(line) {
            assert!(matches!(meaning, Meaning::Ignored(_)), "{meaning:?}");
        }
    }
}
