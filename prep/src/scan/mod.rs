//! The libclang pass: one unit in, its facts out.
#![allow(non_upper_case_globals)]

mod arguments;
mod declarations;
mod expressions;
mod rescue;
mod statements;

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use clang_sys::{CXCursor_FunctionDecl, CXCursor_VarDecl};

use crate::clang::{Cursor, Diagnostic, Library, Parsed};
use crate::facts::{Facts, Function, Remark, Scanned};
use crate::lines::LineMap;
use crate::signature::Signature;
use crate::tokens::{Span, is_word, token_at};
use crate::{Error, Unit};

/// Scans the units on all cores.
pub fn scan_all<'a>(
    library: &Library,
    units: &[&'a Unit],
    flags: &[String],
    on_scanned: &(dyn Fn() + Sync),
) -> Result<Vec<Scanned<'a>>, Error> {
    let next = AtomicUsize::new(0);
    let work = || {
        let claim = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&i| i < units.len());
        let scanned = std::iter::from_fn(claim).map(|i| (i, scan(library, units[i], flags)));
        scanned.inspect(|_| on_scanned()).collect::<Vec<_>>()
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let mut results = thread::scope(|scope| {
        let spawn = |_| {
            thread::Builder::new()
                .stack_size(STACK_SIZE)
                .spawn_scoped(scope, work)
        };
        let workers: Result<Vec<_>, _> = (0..cores.min(units.len())).map(spawn).collect();
        let finished = workers
            .map_err(Error::Thread)?
            .into_iter()
            .map(|worker| worker.join());
        let results =
            finished.flat_map(|done| done.unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        Ok(results.collect::<Vec<_>>())
    })?;
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// The true type of a function or variable of the libc.
pub enum Declared {
    Function(Signature),
    Variable { size: u64 },
}

/// Everything that some preprocessed headers declare.
pub fn declarations(
    library: &Library,
    text: &[u8],
    flags: &[String],
) -> Result<HashMap<String, Declared>, Error> {
    let flags: Vec<&str> = flags.iter().map(String::as_str).collect();
    let path = "the libc's headers".into();
    let parsed = Parsed::new(library, text, &flags).map_err(|code| Error::Parse { path, code })?;
    let read = |cursor: Cursor| {
        let declared = match cursor.kind() {
            CXCursor_FunctionDecl => Declared::Function(Signature::of(cursor.ty())?),
            CXCursor_VarDecl => Declared::Variable {
                size: cursor.ty().size(),
            },
            _ => return None,
        };
        Some((cursor.name(), declared))
    };
    Ok(parsed
        .root()
        .children()
        .into_iter()
        .filter_map(read)
        .collect())
}

/// The walk recurses as deeply as expressions nest, and generated C nests without restraint.
const STACK_SIZE: usize = 256 << 20;

/// A rescue can uncover an error that calls for another.
const MOST_RESCUES: usize = 4;

/// Is about a function that has the name of a builtin, and another type.
const OWN_TYPE_WARNING: &str = "-Wincompatible-library-redeclaration";

/// The warnings that tell of legacy code. `-Wreturn-type` includes errors that are not wanted.
const WARNINGS: &[&str] = &[
    "-ferror-limit=0",
    "-fno-spell-checking",
    "-Wno-everything",
    "-Wimplicit-int",
    OWN_TYPE_WARNING,
    "-Wno-error=implicit-int",
    "-Wuninitialized",
    "-Wreturn-type",
    "-Wno-error=return-type",
];

fn scan<'a>(library: &Library, unit: &'a Unit, flags: &[String]) -> Result<Scanned<'a>, Error> {
    let flags = flags.iter().chain(&unit.flags).map(String::as_str);
    let flags: Vec<&str> = flags
        .filter(|&flag| flag != "-w")
        .chain(WARNINGS.iter().copied())
        .collect();
    let mut text = Cow::from(&unit.text[..]);
    let mut rescued = Vec::new();
    let mut added_flags: Vec<String> = Vec::new();
    let mut rescues = 0;
    loop {
        let failed = |code| Error::Parse {
            path: unit.path.clone(),
            code,
        };
        let added = added_flags.iter().map(String::as_str);
        let flags: Vec<&str> = flags.iter().copied().chain(added).collect();
        let parsed = Parsed::new(library, &text, &flags).map_err(failed)?;
        let lines = LineMap::new(&text);
        let is_error = |found: &Diagnostic| found.is_error && found.flag.is_empty();
        let (errors, warnings): (Vec<_>, Vec<_>) =
            parsed.diagnostics().into_iter().partition(is_error);

        let mut patch = rescue::rescue(&text, &lines, &errors, &mut rescued);
        if !patch.is_empty() && rescues < MOST_RESCUES {
            rescues += 1;
            added_flags.append(&mut patch.flags);
            text = patch.apply(&text, &lines).into();
            continue;
        }

        let mut scanner = Scanner::new(&text, uses_gnu_inline(&flags));
        scanner.unit(parsed.root());
        let mut facts = scanner.facts;
        facts
            .remarks
            .extend(warnings.iter().filter_map(|warning| remark(&text, warning)));
        facts.remarks.extend(
            rescued
                .into_iter()
                .filter_map(|done| done.locate(&text, &lines)),
        );
        // A repair's pragma would give such a function the builtin's attributes, such as `const`.
        let own_types = warnings
            .iter()
            .filter(|found| found.flag == OWN_TYPE_WARNING);
        let names = own_types.filter_map(|found| Some(token_at(&text, found.offset?).of(&text)));
        added_flags.extend(names.map(no_builtin));
        let mut seen = HashSet::new();
        facts
            .remarks
            .retain(|(span, remark)| seen.insert((*span, std::mem::discriminant(remark))));
        facts.remarks.sort_by_key(|(span, _)| *span);
        return Ok(Scanned {
            text,
            lines,
            added_flags,
            errors,
            facts,
        });
    }
}

