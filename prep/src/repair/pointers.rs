//! Calls through pointers to functions of another type.
//!
//! `lower` lets such a call through, as x86-64 does, with two exceptions that are repaired here. The
//! optimiser may find out which function it is and make the call a direct one, which then traps.
//! And some functions need an adapter: a variadic one takes its arguments in another way, and one
//! with a `char` or `short` parameter trusts its caller to have narrowed the value.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::adapters::Adapters;
use crate::facts::Conversion;
use crate::findings::{Finding, Findings};
use crate::link::{Linked, Place, Target};
use crate::patch::Patch;
use crate::report::{ObstacleKind, RepairKind};
use crate::signature::{CallShape, Class, Form, Signature};
use crate::tokens::Span;

/// For each pointer type that may hold a function of another type, those known to need an
/// adapter.
type Suspects<'a> = HashMap<Signature, BTreeSet<Target<'a>>>;

pub fn repair<'a>(
    linked: &Linked<'a>,
    adapters: &mut Adapters<'a>,
    misdeclared: Vec<Signature>,
    findings: &mut Findings,
) {
    let calls = linked
        .linked_units()
        .flat_map(|(_, scanned)| &scanned.facts.indirect_calls);
    let called_types: HashSet<&Signature> = calls.map(|call| &call.shape.callee).collect();
    let mut suspects: Suspects = misdeclared
        .into_iter()
        .map(|found| (found, BTreeSet::new()))
        .collect();
    for (unit, scanned) in linked.linked_units() {
        for conversion in &scanned.facts.conversions {
            let is_called = called_types.contains(&conversion.to);
            examine(
                linked,
                adapters,
                unit,
                conversion,
                is_called,
                &mut suspects,
                findings,
            );
        }
    }

    for (unit, scanned) in linked.linked_units() {
        let mut routers: HashMap<&CallShape, Option<String>> = HashMap::new();
        for call in &scanned.facts.indirect_calls {
            let (patch, shape) = (&mut findings.patches[unit], &call.shape);
            let Some(targets) = suspects.get(&shape.callee) else {
                continue;
            };
            let name = format!("__hal_route_{}", routers.len() + 1);
            let place = Place {
                unit,
                span: call.callee,
            };
            let router = routers
                .entry(shape)
                .or_insert_with(|| write_router(adapters, name, place, shape, targets, patch));
            hide_from_optimiser(patch, call.callee, router.as_deref());
        }
    }
}

/// Makes a callee a value that the optimiser knows nothing about, after a router has seen it.
pub fn hide_from_optimiser(patch: &mut Patch, callee: Span, router: Option<&str>) {
    let route = router.map_or(String::new(), |router| {
        format!("__hal_callee = {router}((void *)__hal_callee); ")
    });
    let after = format!("); {route}__asm__(\"\" : \"+r\"(__hal_callee)); __hal_callee; }})");
    patch.wrap(callee, "({ __auto_type __hal_callee = (", &after);
}

fn examine<'a>(
    linked: &Linked<'a>,
    adapters: &Adapters<'a>,
    unit: usize,
    conversion: &Conversion,
    is_called: bool,
    suspects: &mut Suspects<'a>,
    findings: &mut Findings,
) {
    let Conversion {
        value,
        function,
        from,
        to,
    } = conversion;
    let target = function.map(|symbol| linked.target(unit, symbol));
    let known = target.and_then(|target| adapters.true_signature(unit, target));
    // By custom, a pointer of this type is only a place to keep a function of any type.
    let is_storage = |ty: &Signature| ty.result == Class::Void && ty.parameters.is_empty();
    let from = known
        .as_ref()
        .or(from.as_ref().filter(|from| !is_storage(from)));
    if from.is_some_and(|from| from.agrees_with(to) && from.form == to.form) {
        return;
    }
    let routed = suspects.entry(to.clone()).or_default();
    let Some(from) = from.filter(|_| is_called || !is_storage(to)) else {
        return;
    };

    let subject = target.map_or("a function".into(), |target| {
        format!("`{}`", linked.name(target))
    });
    let message = format!(
        "{subject} is `{}`, but is used as `{}`",
        from.describe(),
        to.describe()
    );
    let finding = Finding::at(Place { unit, span: *value }, message);
    let is_variadic_on_one_side = from.is_variadic() != to.is_variadic();
    let is_narrow = |class: &Class| matches!(class, Class::Integer { size: ..4, .. });
    let needs_adapter = is_variadic_on_one_side || from.parameters.iter().any(is_narrow);
    match target.filter(|_| from.is_scalar() && to.is_scalar()) {
        Some(target) if is_called && needs_adapter => {
            routed.insert(target);
            adapters.export(target, &mut findings.patches);
        }
        None if is_called && is_variadic_on_one_side => {
            let hint = "only one of the types is variadic, so such a call would get the wrong \
                        arguments; cast the pointer back before it is called";
            return findings.warn(ObstacleKind::VariadicMiscast, finding, hint);
        }
        _ => {}
    }
    let is_open = from.form == Form::Unprototyped || to.form == Form::Unprototyped;
    if !is_open || from.result != to.result || needs_adapter {
        let action =
            "a call through it passes its values as on x86-64, and any that are missing are zero";
        findings.repair(RepairKind::MiscastFunctionPointer, finding, action);
    }
}

/// Writes a function that swaps each of the targets for an adapter to it.
fn write_router<'a>(
    adapters: &mut Adapters<'a>,
    name: String,
    call: Place,
    shape: &CallShape,
    targets: &BTreeSet<Target<'a>>,
    patch: &mut Patch,
) -> Option<String> {
    let mut body = String::new();
    for &target in targets {
        let Some(signature) = adapters.true_signature(call.unit, target) else {
            continue;
        };
        let Some(adapter) = adapters.adapter(call, shape, target, patch) else {
            continue;
        };
        let function = adapters.true_name(call.unit, target, &signature, patch);
        body += &format!("if (callee == (void *){function}) return (void *){adapter}; ");
    }
    if body.is_empty() {
        return None;
    }
    patch.prepend(format!("static void *{name}(void *);"));
    patch.append(
        call.span.start,
        format!("static void *{name}(void *callee) {{ {body}return callee; }}"),
    );
    Some(name)
}
