//! What prep cannot repair: clang's errors, assembly, `long double` and undefined symbols.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use crate::clang::Diagnostic;
use crate::facts::{Remark, Scanned};
use crate::findings::{Finding, Findings};
use crate::link::{Linked, Place, SymbolId, Target};
use crate::report::{Obstacle, ObstacleKind};
use crate::static_data::reachable;
use crate::tokens::{Span, token_at};

/// Errors beyond the first few are mostly their echoes.
const MOST_ERRORS: usize = 20;

const ASSEMBLY_HINT: &str = "a job runs on no particular processor; select the program's plain C \
                             instead, often with -D, or write it under `#ifdef __HALIOTIS__`";

/// Whether a unit cannot be part of any program.
pub fn is_broken(scanned: &Scanned) -> bool {
    !scanned.errors.is_empty() || !assembly(scanned).is_empty()
}

/// Those of the `chosen` units that are broken, each with its first error.
pub fn first_errors(
    chosen: impl Iterator<Item = usize>,
    units: &[Scanned],
    read_source: &dyn Fn(&Path) -> Option<Vec<u8>>,
) -> Vec<(usize, Obstacle)> {
    let mut findings = Findings::new(units, read_source);
    let first_error = |unit: usize| {
        compile_errors(unit, &units[unit], &mut findings);
        refuse_assembly(unit, &units[unit], &mut findings);
        Some((unit, findings.report.obstacles.drain(..).next()?))
    };
    chosen.filter_map(first_error).collect()
}

pub fn compile_errors(unit: usize, scanned: &Scanned, findings: &mut Findings) {
    let place = |found: &Diagnostic| {
        Some(Place {
            unit,
            span: token_at(&scanned.text, found.offset?),
        })
    };
    let is_nested = |found: &Diagnostic| {
        found
            .message
            .starts_with("function definition is not allowed here")
    };
    // After a nested function clang knows neither its name nor, at times, where it ends.
    let has_nested = scanned.errors.iter().any(is_nested);
    for error in scanned
        .errors
        .iter()
        .filter(|error| is_nested(error) == has_nested)
        .take(MOST_ERRORS)
    {
        let mut finding = Finding::at(place(error), &error.message);
        for note in &error.notes {
            finding = finding.see(place(note), &note.message);
        }
        let mentions = |phrase| error.message.contains(phrase);
        let (kind, hint) = if has_nested {
            finding = Finding::at(place(error), "a function cannot be defined inside another");
            let hint = "nested functions are gcc's own; move this one out, and pass it the variables \
                        that it uses. If none is meant, a closing brace is missing above";
            (ObstacleKind::NestedFunction, hint)
        } else if mentions(" asm") || mentions("register name") {
            (ObstacleKind::InlineAssembly, ASSEMBLY_HINT)
        } else if mentions("variable length array in structure") {
            (
                ObstacleKind::CompileError,
                "only gcc allows this; use a pointer or a flexible array member",
            )
        } else if mentions("__builtin_") {
            (
                ObstacleKind::UnsupportedBuiltin,
                "use the standard C that does the same",
            )
        } else {
            (
                ObstacleKind::CompileError,
                "correct this line, or check the -D, -I and -std options that the file needs",
            )
        };
        findings.error(kind, finding, hint);
    }
}

pub fn obstacles(linked: &Linked, main: SymbolId, findings: &mut Findings) {
    let mut undefined: BTreeMap<&str, Vec<Place>> = BTreeMap::new();
    let reached = reachable(linked, main);
    for (unit, scanned) in linked.linked_units() {
        let is_compiled = compiled_code(scanned);
        // A library's file holds much that the program does not use.
        let matters = |offset| {
            let function = scanned.function_at(offset).map(|it| SymbolId {
                unit,
                index: it.symbol,
            });
            !linked.is_in_library(unit) || function.is_some_and(|id| reached.contains(&id))
        };
        refuse_assembly(unit, scanned, findings);
        let remarks = scanned.facts.remarks.iter();
        let long_doubles: Vec<Place> = remarks
            .filter(|(span, remark)| {
                matches!(remark, Remark::LongDouble)
                    && is_compiled(span.start)
                    && matters(span.start)
            })
            .map(|&(span, _)| Place { unit, span })
            .collect();
        if let [first, others @ ..] = &long_doubles[..] {
            let message =
                "`long double` has 128 bits here and 80 with gcc on x86-64, so results may differ";
            let finding = Finding::at(*first, message).see(others.iter().copied(), "and here");
            let hint = "`double` gives identical results and is much faster; \
                        `cargo haliotis verify` shows whether it matters";
            findings.warn(ObstacleKind::LongDouble, finding, hint);
        }

        for found in scanned
            .facts
            .uses
            .iter()
            .filter(|found| is_compiled(found.name.start))
        {
            let place = Place {
                unit,
                span: found.name,
            };
            let symbol = &scanned.facts.symbols[found.symbol];
            if linked.target(unit, found.symbol) == Target::Missing && !symbol.is_weak {
                undefined.entry(&symbol.link_name).or_default().push(place);
            }
        }
    }
    for (name, places) in undefined {
        let message =
            format!("`{name}` is used, but neither the program nor the C library defines it");
        let finding = Finding::at(places[0], message).about(name);
        let finding = finding.see(places[1..].iter().copied().take(4), "and here");
        let hint = "add the source that defines it: a job cannot link with a library of the host";
        findings.warn(ObstacleKind::UndefinedSymbol, finding, hint);
    }
}

fn refuse_assembly(unit: usize, scanned: &Scanned, findings: &mut Findings) {
    for span in assembly(scanned) {
        let finding = Finding::at(Place { unit, span }, "assembly cannot run in a job");
        findings.error(ObstacleKind::InlineAssembly, finding, ASSEMBLY_HINT);
    }
}

/// The assembly in the code that clang compiles.
fn assembly(scanned: &Scanned) -> Vec<Span> {
    let is_compiled = LazyCell::new(|| compiled_code(scanned));
    let remarks = scanned.facts.remarks.iter();
    remarks
        .filter(|(span, remark)| {
            matches!(remark, Remark::InlineAssembly) && is_compiled(span.start)
        })
        .map(|&(span, _)| span)
        .collect()
}

/// Tells whether an offset is in code that clang compiles. It drops unused static functions.
pub fn compiled_code(scanned: &Scanned) -> impl Fn(usize) -> bool {
    let symbols = &scanned.facts.symbols;
    let uses = scanned.facts.uses.iter();
    let outside_functions = uses.filter(|found| scanned.function_at(found.name.start).is_none());
    let mut waiting: Vec<usize> = outside_functions.map(|found| found.symbol).collect();
    waiting.extend(
        (0..symbols.len()).filter(|&index| symbols[index].is_external || symbols[index].is_kept),
    );
    let mut compiled = HashSet::new();
    while let Some(symbol) = waiting.pop() {
        let body = symbols[symbol]
            .definition
            .as_ref()
            .and_then(|definition| definition.body);
        if let Some(body) = body.filter(|_| compiled.insert(symbol)) {
            let uses = &scanned.facts.uses[scanned.facts.functions[body].uses.clone()];
            waiting.extend(uses.iter().map(|found| found.symbol));
        }
    }
    move |offset| {
        scanned
            .function_at(offset)
            .is_none_or(|function| compiled.contains(&function.symbol))
    }
}
