//! Joins and orders a function's blocks. A jump shares its step with other instructions, but a step
//! never spans two blocks, so longer blocks make fewer steps.

use super::code::{Blocks, Exit, Instruction, MOST_FUEL};
use super::packing::is_barrier;
use crate::ir::BlockId;
use index_vec::{IndexVec, index_vec};

/// A block with at most so many instructions is copied to where it is jumped to, unless it branches.
const MOST_COPIED: usize = 6;

/// Returns the blocks that can be reached from `roots`, in the order of their steps.
pub(super) fn arrange(blocks: &mut Blocks, roots: &[BlockId]) -> Vec<BlockId> {
    skip_empty_blocks(blocks);
    let mut entries = count_entries(blocks, roots);
    for id in blocks.indices() {
        // The limit ends a cycle of small blocks.
        let mut copies = 0;
        while let Exit::Jump(next) = blocks[id].exit
            && entries[id] > 0
            && next != id
        {
            let is_small = blocks[next].instructions.len() <= MOST_COPIED
                && matches!(
                    blocks[next].exit,
                    Exit::Jump(_) | Exit::Switch { .. } | Exit::Return { .. }
                );
            if entries[next] > 1 && !(is_small && copies < 2) {
                break;
            }
            let joined = blocks[next].clone();
            entries[next] -= 1;
            if entries[next] > 0 {
                copies += 1;
                joined
                    .exit
                    .successors()
                    .into_iter()
                    .for_each(|after| entries[after] += 1);
            }
            blocks[id].instructions.extend(joined.instructions);
            blocks[id].exit = joined.exit;
        }
    }
    let mut unplaced: IndexVec<BlockId, _> = entries.iter().map(|&count| count > 0).collect();
    let mut order = Vec::new();
    for first in blocks.indices() {
        let mut next = Some(first).filter(|&first| unplaced[first]);
        while let Some(id) = next {
            unplaced[id] = false;
            order.push(id);
            // Only these two need a step of their own to go anywhere but on.
            next = match blocks[id].exit {
                Exit::Branch {
                    taken, otherwise, ..
                } => [otherwise, taken]
                    .into_iter()
                    .filter(|&next| unplaced[next])
                    .min_by_key(|&next| entries[next]),
                Exit::Call { next, .. } => Some(next).filter(|&next| unplaced[next]),
                _ => None,
            };
        }
    }
    order
}

/// Moves the fuel that a block's steps have no room for into the blocks that only it leads to. Nothing
/// reads the fuel on the way there.
pub(super) fn spread_fuel(blocks: &mut Blocks, roots: &[BlockId], order: &[BlockId]) {
    let entries = count_entries(blocks, roots);
    for &id in order {
        let block = &mut blocks[id];
        let successors = match block.exit {
            Exit::Jump(_) | Exit::Branch { .. } | Exit::Switch { .. } => block.exit.successors(),
            _ => Vec::new(),
        };
        if successors.is_empty()
            || successors.iter().any(|&next| entries[next] > 1)
            || block.instructions.iter().any(is_barrier)
        {
            continue;
        }
        let is_charge = |each: &mut Instruction| matches!(each, Instruction::Charge(_));
        let cost = |each| {
            if let Instruction::Charge(cost) = each {
                cost
            } else {
                0
            }
        };
        let total: u32 = block.instructions.extract_if(.., is_charge).map(cost).sum();
        let kept = total.min(MOST_FUEL * (block.instructions.len() as u32 / 3 + 1));
        block.instructions.push(Instruction::Charge(kept));
        for next in successors.into_iter().filter(|_| total > kept) {
            blocks[next]
                .instructions
                .insert(0, Instruction::Charge(total - kept));
        }
    }
}

fn skip_empty_blocks(blocks: &mut Blocks) {
    let mut targets: IndexVec<BlockId, _> = blocks.indices().collect();
    for (id, block) in blocks.iter_enumerated().rev() {
        if let Exit::Jump(next) = block.exit
            && block.instructions.is_empty()
        {
            targets[id] = targets[next];
        }
    }
    // A call returns to the step after its own, so it keeps the block that only it leads to.
    for block in blocks
        .iter_mut()
        .filter(|block| !matches!(block.exit, Exit::Call { .. }))
    {
        block
            .exit
            .targets_mut()
            .into_iter()
            .for_each(|target| *target = targets[*target]);
    }
}

/// How many of the blocks that can be reached lead to each. A root counts as entered twice.
fn count_entries(blocks: &Blocks, roots: &[BlockId]) -> IndexVec<BlockId, usize> {
    let (mut entries, mut pending) = (index_vec![0; blocks.len()], [roots, roots].concat());
    while let Some(id) = pending.pop() {
        entries[id] += 1;
        if entries[id] == 1 {
            pending.extend(blocks[id].exit.successors());
        }
    }
    entries
}
