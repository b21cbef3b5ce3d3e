//! Refuses a program with too much static data, before clang writes all of it out.

use std::collections::HashSet;

use crate::facts::Use;
use crate::findings::{Finding, Findings};
use crate::link::{Linked, Place, SymbolId, Target};
use crate::obstacles::compiled_code;
use crate::report::ObstacleKind;
use crate::tokens::Span;

/// `lower` has the same limit, and applies it to the exact size of the linked program.
const LIMIT: u64 = 1 << 30;

const MEBIBYTE: u64 = 1 << 20;
const MOST_VARIABLES_SHOWN: usize = 5;

/// A variable of static storage.
#[derive(Clone, Copy)]
struct Variable {
    place: Place,
    size: u64,
}

pub fn check(linked: &Linked, main: SymbolId, findings: &mut Findings) {
    let reached = reachable(linked, main);
    let mut kept = Vec::new();
    let mut groups = Vec::new();
    for (unit, scanned) in linked.linked_units() {
        let (facts, is_compiled) = (&scanned.facts, compiled_code(scanned));
        let uses = facts
            .uses
            .iter()
            .filter(|found| is_compiled(found.name.start));
        let used: HashSet<usize> = uses.map(|found| found.symbol).collect();
        let globals = facts
            .symbols
            .iter()
            .enumerate()
            .filter_map(|(index, symbol)| {
                let definition = symbol.definition.as_ref()?;
                let is_emitted = symbol.is_external || symbol.is_kept || used.contains(&index);
                (is_emitted && !symbol.is_function).then_some((
                    index,
                    definition.name,
                    definition.size,
                ))
            });
        let locals = facts.static_locals.iter().filter_map(|&(name, size)| {
            let function = scanned.function_at(name.start)?;
            is_compiled(name.start).then_some((function.symbol, name, size))
        });
        let mut emitted = Vec::new();
        for (index, span, size) in globals.chain(locals) {
            let place = Place { unit, span };
            emitted.push(Variable { place, size });
            if reached.contains(&SymbolId { unit, index }) {
                kept.push(Variable { place, size });
            }
        }
        groups.push(emitted);
    }
    // The linker drops what nothing reaches, but clang must first write it to an object file.
    let mut groups = [kept].into_iter().chain(groups);
    if let Some(variables) = groups.find(|variables| total(variables) > LIMIT) {
        refuse(variables, linked, findings);
    }
}

fn total(variables: &[Variable]) -> u64 {
    let sizes = variables.iter().map(|variable| variable.size);
    sizes.fold(0, u64::saturating_add)
}

/// The definitions that `main`, a constructor or a variable's initialiser can lead to.
pub fn reachable(linked: &Linked, main: SymbolId) -> HashSet<SymbolId> {
    let definition = |unit, found: &Use| match linked.target(unit, found.symbol) {
        Target::Program(id) => Some(id),
        _ => None,
    };
    let kept = linked.symbols().filter(|(_, symbol)| symbol.is_kept);
    let mut waiting: Vec<SymbolId> = kept.map(|(id, _)| id).chain([main]).collect();
    for (unit, scanned) in linked.linked_units() {
        let uses = scanned.facts.uses.iter();
        let outside = uses.filter(|found| scanned.function_at(found.name.start).is_none());
        waiting.extend(outside.filter_map(|found| definition(unit, found)));
    }
    let mut reached = HashSet::new();
    while let Some(id) = waiting.pop() {
        if reached.insert(id)
            && let Some(function) = linked.body(id)
        {
            let uses = linked.units[id.unit].facts.uses[function.uses.clone()].iter();
            waiting.extend(uses.filter_map(|found| definition(id.unit, found)));
        }
    }
    reached
}

fn refuse(mut variables: Vec<Variable>, linked: &Linked, findings: &mut Findings) {
    variables.sort_by_key(|variable| std::cmp::Reverse(variable.size));
    let Variable { place, size } = variables[0];
    let text = |span: Span| String::from_utf8_lossy(span.of(&linked.units[place.unit].text));
    let name = text(place.span);
    let message = format!(
        "the program has {} MiB of static data, and the limit is {} MiB; `{name}` takes {} MiB",
        total(&variables).div_ceil(MEBIBYTE),
        LIMIT / MEBIBYTE,
        size.div_ceil(MEBIBYTE)
    );
    let mut finding = Finding::at(place, message).about(&name);
    let others = variables.iter().take(MOST_VARIABLES_SHOWN).skip(1);
    for other in others.filter(|other| other.size >= MEBIBYTE) {
        let label = format!("{} MiB", other.size.div_ceil(MEBIBYTE));
        finding = finding.see([other.place], &label);
    }
    let hint = "every job has its own copy; make the largest arrays smaller, \
                or allocate only as much as a job needs with malloc";
    findings.error(ObstacleKind::StaticDataLimit, finding, hint);
}
