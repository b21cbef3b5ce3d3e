//! The first stage of a build: preprocessed C in, a port report and annotated C out.
//!
//! [`prepare`] sees every file of a program at once, so it can repair what a compiler cannot, such
//! as prototypes that disagree. It loads libclang and does no other I/O of its own.
//!
//! `scan` walks a unit's syntax tree and leaves `facts`. `selection` scans the units that may be
//! needed, while `entry` finds the start and `members` the units that it leads to. `link` joins those
//! into one program, and `graph` follows its calls. Then `survey`, `obstacles`, `static_data` and
//! `repair` add to the `findings`, which are the report and a `patch` for each unit.

mod clang;
mod entry;
mod exports;
mod facts;
mod findings;
mod graph;
mod libc_names;
mod lines;
mod link;
mod members;
mod obstacles;
mod outline;
mod patch;
mod prototype;
mod render;
mod repair;
mod report;
mod scan;
mod selection;
mod signature;
mod sites;
mod static_data;
mod survey;
mod tokens;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use exports::Exports;
pub use outline::{may_define, may_use};
pub use prototype::{Parameter, Prototype};
pub use render::Detail;
pub use report::{
    Cycle, EntryPoint, ExitPath, LibcCall, Obstacle, ObstacleKind, REPORT_VERSION, Related, Repair,
    RepairKind, Report, Severity, Site, YieldPoint, YieldReason,
};

/// The clang flags under which legacy C means what it means to gcc. Annotated sources must be
/// compiled with them, and the user's own `-std=` goes after them.
///
/// What gcc only warns of, such as implicit `int`, clang refuses unless its warnings are off.
pub const LANGUAGE_FLAGS: &[&str] = &[
    "-std=gnu17",
    "-fno-finite-loops",
    "-fbracket-depth=1024",
    "-Wno-everything",
];

/// The function at which a libFuzzer harness starts.
pub const HARNESS: &str = "LLVMFuzzerTestOneInput";

/// A C file that includes the libc's headers. See [`Libc::declarations`].
pub const LIBC_DECLARATIONS_SOURCE: &str = include_str!("libc_declarations.c");

/// Analyses a whole program and repairs it.
///
/// Faults in the program are not an `Err`: they are obstacles in the report.
pub fn prepare(program: &Program) -> Result<Prepared, Error> {
    let library = load(program.libclang)?;
    let listed = program.units.len();
    let (units, start, members) = selection::select(&library, program)?;

    let mut findings = findings::Findings::new(&units, program.read_source);
    let main = start.report(&units, &members.linked, program, &mut findings);
    members.warn_of_choices(&units, program, &mut findings);
    let unlinked = (0..listed).filter(|unit| {
        members.priorities[*unit] != members::Priority::OtherProgram
            && !members.linked.contains(unit)
    });
    let left_out = obstacles::first_errors(unlinked, &units, program.read_source);
    let linked = link::Linked::new(&units, members, program.libc);
    for (unit, scanned) in linked.linked_units() {
        obstacles::compile_errors(unit, scanned, &mut findings);
    }
    // A unit with errors has a tree with holes, which would only lead to false findings.
    if linked
        .linked_units()
        .all(|(_, scanned)| scanned.errors.is_empty())
    {
        let graph = graph::CallGraph::new(&linked);
        survey::survey(&linked, &graph, &mut findings);
        if let Some(main) = main {
            obstacles::obstacles(&linked, main, &mut findings);
            static_data::check(&linked, main, &mut findings);
            let libc_types = match repair::needs_libc_types(&linked) {
                true => {
                    scan::declarations(&library, &program.libc.declarations, program.clang_flags)?
                }
                false => Default::default(),
            };
            repair::repair(&linked, &graph, &libc_types, main, &mut findings);
        }
    }

    let (report, mut patches) = findings.finish();
    let annotate = |(unit, scanned): (usize, &facts::Scanned)| Annotated {
        unit: if unit < listed {
            UnitId::Listed(unit)
        } else {
            UnitId::HarnessDriver
        },
        flags: [&scanned.added_flags[..], &patches[unit].flags].concat(),
        overridden: std::mem::take(&mut patches[unit].overridden),
        text: std::mem::take(&mut patches[unit]).apply(&scanned.text, &scanned.lines),
    };
    let sources = linked.linked_units().map(annotate).collect();
    Ok(Prepared {
        report,
        sources,
        left_out,
        is_start_named: start.is_named,
    })
}

/// Makes a unit of the libc pass its variadic arguments as [`prepare`] makes a program's. That is
/// the only change that the libc needs.
pub fn prepare_libc_unit(unit: &Unit, libclang: &Path) -> Result<Vec<u8>, Error> {
    let scanned = scan::scan_all(&load(libclang)?, &[unit], &[], &|| {})?.remove(0);
    let mut patch = patch::Patch::default();
    repair::variadic::repair(scanned.facts.variadic_calls.values(), &mut patch);
    Ok(patch.apply(&scanned.text, &scanned.lines))
}

