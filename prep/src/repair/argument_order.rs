//! Evaluates a call's arguments from right to left, as gcc does on x86-64, where the order can
//! matter. clang goes from left to right. C allows either, so the change is never wrong.

use std::collections::HashSet;

use super::variadic;
use crate::facts::{ArgumentList, Operand, Timing, VariadicCall};
use crate::findings::{Finding, Findings};
use crate::graph::CallGraph;
use crate::libc_names::Reach;
use crate::link::{Linked, Place, Target};
use crate::patch::{Patch, Piece};
use crate::report::{ObstacleKind, RepairKind};

/// Returns the calls that it rewrote. Their variadic arguments are then in slots.
pub fn repair(linked: &Linked, graph: &CallGraph, findings: &mut Findings) -> HashSet<Place> {
    let mut rewritten = HashSet::new();
    for (unit, scanned) in linked.linked_units() {
        for (number, list) in scanned.facts.argument_lists.iter().enumerate() {
            let target = list.symbol.map(|symbol| linked.target(unit, symbol));
            let reaches = || {
                list.arguments
                    .iter()
                    .map(|argument| graph.reach(unit, &argument.effects))
            };
            let conflicts = reaches().any(|reach| reach == Reach::Writes)
                && reaches().filter(|&reach| reach > Reach::Nothing).count() > 1;
            // A builtin may need to see its arguments as they are written.
            if !(conflicts || list.is_unsequenced) || matches!(target, Some(Target::Builtin(_))) {
                continue;
            }

            let place = Place {
                unit,
                span: list.callee.span,
            };
            let subject = target.map_or("this call".into(), |target| {
                format!("`{}`", linked.name(target))
            });
            let finding = Finding::at(
                place,
                format!("the order in which the arguments of {subject} are evaluated may matter"),
            );
            let file_at = |offset| scanned.lines.origin(offset).file.of(&scanned.text);
            let is_in_one_file = list
                .arguments
                .iter()
                .all(|argument| file_at(argument.span.start) == file_at(list.call.start));
            if list.has_compound_literal || !is_in_one_file {
                let hint = "gcc goes from right to left, and here it is left to right; \
                            compute the arguments in statements of their own";
                findings.warn(ObstacleKind::ArgumentOrder, finding, hint);
                continue;
            }
            let patch = &mut findings.patches[unit];
            let variadic = scanned.facts.variadic_calls.get(&list.call);
            let pieces = right_to_left(list, number, variadic, patch);
            patch.rewrite(list.call, pieces);
            rewritten.insert(Place {
                unit,
                span: list.call,
            });
            if list.is_unsequenced {
                let message =
                    format!("an argument of {subject} changes a variable that another uses");
                let hint = "C leaves the result undefined, and what gcc usually does is copied; \
                            change the variable in a statement of its own";
                findings.warn(
                    ObstacleKind::ArgumentOrder,
                    Finding::at(place, message),
                    hint,
                );
            } else {
                findings.repair(
                    RepairKind::ArgumentOrder,
                    finding,
                    "they are evaluated from right to left, as with gcc",
                );
            }
        }
    }
    rewritten
}

/// Turns `f(a(), b())` into `({ __auto_type y = b(); __auto_type x = a(); f(x, y); })`.
fn right_to_left(
    list: &ArgumentList,
    number: usize,
    variadic: Option<&VariadicCall>,
    patch: &mut Patch,
) -> Vec<Piece> {
    let mut pieces: Vec<Piece> = vec!["({ ".into()];
    let mut evaluate = |index: usize, operand: &Operand| match operand.timing {
        Timing::Late => Piece::Source(operand.span),
        Timing::ThroughVariable(variable) => {
            pieces.extend([Piece::Source(operand.span), "; ".into()]);
            Piece::Source(variable)
        }
        Timing::InTurn => {
            // The comma turns a bit-field into a plain value, which `__auto_type` can take.
            let name = format!("__hal_value_{number}_{index}");
            let declaration = Piece::Text(format!("__auto_type {name} = ((void)0, "));
            pieces.extend([declaration, Piece::Source(operand.span), "); ".into()]);
            Piece::Text(name)
        }
    };
    let callee = evaluate(0, &list.callee);
    let arguments = list.arguments.iter().enumerate().rev();
    let arguments: Vec<Piece> = arguments
        .map(|(index, argument)| evaluate(index + 1, argument))
        .collect();

    pieces.extend([callee, "(".into()]);
    for (index, argument) in arguments.into_iter().rev().enumerate() {
        if index > 0 {
            pieces.push(", ".into());
        }
        let mut values = variadic.iter().flat_map(|call| &call.values);
        let value = values.find(|(span, _)| *span == list.arguments[index].span);
        let wrapping = value.and_then(|&(_, class)| variadic::wrapping(class, patch));
        let (before, after) = wrapping.unwrap_or_default();
        pieces.extend([Piece::Text(before), argument, Piece::Text(after)]);
    }
    pieces.push("); })".into());
    pieces
}
