//! Finds the functions that need no test of fuel when they are entered.
//!
//! A GPU tests fuel only to answer the host in time, since the CPU decides where a job runs out.

use crate::ir::{BlockId, FunctionId, IdSet, Statement};
use crate::passes::calls::graph::{Graph, Routine};
use std::collections::HashMap;

/// The most fuel that one call may use without a test.
const UNTESTED_LIMIT: u32 = 4096;

pub(crate) fn brief_functions(graph: &Graph) -> IdSet<FunctionId> {
    let functions = &graph.program.functions;
    let mut brief = IdSet::with_capacity(functions.len());
    let mut untested = HashMap::new();
    for &routine in &graph.acyclic {
        let calls = graph.calls(routine).into_iter();
        let costs = calls.map(|callee| untested.get(&callee).copied().unwrap_or(0));
        let cost = match routine {
            Routine::Dispatcher(_) => costs.max().unwrap_or(0),
            Routine::Function(id) => {
                let charges = functions[id].blocks[BlockId::ENTRY].statements.iter();
                let charges = charges.filter_map(|statement| match statement {
                    Statement::Charge(cost) => Some(*cost),
                    _ => None,
                });
                costs.chain(charges).fold(0, u32::saturating_add)
            }
        };
        if cost <= UNTESTED_LIMIT {
            untested.insert(routine, cost);
            if let Routine::Function(id) = routine {
                brief.insert(id);
            }
        }
    }
    brief
}
