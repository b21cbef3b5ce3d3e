//! Writes out the work on control frames that depends on their final size and layout.

use crate::ir::{BlockId, Function, REGISTERS, SlotId, Statement};

pub(crate) fn finish(function: &mut Function) {
    // The callee's frame starts with its return point, and the extra arguments follow.
    let first_argument = SlotId::from_raw(function.frame_slots + 1);
    for block in &mut function.blocks {
        // The call has already put the return point in its slot.
        block
            .statements
            .retain(|statement| !matches!(statement, Statement::Save(SlotId::RETURN_POINT, _)));
        for statement in &mut block.statements {
            if let Statement::Pass(index, value) = statement
                && let Some(extra) = index.checked_sub(REGISTERS)
            {
                *statement = Statement::Save(first_argument + extra, value.clone());
            }
        }
        if block.yield_point.is_some_and(|point| point.after_call) {
            block.statements.insert(0, Statement::PopFrame);
        }
    }
    let links = function
        .setjmp_records()
        .map(|(record, landing)| Statement::LinkRecord { record, landing });
    let links: Vec<_> = links.collect();
    function.blocks[BlockId::ENTRY]
        .statements
        .splice(0..0, links);
}
