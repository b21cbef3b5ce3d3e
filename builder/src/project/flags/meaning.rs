//! What each of gcc's and clang's flags means for a guest.
//!
//! A flag is passed over in silence only if a table here says that it is harmless. In the tables a
//! name that ends in `*` stands for all that start so.

#[derive(Debug, PartialEq)]
pub enum Meaning {
    /// Such as `-I` or `-D`, with its value.
    Preprocessor(&'static str, String),
    /// A flag that changes what C means, as both clang and gcc spell it.
    Language(String),
    OptimisationLevel(String),
    OpenMp(bool),
    /// The list of `-fsanitize=`.
    Sanitizers(String),
    /// The language that `-x` gives the sources.
    SourceLanguage(String),
    /// It only tunes, checks or links a native build.
    Harmless,
    /// It may change what the program does, and a guest cannot follow it.
    Ignored(Reason),
    /// It is no flag, or it lacks its value.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    Arithmetic,
    Processor,
    WordSize,
    Checks,
    Instrumentation,
    Linker,
    PrecompiledHeader,
    Unsupported,
    Unknown,
}

/// Each with the long spelling that gcc also takes.
const PREPROCESSOR: &[(&str, &str)] = &[
    ("-I", "--include-directory"),
    ("-idirafter", "--include-directory-after"),
    ("-iquote", "--iquote"),
    ("-isystem", "--isystem"),
    ("-D", "--define-macro"),
    ("-U", "--undefine-macro"),
    ("-include", "--include"),
    ("-imacros", "--imacros"),
];

/// The other flags whose value may be the next argument.
const WITH_VALUE: &str = "-o -l -L -B -T -e -u -x -z -MF -MT -MQ -MJ -Xassembler -Xlinker -mllvm
    -include-pch -iprefix -iwithprefix -iwithprefixbefore -isysroot -imultilib -target -arch
    -aux-info -dumpbase -dumpdir -specs --param --std --sysroot --serialize-diagnostics";

/// The `-f` options that a guest follows, each of which also has a `-fno-` form.
const DIALECT_OPTIONS: &str = "wrapv strict-aliasing strict-overflow signed-char unsigned-char
    short-enums gnu89-inline ms-extensions dollars-in-identifiers asm builtin trigraphs";

/// The first row that lists a flag gives its reason. `None` is for the harmless ones.
const NOT_FOLLOWED: &[(Option<Reason>, &str)] = &[
    (
        None,
        "-fsanitize-* -fno-sanitize* -fno-trapv
         -fno-fast-math -fno-finite-math-only -fno-unsafe-math-optimizations -fno-associative-math
         -fno-reciprocal-math -ffp-contract=off -fexcess-precision=* -fmath-errno -fsigned-zeros
         -mfpmath=sse -march=x86-64 -march=x86-64-v2 -fexec-charset=UTF-8 -fexec-charset=utf-8
         -finput-charset=UTF-8 -finput-charset=utf-8 --target=x86_64* -target=x86_64*",
    ),
    (
        Some(Reason::Arithmetic),
        "-ffast-math -funsafe-math-optimizations -ffinite-math-only -fassociative-math
         -freciprocal-math -fno-signed-zeros -ffp-contract=* -ffp-model=* -fcx-* -frounding-math
         -mfpmath=* -mrecip* -mdaz-ftz -mpc*",
    ),
    (Some(Reason::Processor), "-march=* -mcpu=* -mfma* -mavx* -xHost"),
    (Some(Reason::WordSize), "-m32 -mx32 -m16"),
    (Some(Reason::Checks), "-ftrapv -fbounds-check"),
    (
        Some(Reason::Instrumentation),
        "--coverage -coverage -pg -fprofile-arcs -ftest-coverage -fprofile-generate*
         -fprofile-instr-generate* -fcoverage-mapping -finstrument-functions*",
    ),
    (Some(Reason::Linker), "-T* -e=* -nostartfiles"),
    (Some(Reason::PrecompiledHeader), "-include-pch=*"),
    (
        Some(Reason::Unsupported),
        "-fshort-wchar -fsingle-precision-constant -funsigned-bitfields -fexec-charset=*
         -finput-charset=* -fwide-exec-charset=* -fplan9-extensions -fblocks -fopenacc -fplugin*
         -ftrivial-auto-var-init=* -fsso-struct=* -mms-bitfields -mlong-double-* -malign-double
         -nostdinc -undef -traditional* -I- -iprefix* -iwithprefix* -isysroot* --sysroot=* -specs=*
         --specs=* -target=* --target=*",
    ),
    (
        None,
        "-W* -w -pedantic* --pedantic* -g* -pipe -c -o* -M* -H -Qunused-arguments -save-temps*
         -l* -L* -B* -u=* -z=* -s -static* -shared* -rdynamic -pie -no-pie -nostdlib -nodefaultlibs
         -no-canonical-prefixes -Xassembler=* -mllvm=* --param=* -aux-info=* -dump*
         --serialize-diagnostics=* -emit-pch -m64 -mtune=* -mno-* -msse* -mssse3 -mmmx -mpopcnt -mbmi*
         -mlzcnt -maes -mpclmul -mf16c -mcx16 -msha -mcmodel=* -momit-leaf-frame-pointer -mtls-*
         -mstackrealign -mprefer-* -mpreferred-* -mbranch* -mindirect-* -mfunction-return=*",
    ),
];

/// The harmless `-f` options, each of which also has a `-fno-` form.
const HARMLESS_OPTIONS: &str = "PIC pic PIE pie plt common hosted permissive exceptions rtti
    visibility* semantic-interposition stack-* cf-protection* hardened omit-frame-pointer
    function-sections data-sections unwind-tables asynchronous-unwind-tables lto* fat-lto-objects use-ld=* use-linker-plugin
    whole-program inline* keep-inline-functions unroll* peel-loops tree-* vectorize slp-vectorize
    vect-* loop-* graphite* ipa-* gcse* align-* schedule-* sched-* strength-reduce
    expensive-optimizations prefetch-loop-arrays rename-registers reorder-* toplevel-reorder
    optimize-sibling-calls force-* defer-pop tracer web split-* unswitch-loops jump-tables
    merge-* delete-null-pointer-checks aggressive-loop-optimizations strict-flex-arrays*
    zero-call-used-regs* zero-initialized-in-bss float-store trapping-math math-errno openmp-simd
    diagnostics-* color-diagnostics ansi-escape-codes caret-diagnostics message-length=* show-*
    max-errors=* error-limit=* analyzer opt-info* dump-* verbose-asm ident debug-* var-tracking*
    standalone-debug eliminate-* record-gcc-switches random-seed=* pch-* profile-use*
    profile-correction tls-model=* integrated-as addrsig";

/// Linker options that change which code runs, or how much stack it has.
const LINKER_OPTIONS: &str = "--wrap* -wrap* --defsym* -defsym* -e --entry* -T* --script* -init*
    -fini* stack-size=* -zstack-size=* --stack --stack=*";

/// A flag and its value in one spelling: `-x c` and `--std c99` become `-x=c` and `--std=c99`.
pub fn joined(flag: String, rest: &mut impl Iterator<Item = String>) -> String {
    let is_preprocessor = PREPROCESSOR
        .iter()
        .any(|(short, long)| flag == *short || flag == *long);
    match (is_preprocessor || lists(WITH_VALUE, &flag))
        .then(|| rest.next())
        .flatten()
    {
        Some(value) if flag == "-Xlinker" => format!("-Wl,{value}"),
        Some(value) if is_preprocessor && !flag.starts_with("--") => flag + &value,
        Some(value) => format!("{flag}={value}"),
        None => flag,
    }
}

/// `flag` holds its value, as [`joined`] makes it.
pub fn meaning_of(flag: &str) -> Meaning {
    let option = flag.strip_prefix("-fno-").or(flag.strip_prefix("-f"));
    let row = NOT_FOLLOWED.iter().find(|(_, flags)| lists(flags, flag));
    if !flag.starts_with('-') || lists(WITH_VALUE, flag) {
        Meaning::Other
    } else if flag
        .strip_prefix("-Wl,")
        .is_some_and(|list| list.split(',').any(|one| lists(LINKER_OPTIONS, one)))
    {
        Meaning::Ignored(Reason::Linker)
    } else if let Some(list) = flag.strip_prefix("-fsanitize=") {
        Meaning::Sanitizers(list.into())
    } else if let Some((reason, _)) = row {
        reason.map_or(Meaning::Harmless, Meaning::Ignored)
    } else if let Some(meaning) = preprocessor(flag) {
        meaning
    } else if let Some(dialect) = flag.strip_prefix("-std=").or(flag.strip_prefix("--std=")) {
        Meaning::Language(standard(dialect))
    } else if let Some(level) = flag.strip_prefix("-O") {
        Meaning::OptimisationLevel(if level.is_empty() { "1" } else { level }.into())
    } else if let Some(language) = flag.strip_prefix("-x") {
        Meaning::SourceLanguage(language.trim_start_matches('=').into())
    } else if let Some(map) = flag.strip_prefix("-ffile-prefix-map=") {
        Meaning::Language(format!("-fmacro-prefix-map={map}"))
    } else if lists(
        "-fno-builtin-* -fpack-struct* -fno-pack-struct -fmacro-prefix-map=*",
        flag,
    ) || option
        .is_some_and(|option| lists(DIALECT_OPTIONS, option) && flag != "-ftrigraphs")
    {
        Meaning::Language(flag.into())
    } else if option.is_some_and(|option| lists("openmp openmp=*", option)) {
        Meaning::OpenMp(!flag.starts_with("-fno-"))
    } else if option.is_some_and(|option| lists(HARMLESS_OPTIONS, option)) {
        Meaning::Harmless
    } else {
        match flag {
            "-ansi" | "--ansi" => Meaning::Language(standard("c89")),
            "-trigraphs" | "-ftrigraphs" => Meaning::Language("-trigraphs".into()),
            "-ffreestanding" => Meaning::Language("-fno-builtin".into()),
            "-pthread" => Meaning::Preprocessor("-D", "_REENTRANT".into()),
            _ => Meaning::Ignored(Reason::Unknown),
        }
    }
}

/// The `-std=` flag for a dialect. Compilers before 2024 know C23 only as C2x.
pub fn standard(dialect: &str) -> String {
    match dialect {
        "c23" | "iso9899:2024" => "-std=c2x".into(),
        "gnu23" => "-std=gnu2x".into(),
        _ => format!("-std={dialect}"),
    }
}

fn preprocessor(flag: &str) -> Option<Meaning> {
    PREPROCESSOR.iter().find_map(|&(short, long)| {
        let after_long = || flag.strip_prefix(long)?.strip_prefix('=');
        Some(match flag.strip_prefix(short).or_else(after_long)? {
            "" => Meaning::Other,
            value => Meaning::Preprocessor(short, value.into()),
        })
    })
}

fn lists(table: &str, name: &str) -> bool {
    table.split_whitespace().any(|listed| {
        listed
            .strip_suffix('*')
            .map_or(name == listed, |start| name.starts_with(start))
    })
}

impl Reason {
    /// What follows "FLAG is ignored".
    pub fn explanation(self) -> &'static str {
        match self {
            Self::Arithmetic => {
                "a job does its arithmetic as written and rounds to nearest, so its last digits may differ from those of such a native build"
            }
            Self::Processor => {
                "a job has no vector extensions and fuses no multiplication with an addition, so its last digits may differ from those of such a native build"
            }
            Self::WordSize => "pointers and `long` have 64 bits in a job",
            Self::Checks => {
                "a job gets no such checks, so an error that they would catch may go unseen"
            }
            Self::Instrumentation => "a job is not instrumented, and writes no profile or coverage",
            Self::Linker => {
                "a job is linked otherwise; rename symbols with -D, and give a runner --stack for more stack"
            }
            Self::PrecompiledHeader => {
                "a precompiled header cannot be read; give its source to -include"
            }
            Self::Unsupported => "a job cannot be built so, and the program may behave differently",
            Self::Unknown => {
                "Haliotis does not know what that changes, so compare some results with your own build's"
            }
        }
    }
}
