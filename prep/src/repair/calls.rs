//! Direct calls whose type is not that of the function they reach. Natively those mostly work.
//! Here the types are part of the code, and such a call would trap.

use std::collections::{BTreeMap, HashSet};

use super::adapters::{self, Adapters, ENTRY};
use super::pointers::hide_from_optimiser;
use crate::facts::{Role, Use};
use crate::findings::{Finding, Findings};
use crate::graph::CallGraph;
use crate::link::{Linked, Place, SymbolId, Target};
use crate::report::{ObstacleKind, RepairKind};
use crate::signature::{CallShape, Class, Signature};

/// Gives the libc one way to call `main`, whatever form that has.
pub fn add_entry(
    linked: &Linked,
    adapters: &mut Adapters,
    main: SymbolId,
    findings: &mut Findings,
) {
    let Some(signature) = adapters.true_signature(main.unit, Target::Program(main)) else {
        return;
    };
    let shape = CallShape {
        callee: adapters::entry_signature(),
        extra: Vec::new(),
    };
    let place = linked.place(main);
    let (name, patch) = (&linked.symbol(main).name, &mut findings.patches[main.unit]);
    let definition = adapters::definition(ENTRY, &shape, name, &signature, patch);
    patch.append(place.span.start, definition);

    let is_usual = matches!(signature.parameters[..], [] | [Class::INT, Class::Pointer]);
    if signature.result != Class::INT || !is_usual {
        let action = match signature.result {
            Class::Void => "the job's status is 0 if it returns",
            _ => "it gets as many of `argc`, `argv` and `envp` as it takes",
        };
        let finding = Finding::at(
            place,
            format!("`main` has the type `{}`", signature.describe()),
        );
        findings.repair(RepairKind::MainForm, finding, action);
    }
}

/// Sends each mismatched call through an adapter. The result lists the wrong types that functions
/// have where their address is taken.
pub fn repair<'a>(
    linked: &Linked<'a>,
    adapters: &mut Adapters<'a>,
    findings: &mut Findings,
) -> Vec<Signature> {
    let mut misdeclared = Vec::new();
    for (unit, scanned) in linked.linked_units() {
        let mut uses_by_symbol: BTreeMap<usize, Vec<&Use>> = BTreeMap::new();
        for found in scanned
            .facts
            .uses
            .iter()
            .filter(|found| !matches!(found.role, Role::Variable))
        {
            uses_by_symbol.entry(found.symbol).or_default().push(found);
        }
        for (symbol, uses) in uses_by_symbol {
            let target = linked.target(unit, symbol);
            let name = &scanned.facts.symbols[symbol].name;
            let is_builtin = scanned.facts.symbols[symbol].is_builtin;
            let Some(signature) = adapters
                .true_signature(unit, target)
                .filter(|_| !is_builtin)
            else {
                continue;
            };
            let function = Callee {
                linked,
                unit,
                name,
                target,
                signature,
            };
            misdeclared.extend(function.repair_uses(&uses, adapters, findings));
        }
    }
    misdeclared
}

/// Tells clang which calls to other units do not come back, so that it treats them as cold.
pub fn mark_dead_ends(linked: &Linked, graph: &CallGraph, findings: &mut Findings) {
    let mut reported = HashSet::new();
    for (unit, scanned) in linked.linked_units() {
        for found in &scanned.facts.uses {
            let symbol = &scanned.facts.symbols[found.symbol];
            if let Role::Call {
                statement: Some(call),
                ..
            } = found.role
                && let target @ Target::Program(id) = linked.target(unit, found.symbol)
                && id.unit != unit
                && !symbol.is_declared_noreturn
                && graph.never_returns(target)
            {
                findings.patches[unit].wrap(call, "(", ", __builtin_unreachable())");
                if reported.insert(id) {
                    let message =
                        format!("`{}` never returns, but is not declared so", symbol.name);
                    let action = "its calls in other files are marked as dead ends";
                    findings.repair(
                        RepairKind::NeverReturns,
                        Finding::at(linked.place(id), message),
                        action,
                    );
                }
            }
        }
    }
}

/// A function as one unit uses it.
struct Callee<'a, 'b> {
    linked: &'b Linked<'a>,
    unit: usize,
    name: &'b str,
    target: Target<'a>,
    /// The true one.
    signature: Signature,
}

