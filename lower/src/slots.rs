//! Lets values that are never needed at the same time share a slot of the control frame.
//!
//! `segments` gives every saved variable a slot of its own. An interpreter's main function has
//! hundreds of those, but few are live at any one call, and its frame decides how deep it can recurse.

use crate::ir::{Block, Expression, Function, Statement};
use fixedbitset::FixedBitSet;

/// Renumbers the slots, of which there are `slot_count`, and returns how many remain.
///
/// The first `fixed` slots keep their numbers, since callers and the runtime know them. Those in
/// `exclusive` are shared with no other, since a longjmp can read them at any time.
pub(crate) fn share(
    function: &mut Function,
    slot_count: u32,
    fixed: u32,
    exclusive: &[u32],
) -> u32 {
    let conflicts = conflicts(function, slot_count as usize);
    let mut renamed: Vec<Option<u32>> = (0..slot_count)
        .map(|slot| (slot < fixed).then_some(slot))
        .collect();
    for (number, &slot) in (fixed..).zip(exclusive) {
        renamed[slot as usize] = Some(number);
    }
    let first_shared = fixed + exclusive.len() as u32;
    for slot in 0..renamed.len() {
        if renamed[slot].is_none() {
            let taken = conflicts[slot].ones().filter_map(|other| renamed[other]);
            let taken: FixedBitSet = taken.map(|number| number as usize).collect();
            renamed[slot] = (first_shared..).find(|&number| !taken.contains(number as usize));
        }
    }
    let renamed: Vec<u32> = renamed.into_iter().flatten().collect();
    let statements = function
        .blocks
        .iter_mut()
        .flat_map(|block| &mut block.statements);
    for statement in statements {
        match statement {
            Statement::Save(slot, _) => *slot = renamed[*slot as usize],
            Statement::Assign(_, value) => rename_reads(value, &renamed),
            Statement::Primitive { arguments, .. } => arguments
                .iter_mut()
                .for_each(|argument| rename_reads(argument, &renamed)),
            _ => {}
        }
    }
    let count = |slots: &[u32]| slots.iter().max().map_or(0, |last| last + 1);
    function.frame_slots = count(&renamed[..function.frame_slots as usize]);
    count(&renamed)
}

/// For each slot, the others that are live where it is written, or written where it is live.
fn conflicts(function: &Function, slot_count: usize) -> Vec<FixedBitSet> {
    let empty = FixedBitSet::with_capacity(slot_count);
    let live_out = |block: &Block, live_in: &[FixedBitSet]| {
        let mut live = empty.clone();
        for successor in block.terminator.successors() {
            live.union_with(&live_in[successor]);
        }
        live
    };
    let mut live_in = vec![empty.clone(); function.blocks.len()];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (index, block) in function.blocks.iter().enumerate().rev() {
            let live = walk_backwards(block, live_out(block, &live_in), |_, _| {});
            changed |= live != live_in[index];
            live_in[index] = live;
        }
    }
    let mut conflicts = vec![empty.clone(); slot_count];
    for block in &function.blocks {
        walk_backwards(block, live_out(block, &live_in), |written, live| {
            conflicts[written].union_with(live);
            live.ones()
                .for_each(|other| conflicts[other].insert(written));
        });
    }
    conflicts
}

/// Turns the slots that are live at a block's end into those that are live at its start. It calls
/// `on_save` with each slot that is written, and the others that are live there.
fn walk_backwards(
    block: &Block,
    mut live: FixedBitSet,
    mut on_save: impl FnMut(usize, &FixedBitSet),
) -> FixedBitSet {
    for statement in block.statements.iter().rev() {
        if let Statement::Save(slot, _) = statement {
            live.remove(*slot as usize);
            on_save(*slot as usize, &live);
        }
        for operand in statement.operands() {
            add_reads(operand, &mut live);
        }
    }
    live
}

fn add_reads(expression: &Expression, live: &mut FixedBitSet) {
    match expression {
        Expression::Slot(slot) => live.insert(*slot as usize),
        Expression::Apply(_, operands) => {
            operands.iter().for_each(|operand| add_reads(operand, live))
        }
        _ => {}
    }
}

fn rename_reads(expression: &mut Expression, renamed: &[u32]) {
    match expression {
        Expression::Slot(slot) => *slot = renamed[*slot as usize],
        Expression::Apply(_, operands) => operands
            .iter_mut()
            .for_each(|operand| rename_reads(operand, renamed)),
        _ => {}
    }
}
