//! Plans where the lanes of a warp reconverge after a branch has parted them.
//!
//! A GPU reconverges lanes only at a block that every path from their branch goes through. One
//! `break`, `goto` or early return is enough to prevent that, and a loop then runs one lane at a
//! time. So no edge may skip a block where other edges join. Instead a lane records its *target* and
//! goes to that block's *reconvergence point*. There the lanes whose target is that block enter it,
//! and the others go on to the next point.
//!
//! Only loops get reconvergence points, inside and at their end. Elsewhere the scheduler soon brings
//! the lanes together, and the points cost more than they gain.

use super::nesting::Nesting;
use crate::analysis::liveness::{Liveness, VariableSet};
use crate::ir::print::list;
use crate::ir::{BlockId, Function, ReconvergenceId, VariableId};
use index_vec::IndexVec;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;

/// Where a lane is going: to a block, or else out of the segment.
pub(crate) type Target = Option<BlockId>;

/// The reconvergence points of one function, and the edges into them.
///
/// On its way to a point, a lane zeroes the variables that only other lanes need there. A compiler
/// would otherwise keep their old values alive through all the code before the point.
#[derive(Default)]
pub(crate) struct Plan {
    pub points: IndexVec<ReconvergenceId, ReconvergencePoint>,
    /// The edges that are redirected to a point, by their source and target.
    pub redirected: HashMap<(BlockId, Target), ReconvergenceId>,
    /// For each point and target of a redirected edge, the variables that the lane zeroes.
    pub arrivals: BTreeMap<(ReconvergenceId, Target), Vec<VariableId>>,
}

pub(crate) struct ReconvergencePoint {
    /// The block that follows the point, for the lanes that have it as their target.
    pub block: BlockId,
    /// The targets of the other lanes. If there are none, `onward` is not used.
    pub others: BTreeSet<Target>,
    /// Where the other lanes go next, and the variables that they zero first.
    pub onward: Onward,
    pub zeroed: Vec<VariableId>,
}

#[derive(Clone, Copy)]
pub(crate) enum Onward {
    Point(ReconvergenceId),
    Target(Target),
}

/// The exits of a region of code that have not been connected to anything yet.
#[derive(Default)]
struct Exits {
    edges: Vec<(BlockId, Target)>,
    /// The reconvergence points whose other lanes have no place to go yet.
    points: Vec<ReconvergenceId>,
    targets: BTreeSet<Target>,
}

impl Exits {
    fn add_edge(&mut self, block: BlockId, target: Target) {
        self.edges.push((block, target));
        self.targets.insert(target);
    }

    fn absorb(&mut self, mut other: Self) {
        if other.edges.len() > self.edges.len() {
            std::mem::swap(self, &mut other);
        }
        self.edges.extend(other.edges);
        self.points.extend(other.points);
        self.targets.extend(other.targets);
    }
}

impl Plan {
    pub(crate) fn of(function: &Function) -> Self {
        let nesting = Nesting::of(function);
        let mut plan = Self::default();
        let mut exits: IndexVec<BlockId, _> =
            function.blocks.iter().map(|_| Exits::default()).collect();
        for &block in nesting.in_loops.iter().rev() {
            let mut open = Exits::default();
            if function.blocks[block].may_leave() {
                open.add_edge(block, None);
            }
            for next in function.blocks[block].terminator.jumps() {
                if nesting.arm_of[next] == Some(block) {
                    open.absorb(std::mem::take(&mut exits[next]));
                } else {
                    open.add_edge(block, Some(next));
                }
            }
            for &join in &nesting.joins[block] {
                open = plan.join(open, join);
                open.absorb(std::mem::take(&mut exits[join]));
            }
            if open.targets.contains(&Some(block)) {
                open = plan.close_loop(open, block);
            }
            for &join in &nesting.after_loop[block] {
                open = plan.join(open, join);
                open.absorb(std::mem::take(&mut exits[join]));
            }
            exits[block] = open;
        }
        for &header in &nesting.outermost {
            let mut open = std::mem::take(&mut exits[header]);
            let targets: Vec<_> = open.targets.iter().flatten().copied().collect();
            for target in targets {
                open = plan.join(open, target);
            }
        }
        if !plan.points.is_empty() {
            plan.find_zeroed_variables(&Liveness::of(function));
        }
        plan
    }

