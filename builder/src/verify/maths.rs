//! Finds out whether maths functions make a job differ, and which.
//!
//! The guest's maths sources are compiled for the host, and the job is run natively again with
//! them in place of the host's. `templates/native/maths.c` does the replacing.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use haliotis_libc::{Compilation, Sysroot};

use super::compare::Difference;
use super::native_build::NativeBuild;
use crate::context::{Context, Key};

pub struct Maths {
    program: PathBuf,
    library: PathBuf,
}

/// The maths functions that make a job differ.
pub struct Cause {
    pub calls: Vec<Call>,
    /// What differs even when the native run uses the guest's functions.
    pub remaining: Vec<Difference>,
}

/// The first call of a function for which the two libraries gave different results.
pub struct Call {
    function: String,
    /// The arguments and both results, in words.
    details: String,
}

const LIBRARY: &str = "maths.so";
/// The folders and files of the sysroot that hold the maths.
const SOURCES: &[&str] = &[
    "haliotis/math",
    "src/math",
    "src/complex",
    "builtins/divdc3.c",
    "builtins/divsc3.c",
];
/// Its functions are instructions in a guest. They are exact, so the host's serve.
const INSTRUCTIONS: &str = "haliotis/math/hardware.c";
/// The guest's errno is a plain variable. The program goes on seeing the host's.
const ERRNO: &str = "__attribute__((visibility(\"hidden\"))) int errno;";
/// These replace the guest's target. Some constants are worked out in its 128-bit `long double`.
const FLAGS: &[&str] = &[
    "-mlong-double-128",
    "-fPIC",
    "-fno-math-errno",
    "-D__hal_fma=fma",
    "-D__hal_fmaf=fmaf",
    "-w",
];

impl Maths {
    /// `None` if the program calls no function that could round differently.
    pub fn build(native: &NativeBuild, context: &Context) -> Result<Option<Self>> {
        let Some(program) = native.program_with_replaceable_maths()? else {
            return Ok(None);
        };
        let key = Key::new("native-maths")
            .with(haliotis_libc::fingerprint())
            .with(&context.toolchain()?.clang.identity)
            .with_program(native.compiler())?
            .with_all(SOURCES)
            .with_all(FLAGS);
        let label = "building the guest's maths natively, which is needed only once";
        let folder = context.step(&key, label, |folder| {
            build_library(&folder.join(LIBRARY), native.compiler(), context)
        })?;
        let library = folder.join(LIBRARY);
        Ok(Some(Self { program, library }))
    }

    /// The fewest functions that explain all that the maths can explain of a job's `differences`.
    /// `compare` runs the job with a program and some variables, and says how that run differs.
    pub fn cause_of(
        &self,
        differences: &[Difference],
        compare: impl Fn(&Path, &[(&str, &OsStr)]) -> Result<Vec<Difference>>,
    ) -> Result<Option<Cause>> {
        let log = tempfile::NamedTempFile::new()?;
        let compare_with = |functions: Option<String>| {
            let mut variables = vec![
                ("HALIOTIS_VERIFY_MATHS", self.library.as_os_str()),
                ("HALIOTIS_VERIFY_LOG", log.path().as_os_str()),
            ];
            variables.extend(
                (functions.iter()).map(|list| ("HALIOTIS_VERIFY_FUNCTIONS", list.as_ref())),
            );
            compare(&self.program, &variables)
        };
        let remaining = compare_with(None)?;
        let mut calls = calls_in(&fs::read_to_string(&log)?);
        if calls.is_empty() || are_alike(&remaining, differences) {
            return Ok(None);
        }
        // A function does not matter if the host's gives the same outcome.
        for index in (0..calls.len()).rev() {
            if calls.len() == 1 {
                break;
            }
            let call = calls.remove(index);
            let others: Vec<&str> = calls.iter().map(|call| call.function.as_str()).collect();
            if !are_alike(
                &compare_with(Some(format!(",{},", others.join(","))))?,
                &remaining,
            ) {
                calls.insert(index, call);
            }
        }
        Ok(Some(Cause { calls, remaining }))
    }
}

impl Call {
    /// The function as the program's source has it.
    pub fn name(&self) -> &str {
        match self.function.as_str() {
            "__divdc3" => "complex division",
            "__divsc3" => "complex float division",
            name => name,
        }
    }

    pub fn description(&self) -> String {
        format!("{}{}", self.name(), self.details)
    }
}

fn are_alike(these: &[Difference], those: &[Difference]) -> bool {
    (these.iter().map(|one| &one.place)).eq(those.iter().map(|one| &one.place))
}

fn calls_in(log: &str) -> Vec<Call> {
    let call = |line: &str| {
        let (function, details) = line.split_at(line.find('(')?);
        Some(Call {
            function: function.into(),
            details: details.into(),
        })
    };
    let mut calls: Vec<Call> = log.lines().filter_map(call).collect();
    calls.sort_by(|a, b| a.function.cmp(&b.function));
    calls
}

fn build_library(library: &Path, linker: &Path, context: &Context) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    Sysroot::at(scratch.path()).unpack()?;
    let mut compilations = Sysroot::at("").compilations(false);
    compilations.retain(|Compilation { source, .. }| {
        SOURCES.iter().any(|path| source.starts_with(path)) && source != Path::new(INSTRUCTIONS)
    });
    let is_for_any_target = |flag: &&OsString| {
        let flag = flag.as_encoded_bytes();
        flag == b"-mllvm" || !(flag.starts_with(b"--target") || flag.starts_with(b"-m"))
    };
    context.parallel("maths", &compilations, |compilation| {
        let mut clang = context.toolchain()?.clang.command();
        clang
            .current_dir(&scratch)
            .args(compilation.flags.iter().filter(is_for_any_target));
        clang.args(FLAGS).arg("-c").arg(&compilation.source);
        context.run(clang.arg("-o").arg(&compilation.object))
    })?;
    fs::write(scratch.path().join("errno.c"), ERRNO)?;
    let mut link = Command::new(linker);
    link.current_dir(&scratch)
        .args(["-shared", "-fPIC", "-Wl,--no-undefined", "errno.c"]);
    link.args(compilations.iter().map(|compilation| &compilation.object));
    context.run(link.args(["-lm", "-o"]).arg(library)).map(drop)
}
