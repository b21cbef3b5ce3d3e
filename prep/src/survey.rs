//! The parts of the report that only describe the program: libc calls, exits, yields and recursion.

use std::collections::BTreeMap;

use crate::facts::{Function, Role};
use crate::findings::{Finding, Findings};
use crate::graph::{CallGraph, direct_calls};
use crate::link::{Linked, Place, Target};
use crate::report::{Cycle, ExitPath, LibcCall, ObstacleKind, YieldPoint, YieldReason};
use crate::tokens::Span;

pub fn survey<'a>(linked: &'a Linked<'a>, graph: &CallGraph<'a>, findings: &mut Findings) {
    libc_calls(linked, findings);
    for (unit, scanned) in linked.linked_units() {
        for function in &scanned.facts.functions {
            exit_paths(linked, graph, unit, function, findings);
            yield_points(linked, graph, unit, function, findings);
        }
    }
    for cycle in &graph.cycles {
        let functions = cycle
            .iter()
            .map(|&id| linked.symbol(id).display_name().into())
            .collect();
        let calls = graph
            .round_trip(cycle[0])
            .into_iter()
            .map(|call| findings.site(call))
            .collect();
        findings.report.recursion.push(Cycle { functions, calls });
    }
}

fn libc_calls(linked: &Linked, findings: &mut Findings) {
    let mut calls: BTreeMap<&str, Vec<Place>> = BTreeMap::new();
    for (unit, scanned) in linked.linked_units() {
        for found in &scanned.facts.uses {
            if let Target::Libc(name) = linked.target(unit, found.symbol)
                && !matches!(found.role, Role::Variable)
                && !scanned.lines.origin(found.name.start).is_system
            {
                calls.entry(name).or_default().push(Place {
                    unit,
                    span: found.name,
                });
            }
        }
    }
    for (name, places) in calls {
        let service = linked.libc.symbols.get(name);
        if service.is_some_and(|service| !service.works) {
            let message =
                format!("`{name}` cannot work in a job, and fails with ENOSYS if it is reached");
            let finding = Finding::at(places[0], message)
                .about(name)
                .see(places[1..].iter().copied(), "and here");
            let hint = "a job is one thread with no other processes and no network; \
                        nothing need change if the program does without this call";
            findings.warn(ObstacleKind::UnsupportedCall, finding, hint);
        }
        if let Some(difference) = service.and_then(|service| service.difference.as_ref()) {
            let kind = match difference.is_last_bit {
                true => ObstacleKind::MathsRounding,
                false => ObstacleKind::LibcDifference,
            };
            let message = format!("`{name}` differs from glibc's: {}", difference.what);
            let finding = Finding::at(places[0], message)
                .about(name)
                .see(places[1..].iter().copied().take(4), "and here");
            findings.warn(kind, finding, &difference.hint);
        }
        let served_by = service
            .map_or("the runtime", |service| &service.provider)
            .into();
        let sites = places
            .into_iter()
            .map(|place| findings.site(place))
            .collect();
        findings.report.libc_calls.push(LibcCall {
            name: name.into(),
            served_by,
            sites,
        });
    }
}

fn exit_paths<'a>(
    linked: &Linked<'a>,
    graph: &CallGraph<'a>,
    unit: usize,
    function: &Function,
    findings: &mut Findings,
) {
    let mut add = |span, through| {
        if let Some(site) = findings.own_site(Place { unit, span }) {
            findings.report.exit_paths.push(ExitPath { site, through });
        }
    };
    for call in direct_calls(linked, unit, function) {
        if let Some(chain) = graph.exit_chain(linked.target(unit, call.symbol)) {
            add(
                call.name,
                chain
                    .into_iter()
                    .map(|target| linked.name(target).into())
                    .collect(),
            );
        }
    }
    if linked.units[unit].facts.symbols[function.symbol].link_name == "main" {
        function
            .returns
            .iter()
            .for_each(|&span| add(span, Vec::new()));
    }
}

fn yield_points<'a>(
    linked: &Linked<'a>,
    graph: &CallGraph,
    unit: usize,
    function: &Function,
    findings: &mut Findings,
) {
    let mut points: Vec<(Span, YieldReason, Option<&str>)> = Vec::new();
    for call in direct_calls(linked, unit, function) {
        let target = linked.target(unit, call.symbol);
        if let Some(reason) = graph.yield_reason(target) {
            let callee = (reason != YieldReason::Explicit).then(|| linked.name(target));
            points.push((call.name, reason, callee));
        }
    }
    let indirect = &linked.units[unit].facts.indirect_calls[function.indirect_calls.clone()];
    points.extend(
        indirect
            .iter()
            .map(|call| (call.callee, YieldReason::IndirectCall, None)),
    );

    let mut offsets: Vec<usize> = points.iter().map(|(span, ..)| span.start).collect();
    offsets.sort_unstable();
    for repetition in &function.loops {
        let first =
            offsets.get(offsets.partition_point(|&offset| offset < repetition.extent.start));
        if first.is_some_and(|&offset| repetition.extent.contains(offset)) {
            points.push((repetition.head, YieldReason::LoopHead, None));
        }
    }
    for (span, reason, callee) in points {
        if let Some(site) = findings.own_site(Place { unit, span }) {
            let callee = callee.map(str::to_owned);
            findings.report.yield_points.push(YieldPoint {
                site,
                reason,
                callee,
            });
        }
    }
}
