//! The port report: what prep found and did, in the form that `check --format json` prints.

use serde::{Deserialize, Serialize};

/// Raised whenever a field changes its meaning or goes away.
pub const REPORT_VERSION: u32 = 1;

/// What a program needs from Haliotis, and what stands in its way.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub version: u32,
    pub entry: Option<EntryPoint>,
    pub libc_calls: Vec<LibcCall>,
    pub exit_paths: Vec<ExitPath>,
    pub yield_points: Vec<YieldPoint>,
    pub recursion: Vec<Cycle>,
    pub repairs: Vec<Repair>,
    pub obstacles: Vec<Obstacle>,
}

impl Report {
    /// Whether the program is known not to build.
    pub fn has_errors(&self) -> bool {
        self.count(Severity::Error) > 0
    }

    /// Whether the program names a symbol that nothing defines. Only a link can tell if that is an
    /// error, since the optimiser may remove the use, as it may with gcc.
    pub fn needs_link(&self) -> bool {
        let mut obstacles = self.obstacles.iter();
        obstacles.any(|obstacle| obstacle.kind == ObstacleKind::UndefinedSymbol)
    }

    /// Takes the symbols that the linker missed, none if it succeeded. Their uses become errors,
    /// and the warnings about other undefined symbols go.
    pub fn resolve_undefined(&mut self, missing: &[String]) {
        self.obstacles.retain_mut(|obstacle| {
            if obstacle.kind != ObstacleKind::UndefinedSymbol {
                return true;
            }
            obstacle.severity = Severity::Error;
            let symbol = obstacle.symbol.as_ref();
            symbol.is_some_and(|symbol| missing.contains(symbol))
        });
    }

    pub(crate) fn count(&self, severity: Severity) -> usize {
        let obstacles = self.obstacles.iter();
        obstacles.filter(|found| found.severity == severity).count()
    }
}

impl Default for Report {
    fn default() -> Self {
        Self {
            version: REPORT_VERSION,
            entry: None,
            libc_calls: Vec::new(),
            exit_paths: Vec::new(),
            yield_points: Vec::new(),
            recursion: Vec::new(),
            repairs: Vec::new(),
            obstacles: Vec::new(),
        }
    }
}

/// A place in the user's own source.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Site {
    pub file: String,
    pub line: u32,
    /// Counts characters, from 1.
    pub column: u32,
    /// The number of characters to underline.
    pub length: u32,
    pub function: Option<String>,
    /// The source line.
    pub text: String,
}

/// Where the program starts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", content = "site", rename_all = "kebab-case")]
pub enum EntryPoint {
    Main(Site),
    FuzzerHarness(Site),
}

/// One function of the libc, and every place that calls it or takes its address.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LibcCall {
    pub name: String,
    pub served_by: String,
    pub sites: Vec<Site>,
}

/// A call or a `return` that always ends the job.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ExitPath {
    pub site: Site,
    /// The function called, the wrappers below it, and last the libc's function: `die`, `exit`.
    /// It is empty for a `return` from `main`.
    pub through: Vec<String>,
}

/// A place where a job can give way to others. The optimiser may remove some, by inlining.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct YieldPoint {
    pub site: Site,
    pub reason: YieldReason,
    pub callee: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum YieldReason {
    /// A call to `hal_yield()`.
    Explicit,
    RecursiveCallee,
    IndirectCall,
    /// The callee is too large to be inlined as a tasklet.
    LargeCallee,
    /// The callee holds a yield point itself.
    YieldingCallee,
    /// The head of a loop that holds another yield point.
    LoopHead,
}

/// Functions that can all reach each other by direct calls.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cycle {
    pub functions: Vec<String>,
    /// The calls of one shortest round trip from the first function.
    pub calls: Vec<Site>,
}

/// Something that was changed in the annotated source, or accepted as gcc accepts it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Repair {
    pub kind: RepairKind,
    pub site: Site,
    /// What was found.
    pub message: String,
    /// What was done about it.
    pub action: String,
    pub related: Vec<Related>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RepairKind {
    KnrDefinition,
    ImplicitInt,
    ImplicitDeclaration,
    ConflictingDeclaration,
    SignatureMismatch,
    MiscastFunctionPointer,
    CommonSymbol,
    InlineWithoutDefinition,
    MainForm,
    NeverReturns,
    MissingReturn,
    OwnLibcName,
    ArgumentOrder,
    /// No report holds this now, since every variadic argument is passed as on x86-64.
    VariadicArgument,
    Uninitialised,
    GccExtension,
}

/// Something that stops the build, or that may make a result differ from gcc's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Obstacle {
    pub severity: Severity,
    pub kind: ObstacleKind,
    pub symbol: Option<String>,
    /// Absent where no line is at fault, as when there is no `main`.
    pub site: Option<Site>,
    pub message: String,
    /// A way round it.
    pub hint: String,
    pub related: Vec<Related>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ObstacleKind {
    CompileError,
    InlineAssembly,
    NestedFunction,
    UnsupportedBuiltin,
    UndefinedSymbol,
    DuplicateSymbol,
    NoMain,
    SeveralMains,
    UnsupportedCall,
    LongDouble,
    ArgumentOrder,
    VariadicMiscast,
    StaticDataLimit,
    /// A function of the libc behaves differently from glibc's.
    LibcDifference,
    /// The last bit of a maths function's result can differ. A build does not show these.
    MathsRounding,
}

/// Another place that a finding is about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Related {
    pub site: Site,
    pub label: String,
}
