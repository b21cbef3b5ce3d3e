//! Inserts a yield on the back edges of each loop that contains a call or a yield.
//!
//! The scheduler can enter such a loop in its middle. With a yield on its back edges, it is no
//! longer a cycle within any segment: only yield-free loops are. The new yield stands at the end of
//! the loop, where lanes that took a short path wait for the others.

use crate::analysis::loops::{Loop, Loops};
use crate::ir::{BlockId, Function, IdSet, Terminator};
use index_vec::{IndexVec, index_vec};

pub(crate) fn insert(function: &mut Function) {
    let loops = Loops::of(function);
    let original_count = function.blocks.len();
    let mut inserted_after: IndexVec<BlockId, _> = index_vec![Vec::new(); original_count];
    let mut holds_latch = IdSet::with_capacity(loops.loops.len());
    for (index, found) in loops.loops.iter_enumerated().rev() {
        let needs_latch = match found.yielding_blocks(function).as_slice() {
            [] => false,
            &[only] if !holds_latch.contains(index) => !always_yields_at(function, found, only),
            _ => true,
        };
        if needs_latch || holds_latch.contains(index) {
            holds_latch.extend(found.parent);
        }
        if needs_latch {
            let site = function.blocks[found.header].site;
            let resumed = function.add_block(Vec::new(), Terminator::Jump(found.header), site);
            let latch = function.add_block(Vec::new(), Terminator::Yield { next: resumed }, site);
            for block in found.body.iter() {
                function.blocks[block].terminator.retarget(|target| {
                    if target == found.header {
                        latch
                    } else {
                        target
                    }
                });
            }
            inserted_after[found.body.iter().last().unwrap_or(found.header)]
                .extend([latch, resumed]);
        }
    }
    let mut order = Vec::new();
    for (block, inserted) in inserted_after.into_iter_enumerated() {
        order.push(block);
        order.extend(inserted);
    }
    function.reorder(&order);
}

/// Whether every iteration of the loop goes to the scheduler at this block, which makes a second
/// yield at the back edge pointless.
fn always_yields_at(function: &Function, found: &Loop, yielding: BlockId) -> bool {
    if matches!(
        function.blocks[yielding].terminator,
        Terminator::SetJump { .. }
    ) {
        return false;
    }
    let mut unvisited = found.body.clone();
    unvisited.remove(yielding);
    let mut pending = vec![found.header];
    while let Some(block) = pending.pop() {
        if unvisited.contains(block) {
            unvisited.remove(block);
            pending.extend(function.blocks[block].terminator.successors());
            if pending.contains(&found.header) {
                return false;
            }
        }
    }
    true
}
