//! Recovers the structure of a function's loops from its graph, for `reconvergence`.

use crate::analysis::loops::Loops;
use crate::ir::{BlockId, Expression, Function, IdSet, Operation, Terminator};
use index_vec::{IndexVec, index_vec};

/// Where each block of a loop would stand if it were written with `if` and `while` alone.
pub(super) struct Nesting {
    /// The blocks, each before those that it jumps to, except around a loop.
    pub in_loops: Vec<BlockId>,
    /// For a block that is an arm of a branch, the block of that branch.
    pub arm_of: IndexVec<BlockId, Option<BlockId>>,
    /// For each block, the blocks that follow the arms of its branch.
    pub joins: IndexVec<BlockId, Vec<BlockId>>,
    /// For each loop header, the blocks that follow the loop.
    pub after_loop: IndexVec<BlockId, Vec<BlockId>>,
    /// The headers of the loops that no other holds.
    pub outermost: Vec<BlockId>,
}

impl Nesting {
    pub(super) fn of(function: &Function) -> Self {
        let (order, count) = (flow_order(function), function.blocks.len());
        // Loops and dominators are found in a copy of the graph whose blocks are numbered in flow order.
        // `rank` maps a block to its place in the copy, and `order` maps it back.
        let mut rank: IndexVec<BlockId, _> = index_vec![BlockId::ENTRY; count];
        for (place, &block) in order.iter_enumerated() {
            rank[block] = place;
        }
        let mut sources = index_vec![Vec::new(); order.len()];
        for (place, &block) in order.iter_enumerated() {
            for next in function.blocks[block].terminator.jumps() {
                sources[rank[next]].push(place);
            }
        }
        let loops = Loops::from_predecessors(&sources);
        let (mut arm_of, mut outermost, mut in_loops) =
            (index_vec![None; count], Vec::new(), Vec::new());
        let (mut joins, mut after_loop) =
            (index_vec![Vec::new(); count], index_vec![Vec::new(); count]);
        let mut dominators: IndexVec<BlockId, Option<BlockId>> = IndexVec::new();
        for (place, &block) in order.iter_enumerated() {
            let forward = || sources[place].iter().filter(|&&source| source < place);
            let common = |mut one: Option<BlockId>, mut other: Option<BlockId>| {
                while one != other {
                    (one, other) = (one.min(other), dominators[one.max(other)?]);
                }
                one
            };
            let dominator = forward().map(|&source| Some(source)).reduce(common);
            dominators.push(dominator.flatten());
            let dominator = dominator.flatten();
            let around = dominator.and_then(|dominator| loops.innermost[dominator]);
            let around = std::iter::successors(around, |&inner| loops.loops[inner].parent);
            let (left, stays): (Vec<_>, Vec<_>) =
                around.partition(|&index| !loops.loops[index].body.contains(place));
            let is_arm = forward().count() == 1;
            match (dominator.map(|dominator| order[dominator]), left.last()) {
                (Some(source), Some(_)) if is_arm && is_rare_end(function, source, block) => {
                    arm_of[block] = Some(source);
                }
                _ if stays.is_empty() && loops.innermost[place].is_none() => continue,
                (Some(source), None) if is_arm && !stays.is_empty() => arm_of[block] = Some(source),
                (Some(source), None) if !stays.is_empty() => joins[source].push(block),
                (_, Some(&index)) if !stays.is_empty() => {
                    after_loop[order[loops.loops[index].header]].push(block);
                }
                _ => outermost.push(block),
            }
            in_loops.push(block);
        }
        Self {
            in_loops,
            arm_of,
            joins,
            after_loop,
            outermost,
        }
    }
}

/// Whether an exit from a loop is rare and ends the segment. Such a block runs at once, without
/// reconverging first, so that the values that it needs do not stay live.
fn is_rare_end(function: &Function, source: BlockId, block: BlockId) -> bool {
    let tests_fuel = matches!(
        function.blocks[source].terminator.operands()[..],
        [Expression::Apply(Operation::FuelSpent, _)]
    );
    match function.blocks[block].terminator {
        Terminator::Yield { .. } => tests_fuel,
        Terminator::End { .. } | Terminator::Trap(_) => true,
        _ => false,
    }
}

/// The reverse postorder of the jumps from all yield points.
fn flow_order(function: &Function) -> IndexVec<BlockId, BlockId> {
    let blocks = &function.blocks;
    let points = blocks
        .indices()
        .filter(|&block| blocks[block].yield_point.is_some());
    let mut pending: Vec<_> = points.map(|block| (block, false)).collect();
    let (mut seen, mut order) = (IdSet::with_capacity(blocks.len()), IndexVec::new());
    while let Some((block, expanded)) = pending.pop() {
        if expanded {
            order.push(block);
        } else if seen.insert(block) {
            pending.push((block, true));
            let jumps = blocks[block].terminator.jumps();
            pending.extend(jumps.into_iter().map(|next| (next, false)));
        }
    }
    order.reverse();
    order
}
