//! Orders functions by who calls whom.

use crate::ir::{Callee, Function, FunctionId, IdSet, Program, Terminator};
use index_vec::{IndexVec, index_vec};

/// The functions that can run, in the order in which the scheduler prefers them.
///
/// Callees come before their callers. The libc comes before the program, and the libc functions that
/// the program calls directly stand nearest to it. Units are cut from this order, so functions that
/// run together tend to share a unit.
pub(crate) fn priority_order(program: &Program) -> Vec<FunctionId> {
    let mut order = callees_first(program);
    let functions = &program.functions;
    let mut leads_to_program = IdSet::with_capacity(functions.len());
    let mut called_by_program = IdSet::with_capacity(functions.len());
    for &index in &order {
        let function = &functions[index];
        if !function.in_libc || callees(function).any(|callee| leads_to_program.contains(callee)) {
            leads_to_program.insert(index);
        }
        if !function.in_libc {
            called_by_program.extend(callees(function));
        }
    }
    order.sort_by_cached_key(|&index| {
        match (
            leads_to_program.contains(index),
            called_by_program.contains(index),
        ) {
            (true, _) => 3,
            (false, true) if functions[index].weight() < SMALL_LIBC_FUNCTION => 2,
            (false, true) => 1,
            (false, false) => 0,
        }
    });
    order
}

/// The weight of the string and allocator functions that programs call in their inner loops.
const SMALL_LIBC_FUNCTION: usize = 400;

/// The functions that can run, each after those that it calls, except around a cycle.
pub(crate) fn callees_first(program: &Program) -> Vec<FunctionId> {
    let pointed_to: Vec<_> = program.table.iter().flatten().copied().collect();
    let mut order = Vec::new();
    let mut seen = IdSet::with_capacity(program.functions.len());
    let mut pending: Vec<_> = pointed_to
        .iter()
        .chain([&program.entry])
        .map(|&root| (root, false))
        .collect();
    while let Some((index, expanded)) = pending.pop() {
        if expanded {
            order.push(index);
        } else if seen.insert(index) {
            pending.push((index, true));
            let function = &program.functions[index];
            let mut arities = Vec::new();
            for block in function.blocks.iter().rev() {
                match &block.terminator {
                    Terminator::Call {
                        callee: Callee::Direct(callee),
                        ..
                    } => pending.push((*callee, false)),
                    Terminator::Call { arguments, .. } if !arities.contains(&arguments.len()) => {
                        arities.push(arguments.len());
                        // An indirect call probably goes to a function with as many parameters,
                        // and stays within the libc or within the program.
                        let likely = pointed_to.iter().filter(|&&target| {
                            let target = &program.functions[target];
                            target.parameter_count == arguments.len()
                                && target.in_libc == function.in_libc
                        });
                        pending.extend(likely.map(|&target| (target, false)));
                    }
                    _ => {}
                }
            }
        }
    }
    order
}

/// For each function, how many calls and function pointers name it in the code that can run.
pub(crate) fn use_counts(program: &Program) -> IndexVec<FunctionId, usize> {
    let mut uses = index_vec![0; program.functions.len()];
    let calls = (callees_first(program).into_iter()).flat_map(|id| callees(&program.functions[id]));
    for used in calls.chain(program.table.iter().flatten().copied()) {
        uses[used] += 1;
    }
    uses
}

/// The target of each direct call in a function.
pub(crate) fn callees(function: &Function) -> impl Iterator<Item = FunctionId> {
    function
        .blocks
        .iter()
        .filter_map(|block| match block.terminator {
            Terminator::Call {
                callee: Callee::Direct(callee),
                ..
            } => Some(callee),
            _ => None,
        })
}
