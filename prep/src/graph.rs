//! The call graph, and what follows from it: which functions recurse, yield, write or never return.

use std::collections::{HashMap, VecDeque};

use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;

use crate::facts::{Effects, Function, Role, Stop, Use};
use crate::libc_names::{self, Reach};
use crate::link::{Linked, Place, SymbolId, Target};
use crate::report::YieldReason;

/// About the size, in operations and statements, up to which `lower` inlines a call tree.
const TASKLET_SIZE: usize = 80;

pub struct CallGraph<'a> {
    linked: &'a Linked<'a>,
    /// Each edge holds the first call that makes it.
    calls: DiGraphMap<SymbolId, Place>,
    /// The sets of functions that call each other.
    pub cycles: Vec<Vec<SymbolId>>,
    summaries: HashMap<SymbolId, Summary<'a>>,
}

#[derive(Clone, Copy, PartialEq)]
struct Summary<'a> {
    reach: Reach,
    /// The size of the whole call tree.
    size: usize,
    yields: Option<YieldReason>,
    never_returns: bool,
    /// The call by which it always ends the job.
    exits_through: Option<Target<'a>>,
}

impl<'a> CallGraph<'a> {
    pub fn new(linked: &'a Linked<'a>) -> Self {
        let mut calls = DiGraphMap::new();
        for (caller, _) in linked.symbols() {
            let Some(function) = linked.body(caller) else {
                continue;
            };
            calls.add_node(caller);
            for call in direct_calls(linked, caller.unit, function) {
                if let Target::Program(callee) = linked.target(caller.unit, call.symbol)
                    && !calls.contains_edge(caller, callee)
                {
                    calls.add_edge(
                        caller,
                        callee,
                        Place {
                            unit: caller.unit,
                            span: call.name,
                        },
                    );
                }
            }
        }
        let callees_first = kosaraju_scc(&calls);
        let mut graph = Self {
            linked,
            calls,
            cycles: Vec::new(),
            summaries: HashMap::new(),
        };
        for component in callees_first {
            graph.summarise_component(component);
        }
        graph
    }

    pub fn reach(&self, unit: usize, effects: &Effects) -> Reach {
        let own = match (effects.writes, effects.reads) {
            (true, _) => return Reach::Writes,
            (false, true) => Reach::Reads,
            (false, false) => Reach::Nothing,
        };
        let of_callee = |&callee: &usize| match self.linked.target(unit, callee) {
            Target::Program(id) => self
                .summaries
                .get(&id)
                .map_or(Reach::Writes, |found| found.reach),
            Target::Libc(name) => libc_names::reach(name),
            Target::Builtin(name) => libc_names::builtin_reach(name),
            Target::Missing => Reach::Writes,
        };
        effects.callees.iter().map(of_callee).fold(own, Reach::max)
    }

    /// Why a call to this target is a yield point, if it is one.
    pub fn yield_reason(&self, target: Target) -> Option<YieldReason> {
        match target {
            _ if self.never_returns(target) => None,
            Target::Builtin("__hal_yield") => Some(YieldReason::Explicit),
            Target::Libc(name) if !libc_names::is_small(name) => Some(YieldReason::LargeCallee),
            _ => self.summary(target)?.yields,
        }
    }

    pub fn never_returns(&self, target: Target) -> bool {
        match target {
            Target::Libc(name) | Target::Builtin(name) => {
                libc_names::ends_the_job(name) || libc_names::jumps_away(name)
            }
            _ => self
                .summary(target)
                .is_some_and(|summary| summary.never_returns),
        }
    }