/// The flag that makes clang forget a builtin.
pub fn no_builtin(name: &[u8]) -> String {
    format!("-fno-builtin-{}", String::from_utf8_lossy(name))
}

fn remark(text: &[u8], warning: &Diagnostic) -> Option<(Span, Remark)> {
    let span = token_at(text, warning.offset?);
    match (warning.flag.as_str(), span.of(text)) {
        ("-Wimplicit-int", _) => Some((span, Remark::ImplicitInt)),
        ("-Wreturn-type", b"}") => Some((span, Remark::FallsOffEnd)),
        ("-Wuninitialized" | "-Wsometimes-uninitialized", _) => {
            let cure = warning
                .notes
                .iter()
                .find(|note| note.message.starts_with("initialize the variable"))?;
            let end = token_at(text, cure.offset?);
            let before = &text[..cure.offset?];
            let length = before
                .iter()
                .rev()
                .take_while(|&&byte| is_word(byte))
                .count();
            let name = Span::new(before.len() - length, before.len());
            let is_plain = length > 0 && matches!(end.of(text), b"," | b";");
            is_plain.then_some((name, Remark::Uninitialised { end }))
        }
        _ => None,
    }
}

/// Whether `inline` and `extern inline` have the meanings that they had before C99.
fn uses_gnu_inline(flags: &[&str]) -> bool {
    let standard = flags
        .iter()
        .rfind(|flag| flag.starts_with("-std=") || **flag == "-ansi");
    let is_old = |flag: &&str| {
        ["89", "90", "199409", "ansi"]
            .iter()
            .any(|end| flag.ends_with(end))
    };
    standard.is_some_and(is_old) || flags.contains(&"-fgnu89-inline")
}

/// The state of a walk over one unit. The other files of this folder hold its methods.
struct Scanner<'a> {
    text: &'a [u8],
    gnu_inline: bool,
    facts: Facts,
    symbol_by_name: HashMap<String, usize>,
    /// Where calls have declared functions.
    implicit_declarations: HashSet<usize>,
    /// The names and calls that have been recorded. libclang shows some expressions twice, such as
    /// the first operand of `a ?: b`.
    recorded: HashSet<Span>,
    body: Body,
}

/// The state of a walk over one function.
#[derive(Default)]
struct Body {
    function: Function,
    /// False outside a function's braces, where no statement can be added.
    is_inside: bool,
    has_scalar_result: bool,
    has_long_double: bool,
    /// The number of `return`, `goto`, `break` and `continue` statements so far.
    jumps: usize,
    /// The labels whose address is taken.
    labels: HashSet<Vec<u8>>,
    has_computed_goto: bool,
    trace: arguments::Trace,
}

impl<'a> Scanner<'a> {
    fn new(text: &'a [u8], gnu_inline: bool) -> Self {
        Self {
            text,
            gnu_inline,
            facts: Facts::default(),
            symbol_by_name: HashMap::new(),
            implicit_declarations: HashSet::new(),
            recorded: HashSet::new(),
            body: Body::default(),
        }
    }

    /// A declaration's name, or the first token of anything else.
    fn token(&self, cursor: Cursor) -> Span {
        token_at(self.text, cursor.offset())
    }

    fn remark(&mut self, span: Span, remark: Remark) {
        self.facts.remarks.push((span, remark));
    }
}