    fn find_zeroed_variables(&mut self, liveness: &Liveness) {
        let needed = |targets: &mut dyn Iterator<Item = &BlockId>| {
            let mut all = VariableSet::with_capacity(0);
            targets.for_each(|&target| all.union_with(&liveness.live_in[target]));
            all
        };
        let needed_at = |point: &ReconvergencePoint| {
            needed(&mut point.others.iter().flatten().chain([&point.block]))
        };
        let needed_at: IndexVec<ReconvergenceId, _> = self.points.iter().map(needed_at).collect();
        for (&(_, target), &id) in &self.redirected {
            let zeroed = || {
                needed_at[id]
                    .difference(&needed(&mut target.iter()))
                    .collect()
            };
            self.arrivals.entry((id, target)).or_insert_with(zeroed);
        }
        for point in &mut self.points {
            if let Onward::Point(next) = point.onward {
                let kept = needed(&mut point.others.iter().flatten());
                point.zeroed = needed_at[next].difference(&kept).collect();
            }
        }
    }

    /// Leads the exits to a block, and returns the exits of the lanes that have another target.
    fn join(&mut self, open: Exits, block: BlockId) -> Exits {
        if open.targets.iter().any(|&target| target != Some(block)) {
            return self.add_point(open, block);
        }
        for point in open.points {
            self.points[point].onward = Onward::Target(Some(block));
        }
        Exits::default()
    }

    fn add_point(&mut self, mut open: Exits, block: BlockId) -> Exits {
        let index = self.points.next_idx();
        self.redirected
            .extend(open.edges.into_iter().map(|edge| (edge, index)));
        for point in open.points {
            self.points[point].onward = Onward::Point(index);
        }
        open.targets.remove(&Some(block));
        self.points.push(ReconvergencePoint {
            block,
            others: open.targets.clone(),
            onward: Onward::Target(None),
            zeroed: Vec::new(),
        });
        Exits {
            edges: Vec::new(),
            points: Vec::from_iter((!open.targets.is_empty()).then_some(index)),
            targets: open.targets,
        }
    }

    /// If a loop has several back edges, its lanes reconverge before the next iteration.
    fn close_loop(&mut self, mut open: Exits, header: BlockId) -> Exits {
        let is_back_edge = |&(_, target): &(BlockId, Target)| target == Some(header);
        let leads_back =
            |&index: &ReconvergenceId| self.points[index].others.contains(&Some(header));
        if open.edges.iter().filter(|edge| is_back_edge(edge)).count() > 1
            || open.points.iter().any(leads_back)
        {
            return self.add_point(open, header);
        }
        open.edges.retain(|edge| !is_back_edge(edge));
        open.targets.remove(&Some(header));
        open
    }
}

/// The plan as it follows a function in the printed IR, with a line for each point.
impl fmt::Display for Plan {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let name = |target: Target| target.map_or("exit".to_owned(), |block| format!("b{block}"));
        for (id, point) in self.points.iter_enumerated() {
            let edges = self.redirected.iter().filter(|&(_, &to)| to == id);
            let edges: BTreeSet<_> = edges.map(|(&edge, _)| edge).collect();
            let edges = list(
                edges
                    .into_iter()
                    .map(|(from, to)| format!("b{from} -> {}", name(to))),
            );
            write!(
                out,
                "reconvergence r{id} of [{edges}] before b{}",
                point.block
            )?;
            match point.onward {
                _ if point.others.is_empty() => writeln!(out)?,
                Onward::Point(next) => writeln!(out, ", others to r{next}")?,
                Onward::Target(target) => writeln!(out, ", others to {}", name(target))?,
            }
        }
        Ok(())
    }
}
