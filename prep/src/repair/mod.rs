//! The repairs. Each finds one kind of legacy code, changes the annotated source so that it does
//! what gcc on x86-64 makes of it, and says so in the report.
//!
//! Everything that a repair adds has a name that starts with `__hal_`.

mod adapters;
mod argument_order;
mod builtins;
mod calls;
mod local;
mod pointers;
mod symbols;
pub mod variadic;

use std::collections::HashMap;

use crate::facts::Role;
use crate::findings::Findings;
use crate::graph::CallGraph;
use crate::link::{Linked, Place, SymbolId, Target};
use crate::scan::Declared;

/// The types of the libc's functions and variables.
pub type LibcTypes = HashMap<String, Declared>;

/// Whether the program declares or defines something of the libc's by itself. If not, no repair
/// looks at the [`LibcTypes`].
pub fn needs_libc_types(linked: &Linked) -> bool {
    let defines = linked
        .definitions
        .keys()
        .any(|&name| linked.libc.symbols.contains_key(name));
    defines
        || linked.linked_units().any(|(unit, scanned)| {
            scanned.facts.uses.iter().any(|found| {
                matches!(linked.target(unit, found.symbol), Target::Libc(_))
                    && (!scanned.facts.symbols[found.symbol].is_from_header
                        || matches!(found.role, Role::Address(_)))
            })
        })
}

pub fn repair<'a>(
    linked: &'a Linked<'a>,
    graph: &'a CallGraph<'a>,
    libc_types: &'a LibcTypes,
    main: SymbolId,
    findings: &mut Findings,
) {
    let mut adapters = adapters::Adapters::new(linked, libc_types);
    local::repair(linked, findings);
    builtins::repair(linked, findings);
    symbols::repair(linked, libc_types, findings);
    calls::add_entry(linked, &mut adapters, main, findings);
    let misdeclared = calls::repair(linked, &mut adapters, findings);
    pointers::repair(linked, &mut adapters, misdeclared, findings);
    let reordered = argument_order::repair(linked, graph, findings);
    // These wrap whole calls, so they come after the repair that takes calls apart.
    for (unit, scanned) in linked.linked_units() {
        let calls = scanned.facts.variadic_calls.iter();
        let rest = calls.filter(|(span, _)| !reordered.contains(&Place { unit, span: **span }));
        variadic::repair(rest.map(|(_, call)| call), &mut findings.patches[unit]);
    }
    calls::mark_dead_ends(linked, graph, findings);
}
