//! Names that are defined more than once, in the program or in it and the libc, or not quite once.

use super::LibcTypes;
use crate::facts::{Strength, Symbol};
use crate::findings::{Finding, Findings};
use crate::libc_names;
use crate::link::{Linked, Place, SymbolId, Target};
use crate::report::{ObstacleKind, RepairKind};
use crate::scan::{Declared, no_builtin};
use crate::tokens::{Span, tokens};

pub fn repair(linked: &Linked, libc_types: &LibcTypes, findings: &mut Findings) {
    for (&name, rivals) in &linked.definitions {
        let winner = rivals[0];
        let Some(definition) = linked.definition(winner) else {
            continue;
        };
        let is_tentative =
            definition.strength == Strength::Common && !linked.symbol(winner).is_function;
        match (definition.strength, libc_types.get(name)) {
            (Strength::InlineOnly { gnu }, _) => {
                emit_inline_function(linked, winner, gnu, findings)
            }
            (_, Some(&Declared::Variable { size })) if is_tentative && size == definition.size => {
                rivals
                    .iter()
                    .for_each(|&id| refer_to_libc(linked, id, findings));
            }
            _ => {
                merge(linked, rivals, findings);
                if linked.libc.symbols.contains_key(name) {
                    claim_libc_name(linked, winner, findings);
                }
            }
        }
    }
    check_kinds(linked, findings);
}

/// The name under which a definition is linked. One that has a name of the libc gets another, so
/// that the libc's own calls do not reach it. They would not with glibc.
pub fn linked_name(linked: &Linked, symbol: &Symbol) -> String {
    let name = &symbol.link_name;
    let clashes =
        symbol.is_external && *name == symbol.name && linked.libc.symbols.contains_key(name);
    if clashes && !libc_names::is_interposed(name, symbol.is_function) {
        format!("__hal_own_{name}")
    } else {
        name.clone()
    }
}

fn merge(linked: &Linked, rivals: &[SymbolId], findings: &mut Findings) {
    let with_strength = |wanted| {
        let has_it = move |&id: &SymbolId| {
            linked
                .definition(id)
                .is_some_and(|found| found.strength == wanted)
        };
        rivals[1..].iter().copied().filter(has_it)
    };
    let name = linked.symbol(rivals[0]).display_name();
    let place = linked.place(rivals[0]);
    let (overridden, equals): (Vec<_>, Vec<_>) = with_strength(Strength::Strong)
        .partition(|&id| linked.priority(id) < linked.priority(rivals[0]));
    for id in overridden {
        give_way(linked, id, findings);
        let finding = Finding::at(place, format!("`{name}` is defined in another file too"))
            .see([linked.place(id)], "this one is not used");
        let action = "a file that is specified comes first, and another program's file comes last";
        findings.repair(RepairKind::CommonSymbol, finding, action);
    }
    if !equals.is_empty() {
        let finding = Finding::at(place, format!("`{name}` is defined more than once")).about(name);
        let finding = finding.see(equals.iter().map(|&id| linked.place(id)), "and here");
        let hint =
            "make one of them `static`, or leave out the source that is not part of this program";
        findings.error(ObstacleKind::DuplicateSymbol, finding, hint);
    }

    let losers: Vec<SymbolId> = with_strength(Strength::Common).collect();
    for &id in &losers {
        let pragma = format!("#pragma weak {}", linked.symbol(id).name);
        add_pragma(linked, id, pragma, findings);
    }
    if !losers.is_empty() {
        let site = findings.site(place);
        let elsewhere: Vec<Place> = losers
            .iter()
            .map(|&id| linked.place(id))
            .filter(|&other| findings.site(other) != site)
            .collect();
        let finding = Finding::at(
            place,
            format!("`{name}` is defined in {} files", losers.len() + 1),
        );
        let action = "they share this definition, as with gcc's -fcommon";
        findings.repair(
            RepairKind::CommonSymbol,
            finding.see(elsewhere, "and here"),
            action,
        );
    }
}

/// Makes a definition lose to that of another unit.
fn give_way(linked: &Linked, id: SymbolId, findings: &mut Findings) {
    let symbol = linked.symbol(id);
    // clang gives `main` one of several symbols, by its parameters, so being weak is not enough.
    let (pragma, native) = if symbol.link_name == "main" {
        let new_name = format!("__hal_other_main_{}", id.unit);
        let pragma = format!("#pragma redefine_extname {} {new_name}", symbol.name);
        (pragma, format!("#define main {new_name}"))
    } else {
        let pragma = format!("#pragma weak {}", symbol.name);
        (pragma.clone(), pragma)
    };
    add_pragma(linked, id, pragma, findings);
    findings.patches[id.unit].overridden.push(native);
}

