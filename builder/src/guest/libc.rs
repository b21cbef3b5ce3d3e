//! Builds the guest's C library once for each clang, and keeps it in the cache.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::io::Cursor;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use ar_archive_writer::{ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember};
use haliotis_libc::{Compilation, DifferenceKind, Provider, Sysroot};
use haliotis_prep::{
    Difference, LIBC_DECLARATIONS_SOURCE, Origin, Service, Unit, prepare_libc_unit,
};

use super::instrumentation::Instrumentation;
use super::tracked::{Rejection, Tracker};
use crate::context::{Context, Key};
use crate::project::Extras;

pub struct Libc {
    pub sysroot: Sysroot,
    pub archive: PathBuf,
    /// A folder with `haliotis.h` and the files below, and with none of the library's headers.
    pub support: PathBuf,
    pub extras: Extras,
    /// That of the program's own units.
    pub instrumentation: Instrumentation,
}

/// The `main` of a libFuzzer harness.
pub const HARNESS_DRIVER: &str = "harness-driver.c";
/// The `main` of a program that calls one function.
pub const FUNCTION_DRIVER: &str = "function-driver.c";
pub const AFL_MACROS: &str = "afl-macros.h";
/// Includes the library's headers, so that prep learns its functions' types.
pub const DECLARATIONS: &str = "libc-declarations.c";

const SUPPORT_FILES: &[(&str, &str)] = &[
    ("haliotis.h", embedded!("include/haliotis.h")),
    (HARNESS_DRIVER, embedded!("templates/harness-driver.c")),
    (FUNCTION_DRIVER, embedded!("templates/function-driver.c")),
    (AFL_MACROS, embedded!("templates/afl-macros.h")),
    (DECLARATIONS, LIBC_DECLARATIONS_SOURCE),
];
const ARCHIVE: &str = "libc.a";
const CHECKS: &str = "checks.i";

impl Libc {
    pub fn build(extras: Extras, context: &Context) -> Result<Self> {
        let clang = &context.toolchain()?.clang;
        let key = Key::new("libc")
            .with(haliotis_libc::fingerprint())
            .with(&clang.identity);
        let (key, label) = match extras.checks_memory {
            true => (
                key.with("address"),
                "building the C library with memory checks, which is needed only once",
            ),
            false => (
                key,
                "building the guest's C library, which is needed only once",
            ),
        };
        let folder = context.step(&key, label, |folder| {
            compile(folder, extras.checks_memory, context)
        })?;
        let sysroot = Sysroot::at(&folder);
        let instrumentation = extras
            .checks_memory
            .then(|| memory_checks(&sysroot, context));

        let key = Key::new("support").with_all(SUPPORT_FILES.iter().map(|(_, text)| text));
        let support = context.cache.folder(&key, |folder| {
            let mut files = SUPPORT_FILES.iter();
            Ok(files.try_for_each(|(name, text)| fs::write(folder.join(name), text))?)
        })?;
        Ok(Self {
            archive: folder.join(ARCHIVE),
            instrumentation: instrumentation.transpose()?.unwrap_or_default(),
            sysroot,
            support,
            extras,
        })
    }
}

/// What serves each of the library's names, in the words of the port report.
pub fn services() -> impl Iterator<Item = (String, Service)> {
    let differences: HashMap<_, _> = haliotis_libc::differences().collect();
    haliotis_libc::symbols().map(move |(name, provider)| {
        let words = match provider {
            Provider::Musl => "musl",
            Provider::Haliotis => "Haliotis",
            Provider::Unsupported => "a stub that fails with ENOSYS",
        };
        let works = provider != Provider::Unsupported;
        (
            name.to_owned(),
            Service {
                provider: words.to_owned(),
                works,
                difference: differences.get(name).map(|difference| Difference {
                    is_last_bit: difference.kind == DifferenceKind::LastBit,
                    what: difference.what.to_owned(),
                    hint: difference.hint.to_owned(),
                }),
            },
        )
    })
}

fn compile(folder: &Path, sanitizes: bool, context: &Context) -> Result<()> {
    let (sysroot, plain) = (Sysroot::at(folder), Instrumentation::default());
    sysroot.unpack()?;
    let mut checks = plain.clone();
    if sanitizes {
        let mut clang = context.toolchain()?.clang.command();
        let text = context.run(clang.args(["-E", "-P"]).arg(sysroot.memory_checks()))?;
        fs::write(folder.join(CHECKS), [b"\n", &text.stdout[..]].concat())?;
        checks = memory_checks(&sysroot, context)?.for_libc();
    }
    // With relative paths, a new version of the library reuses every object that it can.
    let compilations = Sysroot::at("").compilations(sanitizes);
    let tracker = Tracker::new(context)?;
    let objects = context.parallel("C library", &compilations, |compilation| {
        let instrumentation = if compilation.is_checked {
            &checks
        } else {
            &plain
        };
        object(compilation, instrumentation, folder, &tracker, context)
    })?;
    let members = compilations
        .iter()
        .zip(objects)
        .map(|(compilation, object)| {
            let name = compilation
                .object
                .file_name()
                .unwrap_or_default()
                .to_string_lossy();
            NewArchiveMember::new(object, &DEFAULT_OBJECT_READER, name.into_owned())
        });
    let members: Vec<_> = members.collect();
    let mut archive = Cursor::new(Vec::new());
    ar_archive_writer::write_archive_to_stream(
        &mut archive,
        &members,
        ArchiveKind::Gnu,
        false,
        None,
    )?;
    Ok(fs::write(folder.join(ARCHIVE), archive.into_inner())?)
}

fn object(
    Compilation { source, flags, .. }: &Compilation,
    instrumentation: &Instrumentation,
    folder: &Path,
    tracker: &Tracker,
    context: &Context,
) -> Result<Vec<u8>> {
    let toolchain = context.toolchain()?;
    let failure = |text: &str| {
        anyhow!(
            "clang {} cannot build the guest's C library; set HALIOTIS_CLANG to clang-19\n{}",
            toolchain.clang.version,
            console::strip_ansi_codes(text),
        )
    };
    let arguments = [flags.as_slice(), &[OsString::from("-E"), source.into()]].concat();
    let preprocessed = tracker.clang(Path::new("libc"), folder, &arguments)?;
    let unit = Unit {
        path: source.clone(),
        text: preprocessed
            .map_err(|Rejection(text)| failure(&text))?
            .bytes,
        flags: flags
            .iter()
            .map(|flag| flag.to_string_lossy().into_owned())
            .collect(),
        origin: Origin::Library,
    };
    let text = prepare_libc_unit(&unit, &toolchain.libclang)?;

    let key = Key::new("libc-object").with(&toolchain.clang.identity);
    let key = key
        .with_all(&unit.flags)
        .with(&text)
        .with_all(instrumentation.parts());
    if let Some(object) = context.cache.read_record(&key) {
        return Ok(object);
    }
    let object = instrumentation.compile(&text, flags, context)?;
    let object = object.map_err(|Rejection(text)| failure(&text))?;
    context.cache.write_record(&key, &object)?;
    Ok(object)
}

fn memory_checks(sysroot: &Sysroot, context: &Context) -> Result<Instrumentation> {
    let text = fs::read(sysroot.folder().join(CHECKS))?;
    Instrumentation::address(text, context)
}
