//! Finds the calls that can end in a longjmp.
//!
//! A longjmp returns through every function up to that of its setjmp, with a mark in place of the
//! remaining fuel. Only these calls must test for that mark.

use crate::ir::{BlockId, Callee, Function, FunctionId, IdSet, Primitive, Program, Terminator};

/// The functions that a longjmp can leave.
pub(super) fn functions(program: &Program, order: &[FunctionId]) -> IdSet<FunctionId> {
    let mut unwinding = IdSet::with_capacity(program.functions.len());
    unwinding.extend(
        order
            .iter()
            .copied()
            .filter(|&id| program.functions[id].uses(Primitive::Unwind)),
    );
    let mut changed = !unwinding.is_empty();
    while std::mem::take(&mut changed) {
        for &id in order {
            if calls(program, &program.functions[id], &unwinding)
                .next()
                .is_some()
            {
                changed |= unwinding.insert(id);
            }
        }
    }
    unwinding
}

/// The blocks of a function that end in a call of one of the `unwinding` functions, or may.
pub(super) fn calls(
    program: &Program,
    function: &Function,
    unwinding: &IdSet<FunctionId>,
) -> impl Iterator<Item = BlockId> {
    let any_pointer_unwinds = program
        .table
        .iter()
        .flatten()
        .any(|&id| unwinding.contains(id));
    let unwinds = move |&id: &BlockId| match function.blocks[id].terminator {
        Terminator::Call {
            callee: Callee::Direct(callee),
            ..
        } => unwinding.contains(callee),
        Terminator::Call { .. } => any_pointer_unwinds,
        _ => false,
    };
    function.blocks.indices().filter(unwinds)
}
