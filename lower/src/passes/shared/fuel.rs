//! Decides how much fuel a job uses, and where it is tested, once for every device and engine.
//!
//! Fuel is *charged* when a function is entered and at the header of each loop. The amount is the
//! weight of the blocks that run until the next charge. Each block is counted by its chance of
//! running, as if every branch were a fair coin.
//!
//! Fuel is *tested* to stop a job that has none left. Plain calls test it after a charge. They run on
//! the CPU, which decides where such a job stops. Segments test it at these places:
//!
//! - at a `Terminator::Call`, after the test for stack overflow and before the callee's charge;
//! - at a `Terminator::Yield`;
//! - at the start of a block that has `tests_fuel`, before its charge;
//! - when the primitive `Unwind` jumps to a setjmp.
//!
//! Every cycle of the program passes through one of them.

use crate::analysis::loops::Loops;
use crate::ir::{BlockId, Function, LoopId, Statement};
use index_vec::{IndexVec, index_vec};

/// What a call and its return cost beyond the callee's own blocks.
const CALL_COST: f64 = 4.0;

pub(crate) fn insert_charges(function: &mut Function) {
    let loops = Loops::of(function);
    let mut chances: IndexVec<BlockId, _> = index_vec![0.0_f64; function.blocks.len()];
    let mut loop_costs: IndexVec<LoopId, _> = index_vec![1.0; loops.loops.len()];
    let mut entry_cost = CALL_COST;
    for (index, block) in function.blocks.iter_enumerated() {
        let is_charged = index == BlockId::ENTRY || loops.headed_by(index).is_some();
        let chance = if is_charged {
            1.0
        } else {
            chances[index].min(1.0)
        };
        let innermost = loops.innermost[index];
        *innermost.map_or(&mut entry_cost, |inner| &mut loop_costs[inner]) +=
            chance * block.weight() as f64;

        let stays = |target: &BlockId| {
            innermost.is_none_or(|inner| loops.loops[inner].body.contains(*target))
        };
        let (inside, exits): (Vec<_>, Vec<_>) =
            block.terminator.successors().into_iter().partition(stays);
        for &target in &inside {
            chances[target] += chance / inside.len() as f64;
        }
        for target in exits {
            chances[target] += chance / 2.0;
        }
    }
    let headers = loops.loops.iter().map(|found| found.header);
    for (block, cost) in headers
        .zip(loop_costs)
        .chain([(BlockId::ENTRY, entry_cost)])
    {
        function.blocks[block]
            .statements
            .insert(0, Statement::Charge(cost.round() as u32));
    }
}

/// Tests fuel at the header of each loop that has no call or yield. `yields` has made sure that the
/// other loops reach a call or a yield in every iteration.
pub(crate) fn insert_tests(function: &mut Function) {
    for found in &Loops::of(function).loops {
        function.blocks[found.header].tests_fuel = found.yielding_blocks(function).is_empty();
    }
}
