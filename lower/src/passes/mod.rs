//! The passes over the IR: first the `shared` ones, and then those of one engine.

pub(crate) mod calls;
pub(crate) mod interpreter;
pub(crate) mod segments;
pub(crate) mod shared;

use crate::Stage;
use crate::ir::{Function, FunctionId, Program, SLOT_SIZE, verify};
use index_vec::{IndexVec, index_vec};
use shared::SharedProgram;

/// Each function's *frame cost*: the bytes that count against the job's stack limit from the moment
/// that the function makes a call until that call returns.
///
/// The cost is the size of the control frame that the function has as segments. An engine without
/// such frames must count the same bytes, so that a job overflows its stack at the same call.
pub(crate) fn frame_costs(shared: &SharedProgram) -> IndexVec<FunctionId, u32> {
    let mut copy = shared.ir.clone();
    segments::split_all(&mut copy, &shared.order);
    let mut costs = index_vec![0; copy.functions.len()];
    for &id in &shared.order {
        costs[id] = copy.functions[id].frame_slots * SLOT_SIZE;
    }
    costs
}

/// Runs a pass on each of the functions, and verifies what it made.
fn run(
    name: &str,
    stage: Stage,
    program: &mut Program,
    functions: &[FunctionId],
    mut pass: impl FnMut(&mut Function),
) {
    for &id in functions {
        pass(&mut program.functions[id]);
    }
    verify_structure(name, stage, program, functions);
}

fn verify_structure(pass: &str, stage: Stage, program: &Program, functions: &[FunctionId]) {
    verify_each(pass, program, functions, |function| {
        verify::structure(program, function, stage)
    });
}

fn verify_definitions(pass: &str, stage: Stage, program: &Program, functions: &[FunctionId]) {
    verify_each(pass, program, functions, |function| {
        verify::definitions(function, stage)
    });
}

/// In a debug build, panics if a function fails the check. That is a bug in the pass, never in the
/// user's program.
fn verify_each(
    pass: &str,
    program: &Program,
    functions: &[FunctionId],
    check: impl Fn(&Function) -> Result<(), String>,
) {
    if cfg!(debug_assertions) {
        for function in functions.iter().map(|&id| &program.functions[id]) {
            if let Err(error) = check(function) {
                panic!("invalid IR in `{}` after {pass}: {error}", function.name);
            }
        }
    }
}
