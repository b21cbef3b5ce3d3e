//! Splits cold calls out of loops that can iterate without them.
//!
//! A scanner that calls a function only for the odd escape sequence would otherwise yield for every
//! byte. The paths through the loop that make no call become an inner loop, which never yields. The
//! code after a call gets its own copy of the rest of the body, and goes back to the header of a new
//! outer loop.

use crate::analysis::loops::{Loop, Loops};
use crate::ir::{BlockId, Function, IdSet, Terminator};
use index_vec::IndexVec;
use std::collections::HashMap;

/// The most weight that is copied for one loop.
const COPY_LIMIT: usize = 120;
/// Without a profile, a heavier loop is assumed to be an interpreter's, whose calls are not cold.
const INNER_LIMIT: usize = 1000;

pub(crate) fn split(function: &mut Function) {
    let loops = Loops::of(function);
    let predecessors = function.predecessors();
    let mut holds_yielding_loop = IdSet::with_capacity(loops.loops.len());
    let mut splits = Vec::new();
    for (index, found) in loops.loops.iter_enumerated().rev() {
        let yielding = found.yielding_blocks(function);
        holds_yielding_loop.extend(found.parent.filter(|_| !yielding.is_empty()));
        if !holds_yielding_loop.contains(index) {
            splits.extend(Split::of(function, found, &yielding, &predecessors));
        }
    }
    // The blocks that take the place of each old one.
    let mut places: IndexVec<BlockId, _> =
        function.blocks.indices().map(|block| vec![block]).collect();
    for split in splits {
        split.apply(function, &mut places);
    }
    function.reorder(&places.raw.concat());
}

struct Split {
    header: BlockId,
    /// The blocks on the paths through the loop that make no call.
    inner: IdSet<BlockId>,
    /// Those of them that can also run after a call, and so need a copy.
    copied: IdSet<BlockId>,
}

impl Split {
    fn of(
        function: &Function,
        found: &Loop,
        yielding: &[BlockId],
        predecessors: &IndexVec<BlockId, Vec<BlockId>>,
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
        let weight = |blocks: &IdSet<BlockId>| -> usize {
            blocks
                .iter()
                .map(|block| function.blocks[block].weight())
                .sum()
        };
        let runs = |&block: &BlockId| function.blocks[block].runs;
        let calls: u64 = yielding.iter().filter_map(runs).sum();
        let are_rare = match runs(&found.header) {
            Some(iterations) => calls < iterations / 2,
            None => weight(&inner) <= INNER_LIMIT,
        };
        let pays = are_rare && !inner.is_empty() && weight(&copied) <= COPY_LIMIT;
        pays.then_some(Self {
            header: found.header,
            inner,
            copied,
        })
    }

    fn apply(self, function: &mut Function, places: &mut IndexVec<BlockId, Vec<BlockId>>) {
        let site = function.blocks[self.header].site;
        let mut replacements = HashMap::new();
        for block in self.copied.iter() {
            replacements.insert(block, function.blocks.next_idx());
            function.blocks.push(function.blocks[block].clone());
        }
        replacements.insert(self.header, function.blocks.next_idx());
        for (index, block) in function.blocks.iter_mut_enumerated() {
            if !self.inner.contains(index) {
                let replacement = |target| replacements.get(&target).copied().unwrap_or(target);
                block.terminator.retarget(replacement);
            }
        }
        function.add_block(Vec::new(), Terminator::Jump(self.header), site);
        for block in self.inner.iter() {
            places[block] = Vec::from_iter(replacements.get(&block).copied());
        }
        places[self.header].extend(self.inner.iter());
    }
}

/// The blocks that `step` leads to from `pending`, without leaving `allowed`.
fn reach(
    mut pending: Vec<BlockId>,
    allowed: &IdSet<BlockId>,
    step: impl Fn(BlockId) -> Vec<BlockId>,
) -> IdSet<BlockId> {
    let mut reached = IdSet::with_capacity(allowed.capacity());
    while let Some(block) = pending.pop() {
        if allowed.contains(block) && reached.insert(block) {
            pending.extend(step(block));
        }
    }
    reached
}