/// What each unit of a library defines and needs.
pub fn exports(
    units: &[Unit],
    libclang: &Path,
    clang_flags: &[String],
    on_scanned: &(dyn Fn() + Sync),
) -> Result<Vec<Exports>, Error> {
    exports::list(
        &load(libclang)?,
        &Vec::from_iter(units),
        clang_flags,
        on_scanned,
    )
}

/// The types of a function, or why another language cannot call it, if the unit defines it.
pub fn prototype(
    unit: &Unit,
    name: &str,
    libclang: &Path,
    clang_flags: &[String],
) -> Result<Option<Result<Prototype, String>>, Error> {
    prototype::find(&load(libclang)?, unit, name, clang_flags)
}

fn load(libclang: &Path) -> Result<clang::Library, Error> {
    clang::Library::load(libclang).map_err(|error| Error::Libclang {
        path: libclang.into(),
        cause: error.to_string(),
    })
}

/// Everything that [`prepare`] needs to know.
pub struct Program<'a> {
    pub units: &'a [Unit],
    /// The index of the unit whose `main` is the program's. The other units then link as from an
    /// archive: only those that define something that is needed.
    pub main: Option<usize>,
    /// A `main` that calls `LLVMFuzzerTestOneInput`. It is linked if the program is such a harness.
    pub harness_driver: Option<&'a Unit>,
    pub libc: &'a Libc,
    /// The libclang of the clang that will compile the annotated sources.
    pub libclang: &'a Path,
    /// The flags that all units are compiled with: the target and [`LANGUAGE_FLAGS`].
    pub clang_flags: &'a [String],
    /// Reads a file that a line marker names, so that findings show the user's own line.
    pub read_source: &'a (dyn Fn(&Path) -> Option<Vec<u8>> + Sync),
    /// Is called when a unit has been scanned, with the number of units known to need that so far.
    pub on_scanned: &'a (dyn Fn(usize) + Sync),
}

/// One translation unit.
#[derive(Clone, Debug)]
pub struct Unit {
    /// The source file, as messages should name it.
    pub path: PathBuf,
    /// The output of `clang -E`, with its line markers. The libc's headers must have been found
    /// through `-isystem`.
    pub text: Vec<u8>,
    /// Flags for this unit alone, such as `-std=`. They follow [`Program::clang_flags`].
    pub flags: Vec<String>,
    pub origin: Origin,
}

/// How a unit came to be among a program's. The definitions of an earlier kind win.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The user specified this very file.
    Named,
    /// It is in a folder or a compilation database.
    Found,
    /// It is in a library, and is only linked if the program needs it.
    Library,
}

impl Unit {
    fn is_named(&self) -> bool {
        self.origin == Origin::Named
    }
}

/// What the guest's libc offers.
#[derive(Clone, Debug, Default)]
pub struct Libc {
    /// Every function and variable that a program can link with, and what serves it.
    pub symbols: BTreeMap<String, Service>,
    /// [`LIBC_DECLARATIONS_SOURCE`] after `clang -E`. It gives the true types of the functions that
    /// a program declares by hand or not at all.
    pub declarations: Vec<u8>,
}

/// What serves one name of the libc.
#[derive(Clone, Debug)]
pub struct Service {
    /// A short phrase that completes "served by", such as "musl" or "the job's private files".
    pub provider: String,
    /// False for a call that always fails with ENOSYS, such as `fork`.
    pub works: bool,
    pub difference: Option<Difference>,
}

/// How a function of the libc differs from glibc's.
#[derive(Clone, Debug)]
pub struct Difference {
    /// Whether only the last bit of a maths result can differ.
    pub is_last_bit: bool,
    pub what: String,
    pub hint: String,
}

/// The result of [`prepare`].
#[derive(Debug, Serialize, Deserialize)]
pub struct Prepared {
    pub report: Report,
    /// The units to compile and link. One of them defines the libc's way into the program,
    /// `int __hal_main(int, char **, char **)`, whatever form `main` has.
    pub sources: Vec<Annotated>,
    /// The units that are not linked and are known not to compile, each with its first error.
    pub left_out: Vec<(usize, Obstacle)>,
    /// Whether the program starts in a file that the user specified.
    pub is_start_named: bool,
}

/// A unit with its repairs, still preprocessed, and with the same file names and line numbers.
#[derive(Debug, Serialize, Deserialize)]
pub struct Annotated {
    pub unit: UnitId,
    pub text: Vec<u8>,
    /// What the repairs need beyond [`Unit::flags`].
    pub flags: Vec<String>,
    /// The directives that a native build must put before the original source, so that its
    /// definitions give way to those of named units as they do here.
    pub overridden: Vec<String>,
}

/// Where an annotated source came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum UnitId {
    /// An index into [`Program::units`].
    Listed(usize),
    HarnessDriver,
}

/// A failure of the tools, as opposed to a fault in the program.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot load {path}: {cause}\nhint: `cargo haliotis doctor` says how to install it")]
    Libclang { path: PathBuf, cause: String },
    #[error("libclang could not parse {path} (code {code})\nhint: check the flags for this file")]
    Parse { path: PathBuf, code: i32 },
    #[error("cannot start a thread: {0}\nhint: check the limits on memory and processes")]
    Thread(std::io::Error),
}
