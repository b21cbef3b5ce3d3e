//! Lets values that are never needed at the same time share a slot of the control frame.
//!
//! `split` gives every saved variable a slot of its own. An interpreter's main function has
//! hundreds of those, but few are live at any one call, and its frame decides how deep it can recurse.

use crate::ir::{Block, BlockId, Expression, Function, IdSet, SlotId, Statement};
use index_vec::{IndexVec, index_vec};

/// Renumbers the slots, of which there are `slot_count`, and returns how many remain.
///
/// The first `fixed` slots keep their numbers, since callers and the runtime know them. Those in
/// `exclusive` are shared with no other, since a longjmp can read them at any time.
pub(crate) fn share(
    function: &mut Function,
    slot_count: u32,
    fixed: u32,
    exclusive: &[SlotId],
) -> u32 {
    let conflicts = conflicts(function, slot_count as usize);
    let mut renamed: IndexVec<SlotId, _> = conflicts
        .indices()
        .map(|slot| (slot.raw() < fixed).then_some(slot))
        .collect();
    for (number, &slot) in (fixed..).zip(exclusive) {
        renamed[slot] = Some(SlotId::from_raw(number));
    }
    let first_shared = fixed + exclusive.len() as u32;
    for slot in conflicts.indices() {
        if renamed[slot].is_none() {
            let mut taken = IdSet::with_capacity(renamed.len());
            taken.extend(conflicts[slot].iter().filter_map(|other| renamed[other]));
            renamed[slot] = (first_shared..)
                .map(SlotId::from_raw)
                .find(|&new| !taken.contains(new));
        }
    }
    let renamed: IndexVec<SlotId, SlotId> = renamed.into_iter().flatten().collect();
    let statements = function
        .blocks
        .iter_mut()
        .flat_map(|block| &mut block.statements);
    for statement in statements {
        match statement {
            Statement::Save(slot, _) => *slot = renamed[*slot],
            Statement::Assign(_, value) => rename_reads(value, &renamed),
            Statement::Primitive { arguments, .. } => arguments
                .iter_mut()
                .for_each(|argument| rename_reads(argument, &renamed)),
            _ => {}
        }
    }
    let count = |slots: &[SlotId]| slots.iter().max().map_or(0, |last| last.raw() + 1);
    function.frame_slots = count(&renamed.raw[..function.frame_slots as usize]);
    count(&renamed.raw)
}

/// For each slot, the others that are live where it is written, or written where it is live.
fn conflicts(function: &Function, slot_count: usize) -> IndexVec<SlotId, IdSet<SlotId>> {
    let empty = IdSet::with_capacity(slot_count);
    let live_out = |block: &Block, live_in: &IndexVec<BlockId, IdSet<SlotId>>| {
        let mut live = empty.clone();
        for successor in block.terminator.successors() {
            live.union_with(&live_in[successor]);
        }
        live
    };
    let mut live_in = index_vec![empty.clone(); function.blocks.len()];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (index, block) in function.blocks.iter_enumerated().rev() {
            let live = walk_backwards(block, live_out(block, &live_in), |_, _| {});
            changed |= live != live_in[index];
            live_in[index] = live;
        }
    }
    let mut conflicts = index_vec![empty.clone(); slot_count];
    for block in &function.blocks {
        walk_backwards(block, live_out(block, &live_in), |written, live| {
            conflicts[written].union_with(live);
            for other in live.iter() {
                conflicts[other].insert(written);
            }
        });
    }
    conflicts
}

/// Turns the slots that are live at a block's end into those that are live at its start. It calls
/// `on_save` with each slot that is written, and the others that are live there.
fn walk_backwards(
    block: &Block,
    mut live: IdSet<SlotId>,
    mut on_save: impl FnMut(SlotId, &IdSet<SlotId>),
) -> IdSet<SlotId> {
    for statement in block.statements.iter().rev() {
        if let Statement::Save(slot, _) = statement {
            live.remove(*slot);
            on_save(*slot, &live);
        }
        for operand in statement.operands() {
            add_reads(operand, &mut live);
        }
    }
    live
}

fn add_reads(expression: &Expression, live: &mut IdSet<SlotId>) {
    match expression {
        Expression::Slot(slot) => live.extend([*slot]),
        Expression::Apply(_, operands) => {
            operands.iter().for_each(|operand| add_reads(operand, live))
        }
        _ => {}
    }
}

fn rename_reads(expression: &mut Expression, renamed: &IndexVec<SlotId, SlotId>) {
    match expression {
        Expression::Slot(slot) => *slot = renamed[*slot],
        Expression::Apply(_, operands) => operands
            .iter_mut()
            .for_each(|operand| rename_reads(operand, renamed)),
        _ => {}
    }
}