/// Puts a pragma about a symbol at the top of its unit. If clang has a builtin of that name, the
/// pragma declares it, which clashes with a variable.
fn add_pragma(linked: &Linked, id: SymbolId, pragma: String, findings: &mut Findings) {
    let (symbol, patch) = (linked.symbol(id), &mut findings.patches[id.unit]);
    patch.prepend(pragma);
    if !symbol.is_function {
        patch.flags.push(no_builtin(symbol.name.as_bytes()));
    }
}

fn claim_libc_name(linked: &Linked, winner: SymbolId, findings: &mut Findings) {
    let symbol = linked.symbol(winner);
    let (name, new_name) = (&symbol.link_name, linked_name(linked, symbol));
    let action = if new_name == *name {
        "the C library uses this one too"
    } else {
        let is_same = |other: &Symbol| {
            other.is_external && other.name == *name && other.is_function == symbol.is_function
        };
        for (id, _) in linked.symbols().filter(|(_, other)| is_same(other)) {
            let pragma = format!("#pragma redefine_extname {name} {new_name}");
            add_pragma(linked, id, pragma, findings);
        }
        "the program uses this one, and the C library keeps its own"
    };
    let finding = Finding::at(
        linked.place(winner),
        format!("the program defines `{name}`, as the C library does"),
    );
    findings.repair(RepairKind::OwnLibcName, finding, action);
}

/// Turns `int optind, other;` into a declaration. The declarator may share its specifiers, so it
/// stays under another name.
fn refer_to_libc(linked: &Linked, id: SymbolId, findings: &mut Findings) {
    let symbol = linked.symbol(id);
    let name = &symbol.name;
    let text = &linked.units[id.unit].text;
    let stand_in = format!("__hal_unused_{name}_{}", id.unit);
    for &span in &symbol.tentative {
        let Some(end) = tokens(text, span.end).find(|token| token.of(text) == b";") else {
            continue;
        };
        let patch = &mut findings.patches[id.unit];
        patch.replace(span, &stand_in);
        patch.wrap(
            Span::new(span.start, end.end),
            "",
            &format!(" extern __typeof__({stand_in}) {name};"),
        );
        let finding = Finding::at(
            Place {
                unit: id.unit,
                span,
            },
            format!("`{name}` is a variable of the C library"),
        );
        findings.repair(
            RepairKind::CommonSymbol,
            finding,
            "this is taken as a declaration of it",
        );
    }
}

/// gcc gets by without an external definition when it inlines every call. clang may choose not to.
fn emit_inline_function(linked: &Linked, id: SymbolId, gnu: bool, findings: &mut Findings) {
    let is_used = linked.linked_units().any(|(unit, scanned)| {
        scanned
            .facts
            .uses
            .iter()
            .any(|found| linked.target(unit, found.symbol) == Target::Program(id))
    });
    if !is_used {
        return;
    }
    let (name, place) = (&linked.symbol(id).name, linked.place(id));
    let specifier = if gnu {
        "__inline__ __attribute__((__gnu_inline__))"
    } else {
        "extern"
    };
    findings.patches[id.unit].append(
        place.span.start,
        format!("{specifier} __typeof__({name}) {name};"),
    );
    let finding = Finding::at(
        place,
        format!("`{name}` is inline, and no file has its external definition"),
    );
    findings.repair(
        RepairKind::InlineWithoutDefinition,
        finding,
        "this one is emitted",
    );
}

/// Code and data share no addresses here, so one cannot be used as the other.
fn check_kinds(linked: &Linked, findings: &mut Findings) {
    for (unit, scanned) in linked.linked_units() {
        for found in &scanned.facts.uses {
            let symbol = &scanned.facts.symbols[found.symbol];
            let Target::Program(id) = linked.target(unit, found.symbol) else {
                continue;
            };
            if linked.symbol(id).is_function != symbol.is_function {
                let message = format!(
                    "`{}` is a function in one file and a variable in another",
                    symbol.name
                );
                let finding = Finding::at(
                    Place {
                        unit,
                        span: found.name,
                    },
                    message,
                )
                .about(&symbol.link_name);
                let finding = finding.see([linked.place(id)], "defined here");
                findings.error(
                    ObstacleKind::DuplicateSymbol,
                    finding,
                    "rename one of them, or make it `static`",
                );
            }
        }
    }
}
