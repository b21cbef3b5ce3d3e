//! Guesses from a program's shape whether a GPU runs it faster as plain calls than as segments.
//!
//! Simulations do: their jobs run the same loops on other numbers, and the hardware keeps such
//! lanes together by itself. Parsers and interpreters need a scheduler for that. What tells the two
//! apart is how much of the program's own code computes with floating point.

use crate::ir::{Block, Expression, Statement, Type};
use crate::passes::shared::SharedProgram;

/// The share of floating-point operations from which on a program counts as a simulation.
const LEAST_FLOAT_SHARE: f64 = 0.02;

pub(crate) fn suits_calls(program: &SharedProgram) -> bool {
    let functions = program.order.iter().map(|&id| &program.ir.functions[id]);
    let (mut floats, mut all) = (0, 0);
    let own_blocks = functions.flat_map(|function| {
        // A small `main` is inlined into the libc, whose own code has no positions.
        let has_position = |block: &Block| program.sites[block.site.index()].position.is_some();
        let is_own = move |block: &&Block| !function.in_libc || has_position(block);
        function.blocks.iter().filter(is_own)
    });
    for block in own_blocks {
        let operands = block.statements.iter().flat_map(Statement::operands);
        floats += operands
            .chain(block.terminator.operands())
            .map(float_operations)
            .sum::<usize>();
        all += block.weight();
    }
    floats as f64 > LEAST_FLOAT_SHARE * all as f64
}

/// Those that compute a float from floats, and not those that only move or convert one.
fn float_operations(value: &Expression) -> usize {
    let Expression::Apply(operation, operands) = value else {
        return 0;
    };
    let is_float = matches!(operation.result(), Type::F32 | Type::F64) && operands.len() == 2;
    usize::from(is_float) + operands.iter().map(float_operations).sum::<usize>()
}
