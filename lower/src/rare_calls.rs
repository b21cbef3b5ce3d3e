//! Takes calls out of the loops that can go round without them.
//!
//! A scanner that calls a function for the odd escape would otherwise yield for every byte. The
//! ways round without a call become a loop of their own, which runs undisturbed. What follows a call
//! gets a copy of the rest of the body, and comes back through the head of a loop around both.

use crate::ir::{BlockId, Function, Terminator};
use crate::loops::{Loop, Loops};
use fixedbitset::FixedBitSet;
use std::collections::HashMap;

/// The most weight that is copied for one loop.
const COPY_LIMIT: usize = 120;
/// Without a profile, a heavier loop than this is taken for an interpreter's, whose calls are many.
const INNER_LIMIT: usize = 1000;

pub(crate) fn move_out(function: &mut Function) {
    let loops = Loops::of(function);
    let predecessors = function.predecessors();
    let mut holds_yielding_loop = vec![false; loops.loops.len()];
    let mut splits = Vec::new();
    for (index, found) in loops.loops.iter().enumerate().rev() {
        let yielding = found.yielding_blocks(function);
        if let Some(parent) = found.parent {
            holds_yielding_loop[parent] |= !yielding.is_empty();
        }
        if !holds_yielding_loop[index] {
            splits.extend(Split::of(function, found, &yielding, &predecessors));
        }
    }
    // The blocks that take the place of each old one.
    let mut places: Vec<_> = (0..function.blocks.len())
        .map(|block| vec![block])
        .collect();
    for split in splits {
        split.apply(function, &mut places);
    }
    function.reorder(&places.concat());
}

struct Split {
    header: BlockId,
    /// The blocks on the ways round without a call, and those of them that a call leads to.
    inner: FixedBitSet,
    copied: FixedBitSet,
}

impl Split {
    fn of(
        function: &Function,
        found: &Loop,
        yielding: &[BlockId],
        predecessors: &[Vec<BlockId>],
    ) -> Option<Self> {
        let terminator = |block: BlockId| &function.blocks[block].terminator;
        let is_call = |&block: &BlockId| matches!(terminator(block), Terminator::Call { .. });
        if yielding.is_empty() || !yielding.iter().all(is_call) {
            return None;
        }
        let mut before_calls = reach(vec![found.header], &found.body, |block| {
            terminator(block).jumps()
        });
        yielding.iter().for_each(|&call| before_calls.remove(call));
        let inner = reach(predecessors[found.header].clone(), &before_calls, |block| {
            predecessors[block].clone()
        });
        let mut rest = found.body.clone();
        rest.remove(found.header);
        let returns = yielding
            .iter()
            .flat_map(|&call| terminator(call).successors());
        let mut copied = reach(returns.collect(), &rest, |block| {
            terminator(block).successors()
        });
        copied.intersect_with(&inner);
        let weight = |blocks: &FixedBitSet| -> usize {
            blocks
                .ones()
                .map(|block| function.blocks[block].weight())
                .sum()
        };
        let runs = |&block: &BlockId| function.blocks[block].runs;
        let calls: u64 = yielding.iter().filter_map(runs).sum();
        let are_rare = match runs(&found.header) {
            Some(rounds) => calls < rounds / 2,
            None => weight(&inner) <= INNER_LIMIT,
        };
        let pays = are_rare && !inner.is_clear() && weight(&copied) <= COPY_LIMIT;
        pays.then_some(Self {
            header: found.header,
            inner,
            copied,
        })
    }

    fn apply(self, function: &mut Function, places: &mut [Vec<BlockId>]) {
        let site = function.blocks[self.header].site;
        let mut stand_ins = HashMap::new();
        for block in self.copied.ones() {
            stand_ins.insert(block, function.blocks.len());
            function.blocks.push(function.blocks[block].clone());
        }
        stand_ins.insert(self.header, function.blocks.len());
        for (index, block) in function.blocks.iter_mut().enumerate() {
            if !self.inner.contains(index) {
                let stand_in = |target| stand_ins.get(&target).copied().unwrap_or(target);
                block.terminator.retarget(stand_in);
            }
        }
        function.add_block(Vec::new(), Terminator::Jump(self.header), site);
        for block in self.inner.ones() {
            places[block] = Vec::from_iter(stand_ins.get(&block).copied());
        }
        places[self.header].extend(self.inner.ones());
    }
}

/// The blocks that `step` leads to from `pending`, without leaving `allowed`.
fn reach(
    mut pending: Vec<BlockId>,
    allowed: &FixedBitSet,
    step: impl Fn(BlockId) -> Vec<BlockId>,
) -> FixedBitSet {
    let mut reached = FixedBitSet::with_capacity(allowed.len());
    while let Some(block) = pending.pop() {
        if allowed.contains(block) && !reached.put(block) {
            pending.extend(step(block));
        }
    }
    reached
}
