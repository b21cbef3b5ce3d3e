//! The C library that guests link with: its sources, and the recipe that builds them.
//!
//! The crate embeds musl, the builtins of compiler-rt and our own C (`guest/` and `headers/`). It
//! runs no compiler. A build unpacks a [`Sysroot`], runs clang for each of its [`Compilation`]s and
//! links the objects as an archive. The result can be cached under the [`fingerprint`].

mod differences;
mod flags;

use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{fs, io};

pub use differences::{Difference, DifferenceKind, differences};

/// The licence texts that must accompany a program linked with this library.
pub const NOTICES: &str = include_str!(concat!(env!("OUT_DIR"), "/notices.txt"));

/// A short name that changes whenever a source or a flag does.
pub fn fingerprint() -> &'static str {
    env!("HALIOTIS_LIBC_FINGERPRINT")
}

/// What serves a function or variable of the library.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provider {
    Musl,
    Haliotis,
    /// The call links, but cannot work in a job: it fails with `ENOSYS`.
    Unsupported,
}

/// What serves the function or variable `name`, or `None` if the library lacks it.
pub fn provider(name: &str) -> Option<Provider> {
    let index = SYMBOLS
        .binary_search_by_key(&name, |&(name, _)| name)
        .ok()?;
    Some(SYMBOLS[index].1)
}

/// All of the library's functions and variables, in order of name.
pub fn symbols() -> impl Iterator<Item = (&'static str, Provider)> {
    SYMBOLS.iter().copied()
}

/// A folder that holds, or will hold, the library's headers, sources and objects.
#[derive(Clone, Debug)]
pub struct Sysroot {
    folder: PathBuf,
}

/// One run of `clang FLAGS -c SOURCE -o OBJECT`. No two objects have the same file name.
#[derive(Clone, Debug)]
pub struct Compilation {
    pub source: PathBuf,
    pub object: PathBuf,
    pub flags: Vec<OsString>,
    /// Whether AddressSanitizer is to check its accesses.
    pub is_checked: bool,
}

impl Sysroot {
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self {
            folder: folder.into(),
        }
    }

    /// Writes the headers and sources, and makes the folder for the objects.
    pub fn unpack(&self) -> io::Result<()> {
        fs::create_dir_all(self.folder.join(OBJECTS))?;
        for (name, range) in INDEX {
            let path = self.folder.join(name);
            fs::create_dir_all(path.parent().unwrap_or(&self.folder))?;
            fs::write(path, &SOURCES[range.clone()])?;
        }
        Ok(())
    }

    /// The compilations that make the library. They can run in any order.
    pub fn compilations(&self, sanitizes: bool) -> Vec<Compilation> {
        let stems = INDEX
            .iter()
            .filter(|(name, _)| sanitizes || !name.starts_with(SANITIZER))
            .filter_map(|(name, _)| Some((name, name.strip_suffix(".c")?)));
        let compilation = |(name, stem): (&&str, &str)| {
            let (more_flags, is_checked) = match sanitizes {
                true => flags::sanitized(name),
                false => Default::default(),
            };
            Compilation {
                source: self.folder.join(name),
                object: self
                    .folder
                    .join(OBJECTS)
                    .join(stem.replace('/', "-") + ".o"),
                flags: [flags::library(&self.folder, name), more_flags].concat(),
                is_checked,
            }
        };
        stems.map(compilation).collect()
    }

    /// The header with the functions that AddressSanitizer's code calls for each access.
    pub fn memory_checks(&self) -> PathBuf {
        self.folder.join(SANITIZER).join("checks.h")
    }

    /// The flags with which clang must compile a guest: target, features, macros and headers.
    pub fn guest_flags(&self) -> Vec<OsString> {
        flags::guest(&self.folder)
    }

    /// The flags for `wasm-ld`, apart from the inputs and the output.
    pub fn link_flags(&self) -> Vec<OsString> {
        flags::link(&self.folder)
    }

    /// The folder of the system headers, which also holds `haliotis.h`.
    pub fn include_folder(&self) -> PathBuf {
        self.folder.join("include")
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }
}

const OBJECTS: &str = "objects";
const SANITIZER: &str = "haliotis/sanitizer/";

static SOURCES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/sources.txt"));
static INDEX: &[(&str, Range<usize>)] = include!(concat!(env!("OUT_DIR"), "/index.rs"));
static SYMBOLS: &[(&str, Provider)] = include!(concat!(env!("OUT_DIR"), "/symbols.rs"));

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn names_the_provider_of_every_form_of_definition() {
        let expected = [
            ("printf", Some(Provider::Haliotis)),
            ("malloc", Some(Provider::Haliotis)),
            ("isalpha_l", Some(Provider::Haliotis)),
            ("setjmp", Some(Provider::Haliotis)),
            ("optind", Some(Provider::Haliotis)),
            ("strstr", Some(Provider::Musl)),
            ("cimag", Some(Provider::Musl)),
            ("fork", Some(Provider::Unsupported)),
            ("do_glob", None),
            ("main", None),
            ("if", None),
        ];
        assert_eq!(expected.map(|(name, _)| (name, provider(name))), expected);
    }

    #[test]
    fn gives_each_object_its_own_name() {
        let compilations = Sysroot::at("root").compilations(true);
        let objects: HashSet<_> = compilations.iter().map(|one| &one.object).collect();
        assert_eq!(objects.len(), compilations.len());
    }

    #[test]
    fn ends_the_stack_where_the_runtime_expects() {
        let header = include_str!("../include/haliotis/job.h");
        let flags = Sysroot::at("root").link_flags();
        let size = flags
            .iter()
            .find_map(|flag| flag.to_str()?.strip_prefix("stack-size="));
        let size: u32 = size.unwrap().parse().unwrap();
        assert!(header.contains(&format!("#define HAL_STACK_TOP {size:#x}u")));
    }
}
