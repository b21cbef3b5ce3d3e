//! Preprocesses the sources against the guest's headers, with `haliotis.h` put before each.

use std::ffi::OsString;

use anyhow::{Result, anyhow};
use haliotis_prep::{LANGUAGE_FLAGS, may_define, may_use};

use super::libc::{AFL_MACROS, Libc};
use super::tracked::{Product, Rejection, Tracker};
use crate::project::{Counting, Unit};

/// The flags that every stage of every unit starts with.
pub fn common_flags(libc: &Libc) -> Vec<OsString> {
    let mut flags = libc.sysroot.guest_flags();
    flags.extend(LANGUAGE_FLAGS.iter().map(OsString::from));
    flags
}

pub fn common_flags_as_text(libc: &Libc) -> Vec<String> {
    let flags = common_flags(libc).into_iter();
    flags
        .map(|flag| flag.to_string_lossy().into_owned())
        .collect()
}

/// Clang's arguments for a unit's own source. `action` is such as `-E`.
pub fn source_arguments(unit: &Unit, libc: &Libc, action: &str) -> Vec<OsString> {
    // The unit's own folders come first, so that its `-isystem` ones go before the library's.
    let mut arguments = vec!["-include".into(), libc.support.join("haliotis.h").into()];
    let (folders, macros): (Vec<_>, Vec<_>) = unit
        .preprocessor_flags
        .chunks(2)
        .partition(|flag| flag[0] == "-isystem");
    arguments.extend(folders.concat());
    arguments.extend(common_flags(libc));
    arguments.extend(["-isystem".into(), libc.support.clone().into()]);
    if libc.extras.checks_memory {
        arguments.extend(
            ["-Xclang", "-fsanitize=address", "-D__SANITIZE_ADDRESS__"].map(OsString::from),
        );
    }
    if matches!(
        libc.extras.counting,
        Counting::NewEdges | Counting::Comparisons
    ) {
        arguments.push("-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION".into());
    }
    arguments.extend(unit.language_flags.iter().map(OsString::from));
    arguments.extend(macros.concat());
    arguments.extend(["-w".into(), action.into(), unit.argument().into()]);
    arguments
}

pub fn preprocess(
    unit: &Unit,
    libc: &Libc,
    tracker: &Tracker,
) -> Result<Result<Product, Rejection>> {
    tracker.clang(
        &unit.directory,
        &unit.directory,
        &source_arguments(unit, libc, "-E"),
    )
}

/// Preprocesses a unit of the program. One that is left with AFL's macros gets their definitions.
pub fn preprocess_own(
    mut unit: Unit,
    libc: &Libc,
    tracker: &Tracker,
) -> Result<(Unit, Result<Product, Rejection>)> {
    let mut product = preprocess(&unit, libc, tracker)?;
    let lacks_macros = |Product { bytes, .. }: &Product| {
        memchr::memmem::find(bytes, b"__AFL_").is_some()
            && may_use(bytes).any(|word| word.starts_with(b"__AFL_"))
            && !may_define(bytes, "__AFL_LOOP")
    };
    if product.as_ref().is_ok_and(lacks_macros) {
        (unit.preprocessor_flags).extend(["-include".into(), libc.support.join(AFL_MACROS).into()]);
        product = preprocess(&unit, libc, tracker)?;
    }
    Ok((unit, product))
}

/// Preprocesses one of the C files that come with the tool.
pub fn preprocess_support(name: &str, libc: &Libc, tracker: &Tracker) -> Result<Vec<u8>> {
    let unit = Unit::bare(name, &libc.support);
    let product = preprocess(&unit, libc, tracker)?.map_err(|Rejection(text)| {
        let text = console::strip_ansi_codes(&text);
        anyhow!("{name} does not compile, which is a bug in Haliotis; please report it\n{text}")
    })?;
    Ok(product.bytes)
}