impl<'a> Callee<'a, '_> {
    fn repair_uses(
        &self,
        uses: &[&Use],
        adapters: &mut Adapters<'a>,
        findings: &mut Findings,
    ) -> Vec<Signature> {
        let is_here = matches!(self.target, Target::Program(id) if id.unit == self.unit);
        // gcc has a builtin for each standard function, and clang takes those it lacks as undeclared.
        let is_renamed = adapters.is_renamed(self.target) || self.name.starts_with("__builtin_");
        let is_wrong = |found: &Use| match &found.role {
            // clang cannot rename a builtin that a call has already declared.
            Role::Call { .. } if found.is_implicit && is_renamed => true,
            Role::Call { shape, .. } => !shape.expected().agrees_with(&self.signature),
            Role::Address(declared) => !is_here && !declared.agrees_with(&self.signature),
            Role::Variable => false,
        };
        if !uses.iter().any(|found| is_wrong(found))
            && !adapters.has_other_name(self.unit, self.target)
        {
            return Vec::new();
        }

        // A symbol has one type in an object file. If it is defined elsewhere, no use may be left
        // to give it the wrong one.
        let mut misdeclared = Vec::new();
        let mut wrong_calls: Vec<(Signature, Vec<Place>)> = Vec::new();
        for found in uses.iter().filter(|found| !is_here || is_wrong(found)) {
            let place = Place {
                unit: self.unit,
                span: found.name,
            };
            let patch = &mut findings.patches[self.unit];
            let stand_in = match &found.role {
                Role::Call { shape, .. } if is_wrong(found) => {
                    let expected = shape.expected();
                    match wrong_calls.iter_mut().find(|(known, _)| *known == expected) {
                        Some((_, places)) => places.push(place),
                        None => wrong_calls.push((expected, vec![place])),
                    }
                    let adapter = adapters.adapter(place, shape, self.target, patch);
                    if adapter.is_none() {
                        self.call_indirectly(found, findings);
                        continue;
                    }
                    adapter
                }
                role => {
                    if let Role::Address(declared) = role {
                        misdeclared.push(declared.clone());
                    }
                    self.signature
                        .is_scalar()
                        .then(|| adapters.true_name(self.unit, self.target, &self.signature, patch))
                }
            };
            if let Some(stand_in) = stand_in {
                findings.patches[self.unit]
                    .replace(found.name, self.with_declared_type(found, &stand_in));
            }
        }
        for (expected, places) in wrong_calls {
            self.report(&expected, &places, adapters, findings);
        }
        misdeclared
    }

    /// The expression around a use must see the type that it saw before.
    fn with_declared_type(&self, found: &Use, stand_in: &str) -> String {
        match found.is_implicit {
            true => stand_in.into(),
            false => format!("(*(__typeof__({}) *){stand_in})", self.name),
        }
    }

    /// A call through a pointer may have any type, so it serves where no adapter can be written.
    fn call_indirectly(&self, found: &Use, findings: &mut Findings) {
        let Role::Call { shape, .. } = &found.role else {
            return;
        };
        if found.is_implicit {
            let declaration = format!("({{ extern int {}(); ", self.name);
            findings.patches[self.unit].wrap(found.name, &declaration, "; })");
        }
        hide_from_optimiser(&mut findings.patches[self.unit], found.name, None);
        if shape.callee.is_variadic() != self.signature.is_variadic() {
            let message = format!(
                "`{}` is variadic on only one side of a call that passes a structure",
                self.name
            );
            let finding = Finding::at(
                Place {
                    unit: self.unit,
                    span: found.name,
                },
                message,
            )
            .about(self.name);
            findings.warn(
                ObstacleKind::VariadicMiscast,
                finding,
                "declare it with its true prototype",
            );
        }
    }

    fn report(
        &self,
        expected: &Signature,
        places: &[Place],
        adapters: &Adapters,
        findings: &mut Findings,
    ) {
        let definition = match self.target {
            Target::Program(id) => Some(id),
            _ => None,
        };
        let signature = definition.and_then(|id| adapters.true_signature(id.unit, self.target));
        let signature = signature.as_ref().unwrap_or(&self.signature);
        if expected.agrees_with(signature) {
            return;
        }
        let message = format!(
            "`{}` is called as `{}`, but it is `{}`",
            self.name,
            expected.describe(),
            signature.describe()
        );
        let finding = Finding::at(places[0], message).see(places[1..].iter().copied(), "and here");
        let finding = finding.see(definition.map(|id| self.linked.place(id)), "defined here");
        let action = "the values are passed as on x86-64, and any that are missing are zero";
        findings.repair(RepairKind::SignatureMismatch, finding, action);
    }
}
