//! Finds the loops at whose headers the warps of a multiprocessor wait for each other.
//!
//! A multiprocessor's cache holds about 2,000 instructions. If a loop and its callees are larger,
//! each warp fetches all of them anew in every iteration, and mostly waits for that. Warps that start
//! an iteration together fetch them once.

use crate::analysis::loops::{Loop, Loops};
use crate::ir::{BlockId, FunctionId};
use crate::passes::calls::graph::{Graph, Routine};
use std::collections::HashSet;

/// The weight of about as much code as the cache holds.
const CACHED_WEIGHT: usize = 1200;
/// The C library's maths and string functions are lighter than this. Its others are seldom in a
/// program's hot loop.
const HOT_LIBC_WEIGHT: usize = 400;

/// The headers of the function's large loops that hold no other.
pub(crate) fn large_loops(graph: &Graph, id: FunctionId) -> Vec<BlockId> {
    let (function, mut headers) = (&graph.program.functions[id], Vec::new());
    for found in Loops::of(function).loops.iter().rev() {
        let holds_another = headers.iter().any(|&inner| found.body.contains(inner));
        if !function.in_libc && !holds_another && is_large(graph, id, found) {
            headers.push(found.header);
        }
    }
    headers
}

fn is_large(graph: &Graph, id: FunctionId, found: &Loop) -> bool {
    let functions = &graph.program.functions;
    let mut weight: usize = found
        .body
        .iter()
        .map(|block| functions[id].blocks[block].weight())
        .sum();
    let mut pending: Vec<_> = found
        .body
        .iter()
        .filter_map(|block| graph.callee(id, block))
        .collect();
    let mut seen = HashSet::new();
    while let Some(routine) = pending.pop().filter(|_| weight <= CACHED_WEIGHT) {
        let (own, in_libc) = match routine {
            Routine::Function(callee) => (functions[callee].weight(), functions[callee].in_libc),
            Routine::Dispatcher(_) => (0, false),
        };
        if (!in_libc || own <= HOT_LIBC_WEIGHT) && seen.insert(routine) {
            weight += own;
            if !in_libc {
                pending.extend(graph.calls(routine));
            }
        }
    }
    weight > CACHED_WEIGHT
}
