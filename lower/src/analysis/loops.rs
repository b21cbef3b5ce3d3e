//! Finds a function's natural loops. Structured code has no other cycles.

use crate::ir::{BlockId, Function, IdSet, LoopId};
use index_vec::{IndexVec, index_vec};

pub(crate) struct Loops {
    /// In the order of their headers, so a loop comes before those inside it.
    pub loops: IndexVec<LoopId, Loop>,
    /// For each block, the innermost loop that holds it.
    pub innermost: IndexVec<BlockId, Option<LoopId>>,
}

#[derive(Clone)]
pub(crate) struct Loop {
    pub header: BlockId,
    /// The header and every block that leads back to it, those of inner loops too.
    pub body: IdSet<BlockId>,
    pub parent: Option<LoopId>,
}

impl Loops {
    pub(crate) fn of(function: &Function) -> Self {
        Self::from_predecessors(&function.predecessors())
    }

    /// The blocks must be in code order: an edge to the same or an earlier block is a back edge.
    pub(crate) fn from_predecessors(predecessors: &IndexVec<BlockId, Vec<BlockId>>) -> Self {
        let mut loops = IndexVec::new();
        let mut innermost = index_vec![None; predecessors.len()];
        for (header, sources) in predecessors.iter_enumerated() {
            let mut pending: Vec<_> = sources
                .iter()
                .copied()
                .filter(|&source| source >= header)
                .collect();
            if pending.is_empty() {
                continue;
            }
            let mut body = IdSet::with_capacity(predecessors.len());
            body.insert(header);
            while let Some(block) = pending.pop() {
                if body.insert(block) {
                    pending.extend(&predecessors[block]);
                }
            }
            let parent = innermost[header];
            for block in body.iter() {
                innermost[block] = Some(loops.next_idx());
            }
            loops.push(Loop {
                header,
                body,
                parent,
            });
        }
        Self { loops, innermost }
    }

    /// A loop and those that hold it, from the inside out.
    pub(crate) fn around(&self, inner: Option<LoopId>) -> impl Iterator<Item = LoopId> {
        std::iter::successors(inner, |&each| self.loops[each].parent)
    }

    /// The loop that starts at this block.
    pub(crate) fn headed_by(&self, block: BlockId) -> Option<LoopId> {
        self.innermost[block].filter(|&index| self.loops[index].header == block)
    }
}

impl Loop {
    /// The blocks of the loop after which the scheduler can take over.
    pub(crate) fn yielding_blocks(&self, function: &Function) -> Vec<BlockId> {
        self.body
            .iter()
            .filter(|&block| function.blocks[block].terminator.yields())
            .collect()
    }
}
