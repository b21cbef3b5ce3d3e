//! Compiles a prepared source into an object, with any checks of `--sanitize` and counters of `--coverage`.
//!
//! Clang's AddressSanitizer expects its shadow map at a fixed address, and a job has no room for that.
//! So clang is told to call a function for every check. Those functions are appended to the source, and a
//! second run of clang inlines them.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::line_counters;
use super::tracked::Rejection;
use crate::context::Context;
use crate::project::{Counting, Extras};

const SOURCE: &str = "unit.i";
const WITH_COUNTERS: &str = "unit.ll";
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

/// The last flag keeps short branches from becoming selections, which have no edges.
const EDGES: &str = "-Xclang -fsanitize-coverage-type=3
    -Xclang -fsanitize-coverage-inline-8bit-counters -Xclang -fsanitize=fuzzer-no-link";
/// The loads tell where the bytes that a loop compares come from.
const COMPARISONS: &str = "-Xclang -fsanitize-coverage-type=1
    -Xclang -fsanitize-coverage-trace-cmp -Xclang -fsanitize-coverage-trace-loads
    -fno-builtin-memcmp -fno-builtin-bcmp -fno-builtin-strcmp -fno-builtin-strncmp -fno-builtin-strstr";

/// What makes a unit's object differ from an ordinary one.
#[derive(Clone, Default)]
pub struct Instrumentation {
    flags: Vec<&'static str>,
    /// Preprocessed C, which defines the functions that the instrumented code calls.
    appended: Vec<u8>,
    /// The folder that the unit's paths start from, if its lines are counted.
    lines_from: Option<PathBuf>,
}

/// What the linker needs to add the parts of the C library that nothing refers to.
pub fn link_flags(extras: Extras) -> Vec<&'static str> {
    let counting = match extras.counting {
        Counting::Nothing => "",
        Counting::EdgesAndLines => "--wrap=_exit --wrap=_Exit",
        Counting::NewEdges => "--wrap=_exit --wrap=_Exit --undefined=__hal_end_fuzzing",
        Counting::Comparisons => {
            "--wrap=memcmp --wrap=strcmp --wrap=strncmp --wrap=strcasecmp --wrap=strncasecmp --wrap=strstr"
        }
    };
    let leaks = extras
        .checks_leaks
        .then_some("--undefined=__hal_check_leaks");
    counting.split_whitespace().chain(leaks).collect()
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
            lines_from: None,
        })
    }

    pub fn for_libc(mut self) -> Self {
        self.flags.extend(ADDRESS_IN_LIBC.split_whitespace());
        self
    }

    pub fn counting(mut self, counting: Counting, directory: &Path) -> Self {
        let flags = match counting {
            Counting::Nothing => "",
            Counting::EdgesAndLines | Counting::NewEdges => EDGES,
            Counting::Comparisons => COMPARISONS,
        };
        self.flags.extend(flags.split_whitespace());
        self.lines_from = (counting == Counting::EdgesAndLines).then(|| directory.to_owned());
        self
    }

    /// All that the object depends on, for a cache's key.
    pub fn parts(&self) -> impl Iterator<Item = &[u8]> {
        let flags = self.flags.iter().map(|flag| flag.as_bytes());
        flags
            .chain([&self.appended[..]])
            .chain(
                self.lines_from
                    .iter()
                    .map(|it| it.as_os_str().as_encoded_bytes()),
            )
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
        let with_flags = |arguments: &[&str]| clang(&[&self.flags[..], arguments].concat());
        let mut source = SOURCE;
        if let Some(directory) = &self.lines_from {
            let ir = match with_flags(&[
                "-Xclang",
                "-disable-llvm-passes",
                "-S",
                "-emit-llvm",
                SOURCE,
                "-o",
                "-",
            ])? {
                Ok(ir) => ir,
                rejected => return Ok(rejected),
            };
            let [ir, text] = [&ir, text].map(String::from_utf8_lossy);
            let counted = line_counters::add(&ir, &text, directory, context.cache.root());
            source = WITH_COUNTERS;
            fs::write(scratch.path().join(source), counted)?;
        }
        if self.appended.is_empty() {
            return with_flags(&[source, "-o", "-"]);
        }
        match with_flags(&["-emit-llvm", source, "-o", BITCODE])? {
            Ok(_) => clang(&[BITCODE, "-o", "-"]),
            rejected => Ok(rejected),
        }
    }
}
