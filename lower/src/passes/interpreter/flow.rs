//! Guesses how control flows through a function, and from that which values deserve a register.

use super::code::{Blocks, Exit, Register};
use crate::analysis::loops::Loops;
use crate::ir::BlockId;
use index_vec::{IndexVec, index_vec};
use std::collections::BTreeMap;

/// How often a loop is taken to run.
const TRIPS: f32 = 8.0;
/// A use that is one block further away counts for this much.
const DECAY: f32 = 0.98;
/// Chances have settled well enough after so many passes, once no more values turn out to be live.
const LEAST_PASSES: usize = 4;

/// The live values, each with the chance that it is used before a call takes its register.
pub(super) type Chances = BTreeMap<Register, f32>;

pub(super) struct Flow {
    pub predecessors: IndexVec<BlockId, Vec<BlockId>>,
    /// Each block's successors, with the chance of going there.
    pub successors: IndexVec<BlockId, Vec<(BlockId, f32)>>,
    pub loops: Loops,
    /// How often each block runs for one call.
    pub frequencies: IndexVec<BlockId, f32>,
    pub live_in: IndexVec<BlockId, Chances>,
    /// Whether a block ends in a call that leaves next to no register alone.
    pub clobbers: IndexVec<BlockId, bool>,
}

impl Flow {
    pub(super) fn of(blocks: &Blocks, clobbers: IndexVec<BlockId, bool>) -> Self {
        let mut predecessors = index_vec![Vec::new(); blocks.len()];
        for (id, block) in blocks.iter_enumerated() {
            block
                .exit
                .successors()
                .into_iter()
                .for_each(|next| predecessors[next].push(id));
        }
        let loops = Loops::from_predecessors(&predecessors);
        let mut flow = Self {
            successors: blocks
                .indices()
                .map(|id| weigh_successors(blocks, &loops, id))
                .collect(),
            frequencies: index_vec![0.0; blocks.len()],
            live_in: index_vec![Chances::new(); blocks.len()],
            predecessors,
            loops,
            clobbers,
        };
        flow.frequencies[BlockId::ENTRY] = 1.0;
        for id in blocks.indices() {
            let trips = flow.loops.headed_by(id).map_or(1.0, |_| TRIPS);
            let frequency = (flow.frequencies[id] * trips).clamp(1e-20, 1e20);
            flow.frequencies[id] = frequency;
            for &(next, chance) in flow.successors[id].iter().filter(|(next, _)| *next > id) {
                flow.frequencies[next] += frequency * chance;
            }
        }
        flow.find_live_values(blocks);
        flow
    }

    pub(super) fn live_out(&self, id: BlockId) -> Chances {
        let (mut live, kept) = (Chances::new(), if self.clobbers[id] { 0.0 } else { DECAY });
        for &(next, share) in &self.successors[id] {
            for (&value, chance) in &self.live_in[next] {
                *live.entry(value).or_default() += chance * share * kept;
            }
        }
        live
    }

    /// How often an edge is taken.
    pub(super) fn weight(&self, from: BlockId, to: BlockId) -> f32 {
        let shares = &self.successors[from];
        let share = shares
            .binary_search_by_key(&to, |&(next, _)| next)
            .map_or(0.0, |index| shares[index].1);
        self.frequencies[from] * share
    }

    fn find_live_values(&mut self, blocks: &Blocks) {
        // What each block reads before it sets it, and what it sets.
        let effects: IndexVec<BlockId, _> = blocks
            .iter()
            .map(|block| {
                let mut read: std::collections::BTreeSet<_> =
                    block.exit.operands().into_iter().collect();
                let mut set = Vec::new();
                let steps = block
                    .instructions
                    .iter()
                    .rev()
                    .map(|each| (each.result(), each.operands()));
                for (result, operands) in steps.chain(
                    block
                        .arrivals
                        .iter()
                        .map(|&(_, value)| (Some(value), Vec::new())),
                ) {
                    if let Some(result) = result {
                        read.remove(&result);
                        set.push(result);
                    }
                    read.extend(operands);
                }
                (read, set)
            })
            .collect();
        let (mut passes, mut has_grown) = (0, true);
        while std::mem::take(&mut has_grown)
            || (passes < LEAST_PASSES && !self.loops.loops.is_empty())
        {
            passes += 1;
            for (id, (read, set)) in effects.iter_enumerated().rev() {
                let mut live = self.live_out(id);
                for value in set {
                    live.remove(value);
                }
                live.extend(read.iter().map(|&value| (value, 1.0)));
                has_grown |= live.len() != self.live_in[id].len() && !self.loops.loops.is_empty();
                self.live_in[id] = live;
            }
        }
    }
}

/// A loop is seldom left, a job seldom ends, and a path with a call is often the rare one.
fn weigh_successors(blocks: &Blocks, loops: &Loops, id: BlockId) -> Vec<(BlockId, f32)> {
    let weigh = |next: BlockId| {
        let leaves =
            loops.innermost[id].is_some_and(|inner| !loops.loops[inner].body.contains(next));
        let weight = match blocks[next].exit {
            Exit::Halt => 0.01,
            Exit::Call { next: after, .. } if matches!(blocks[after].exit, Exit::Halt) => 0.01,
            _ if leaves => 1.0 / TRIPS,
            Exit::Call { .. } => 0.5,
            _ => 1.0,
        };
        (next, weight)
    };
    let weights: Vec<_> = blocks[id]
        .exit
        .successors()
        .into_iter()
        .map(weigh)
        .collect();
    let total: f32 = weights.iter().map(|(_, weight)| weight).sum();
    weights
        .into_iter()
        .map(|(next, weight)| (next, weight / total))
        .collect()
}
