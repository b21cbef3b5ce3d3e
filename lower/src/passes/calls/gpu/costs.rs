//! Guesses how many operations a piece of code runs, with those of its callees.

use crate::analysis::loops::Loops;
use crate::ir::{BlockId, FunctionId, LoopId};
use crate::passes::calls::graph::{Graph, Routine};
use std::collections::HashMap;

/// Most calls of the C library in a loop are for maths, for a short copy, or never made.
const MOST_FOR_LIBC: f64 = 100.0;
/// What a recursive function is taken to cost for each trip of a loop.
const RECURSION: f64 = 1000.0;

pub(crate) struct Costs<'a> {
    graph: &'a Graph<'a>,
    /// How often each loop is taken to run.
    trips: f64,
    routines: HashMap<Routine, f64>,
}

impl<'a> Costs<'a> {
    pub(crate) fn new(graph: &'a Graph, trips: f64) -> Self {
        let routines = HashMap::new();
        let mut costs = Self {
            graph,
            trips,
            routines,
        };
        for &routine in &graph.acyclic {
            let cost = match routine {
                Routine::Function(id) => {
                    let function = &graph.program.functions[id];
                    costs.of_blocks(id, &Loops::of(function), function.blocks.indices(), None)
                }
                Routine::Dispatcher(_) => {
                    let targets = graph.calls(routine).into_iter();
                    targets
                        .map(|target| costs.of_call(target))
                        .fold(0.0, f64::max)
                }
            };
            costs.routines.insert(routine, cost);
        }
        costs
    }

    /// The cost of some of a function's blocks, in one iteration of a loop and of those around it.
    pub(crate) fn of_blocks(
        &self,
        id: FunctionId,
        loops: &Loops,
        blocks: impl Iterator<Item = BlockId>,
        within: Option<LoopId>,
    ) -> f64 {
        let once: Vec<_> = loops.around(within).collect();
        let cost = |block: BlockId| {
            let own = self.graph.program.functions[id].blocks[block].weight() as f64;
            let callee = self
                .graph
                .callee(id, block)
                .map_or(0.0, |callee| self.of_call(callee));
            let around = loops.around(loops.innermost[block]);
            (own + callee)
                * self
                    .trips
                    .powi(around.filter(|each| !once.contains(each)).count() as i32)
        };
        blocks.map(cost).sum()
    }

    fn of_call(&self, callee: Routine) -> f64 {
        let cost = self.routines.get(&callee).copied();
        let cost = cost.unwrap_or(RECURSION * self.trips);
        match callee {
            Routine::Function(id) if self.graph.program.functions[id].in_libc => {
                cost.min(MOST_FOR_LIBC)
            }
            _ => cost,
        }
    }
}