    /// The functions from this one down to the libc's, if a call to it always ends the job.
    pub fn exit_chain(&self, target: Target<'a>) -> Option<Vec<Target<'a>>> {
        let below = |&target: &Target| self.summary(target)?.exits_through;
        self.exits(target)
            .then(|| std::iter::successors(Some(target), below).collect())
    }

    /// The calls of a shortest way from a recursive function back to itself.
    pub fn round_trip(&self, start: SymbolId) -> Vec<Place> {
        let mut reached_by: HashMap<SymbolId, (SymbolId, Place)> = HashMap::new();
        let mut queue = VecDeque::from([start]);
        while let Some(caller) = queue
            .pop_front()
            .filter(|_| !reached_by.contains_key(&start))
        {
            for (_, callee, &call) in self.calls.edges(caller) {
                reached_by.entry(callee).or_insert_with(|| {
                    queue.push_back(callee);
                    (caller, call)
                });
            }
        }
        let before = |&&(caller, _): &&(SymbolId, Place)| {
            reached_by.get(&caller).filter(|_| caller != start)
        };
        let mut calls: Vec<Place> = std::iter::successors(reached_by.get(&start), before)
            .map(|step| step.1)
            .collect();
        calls.reverse();
        calls
    }

    fn summary(&self, target: Target) -> Option<&Summary<'a>> {
        let Target::Program(id) = target else {
            return None;
        };
        self.summaries.get(&id)
    }

    fn exits(&self, target: Target) -> bool {
        match target {
            Target::Libc(name) | Target::Builtin(name) => libc_names::ends_the_job(name),
            _ => self
                .summary(target)
                .is_some_and(|summary| summary.exits_through.is_some()),
        }
    }

    /// Starts from the least that each function could do, and adds to it until nothing changes.
    fn summarise_component(&mut self, mut component: Vec<SymbolId>) {
        component.retain(|&id| self.linked.body(id).is_some());
        component.sort_by_key(|&id| self.linked.place(id));
        let is_cycle =
            component.len() > 1 || component.iter().any(|&id| self.calls.contains_edge(id, id));
        let least = Summary {
            reach: Reach::Nothing,
            size: 0,
            yields: is_cycle.then_some(YieldReason::RecursiveCallee),
            never_returns: false,
            exits_through: None,
        };
        self.summaries
            .extend(component.iter().map(|&id| (id, least)));
        loop {
            let mut changed = false;
            for &id in &component {
                let summary = self.summarise(id, self.summaries[&id]);
                changed |= self.summaries.insert(id, summary) != Some(summary);
            }
            if !changed || !is_cycle {
                break;
            }
        }
        self.cycles.extend(is_cycle.then_some(component));
    }

    fn summarise(&self, id: SymbolId, known: Summary<'a>) -> Summary<'a> {
        let Some(function) = self.linked.body(id) else {
            return known;
        };
        let calls = direct_calls(self.linked, id.unit, function);
        let callees: Vec<Target> = calls
            .map(|call| self.linked.target(id.unit, call.symbol))
            .collect();
        let mut summary = Summary {
            reach: self.reach(id.unit, &function.effects),
            never_returns: self
                .stops(id.unit, &function.stop, Self::never_returns)
                .is_some(),
            exits_through: known
                .exits_through
                .or_else(|| self.stops(id.unit, &function.stop, Self::exits)),
            ..known
        };
        if summary.yields.is_none() {
            let below = callees.iter().filter_map(|&callee| self.summary(callee));
            summary.size = below.fold(function.size, |size, callee| {
                size.saturating_add(callee.size)
            });
            if !function.indirect_calls.is_empty()
                || callees
                    .iter()
                    .any(|&callee| self.yield_reason(callee).is_some())
            {
                summary.yields = Some(YieldReason::YieldingCallee);
            } else if summary.size > TASKLET_SIZE {
                summary.yields = Some(YieldReason::LargeCallee);
            }
        }
        summary
    }

    /// A call that keeps a statement from finishing, given which targets do not come back.
    fn stops(
        &self,
        unit: usize,
        stop: &Stop,
        is_final: fn(&Self, Target) -> bool,
    ) -> Option<Target<'a>> {
        match stop {
            Stop::Never => None,
            Stop::Call(symbol) => {
                Some(self.linked.target(unit, *symbol)).filter(|&target| is_final(self, target))
            }
            Stop::Any(parts) => parts
                .iter()
                .find_map(|part| self.stops(unit, part, is_final)),
            Stop::All(parts) => parts
                .iter()
                .try_fold(None, |_, part| self.stops(unit, part, is_final).map(Some))?,
        }
    }
}

pub fn direct_calls<'a>(
    linked: &Linked<'a>,
    unit: usize,
    function: &Function,
) -> impl Iterator<Item = &'a Use> + use<'a> {
    let uses = linked.units[unit].facts.uses[function.uses.clone()].iter();
    uses.filter(|found| matches!(found.role, Role::Call { .. }))
}
