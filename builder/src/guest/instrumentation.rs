//! Compiles a prepared source into an object, with any checks of `--sanitize`.
//!
//! Clang's AddressSanitizer expects its shadow map at a fixed address, and a job has no room for that.
//! So clang is told to call a function for every check. Those functions are appended to the source, and a
//! second run of clang inlines them.

use std::ffi::OsString;
use std::fs;

use anyhow::{Result, ensure};

use super::tracked::Rejection;
use crate::context::Context;

const SOURCE: &str = "unit.i";
const BITCODE: &str = "unit.bc";

/// Older versions write some of a frame's marks directly.
const OLDEST_CLANG: u32 = 16;

/// The driver refuses the sanitizer for WebAssembly, but the compiler behind it has it.
const ADDRESS: &str = "-Xclang -fsanitize=address -Xclang -fsanitize-address-use-after-scope
    -Xclang -fsanitize-address-use-after-return=never -Xclang -fsanitize-address-destructor=none
    -mllvm -asan-instrumentation-with-call-threshold=0 -mllvm -asan-max-inline-poisoning-size=0
    -mllvm -asan-mapping-offset=0 -mllvm -asan-guard-against-version-mismatch=0";

/// The library's own variables need no gaps.
const ADDRESS_IN_LIBC: &str = "-mllvm -asan-globals=0 -mllvm -asan-stack=0";

/// What makes a unit's object differ from an ordinary one.
#[derive(Clone, Default)]
pub struct Instrumentation {
    flags: Vec<&'static str>,
    /// Preprocessed C, which defines the functions that the instrumented code calls.
    appended: Vec<u8>,
}

impl Instrumentation {
    /// `checks` is `libc/guest/sanitizer/checks.h`, preprocessed.
    pub fn address(checks: Vec<u8>, context: &Context) -> Result<Self> {
        let version = &context.toolchain()?.clang.version;
        let major = version
            .split('.')
            .next()
            .and_then(|major| major.parse().ok());
        ensure!(
            major >= Some(OLDEST_CLANG),
            "`--sanitize` needs clang {OLDEST_CLANG} or later, and this is {version}; set HALIOTIS_CLANG"
        );
        Ok(Self {
            flags: ADDRESS.split_whitespace().collect(),
            appended: checks,
        })
    }

    pub fn for_libc(mut self) -> Self {
        self.flags.extend(ADDRESS_IN_LIBC.split_whitespace());
        self
    }

    /// All that the object depends on, for a cache's key.
    pub fn parts(&self) -> impl Iterator<Item = &[u8]> {
        let flags = self.flags.iter().map(|flag| flag.as_bytes());
        flags
            .chain([&self.appended[..]])
            .filter(|part| !part.is_empty())
    }

    pub fn compile(
        &self,
        text: &[u8],
        flags: &[OsString],
        context: &Context,
    ) -> Result<Result<Vec<u8>, Rejection>> {
        let scratch = tempfile::tempdir()?;
        fs::write(scratch.path().join(SOURCE), [text, &self.appended].concat())?;
        let clang = |arguments: &[&str]| {
            let mut command = context.toolchain()?.clang.command();
            command
                .current_dir(&scratch)
                .args(flags)
                .args(["-fcolor-diagnostics", "-c"]);
            let output = context.capture(command.args(arguments))?;
            anyhow::Ok(match output.status.success() {
                true => Ok(output.stdout),
                false => Err(Rejection(
                    String::from_utf8_lossy(&output.stderr).into_owned(),
                )),
            })
        };
        if self.flags.is_empty() {
            return clang(&[SOURCE, "-o", "-"]);
        }
        match clang(&[&self.flags[..], &["-emit-llvm", SOURCE, "-o", BITCODE]].concat())? {
            Ok(_) => clang(&[BITCODE, "-o", "-"]),
            rejected => Ok(rejected),
        }
    }
}
