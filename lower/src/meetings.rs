//! Makes the lanes of a warp meet again after they have parted.
//!
//! A GPU rejoins lanes only where every way from their branch leads. One `break`, `goto` or early
//! return is enough to prevent that, and a loop then runs one lane at a time. So no edge may skip a
//! place where others join: a lane notes where it is bound, and goes to that *meeting*, which lets
//! in those that are bound for it and sends the rest on to the next. A CPU takes the plain edges.
//!
//! Only loops get meetings, inside and at their end. Elsewhere the scheduler soon rejoins the lanes,
//! and meetings cost more than they gain.

use crate::ir::{BlockId, Expression, Function, Terminator};
use crate::loops::Loops;
use crate::operations::Operation;
use std::collections::{BTreeSet, HashMap};

/// Where a lane is bound: a block, or else out of the segment.
pub(crate) type Goal = Option<BlockId>;

#[derive(Default)]
pub(crate) struct Meetings {
    pub meetings: Vec<Meeting>,
    /// The edges that lead to a meeting first, by their block and goal.
    pub detours: HashMap<(BlockId, Goal), usize>,
}

pub(crate) struct Meeting {
    pub block: BlockId,
    /// The goals of the lanes that go on, and where they go.
    pub others: BTreeSet<Goal>,
    pub onward: Onward,
}

#[derive(Clone, Copy)]
pub(crate) enum Onward {
    Meeting(usize),
    Goal(Goal),
}

/// The ways out of a stretch of code that have not been told where to go.
#[derive(Default)]
struct Exits {
    edges: Vec<(BlockId, Goal)>,
    /// Meetings, for the lanes that they do not let in.
    meetings: Vec<usize>,
    goals: BTreeSet<Goal>,
}

impl Exits {
    fn add_edge(&mut self, block: BlockId, goal: Goal) {
        self.edges.push((block, goal));
        self.goals.insert(goal);
    }

    fn absorb(&mut self, mut other: Self) {
        if other.edges.len() > self.edges.len() {
            std::mem::swap(self, &mut other);
        }
        self.edges.extend(other.edges);
        self.meetings.extend(other.meetings);
        self.goals.extend(other.goals);
    }
}

impl Meetings {
    pub(crate) fn of(function: &Function) -> Self {
        let nesting = Nesting::of(function);
        let mut plan = Self::default();
        let mut exits: Vec<_> = function.blocks.iter().map(|_| Exits::default()).collect();
        for &block in nesting.in_loops.iter().rev() {
            let mut open = Exits::default();
            if function.blocks[block].may_leave() {
                open.add_edge(block, None);
            }
            for next in function.blocks[block].terminator.jumps() {
                if nesting.holder[next] == Some(block) {
                    open.absorb(std::mem::take(&mut exits[next]));
                } else {
                    open.add_edge(block, Some(next));
                }
            }
            for &join in &nesting.joins[block] {
                open = plan.join(open, join);
                open.absorb(std::mem::take(&mut exits[join]));
            }
            if open.goals.contains(&Some(block)) {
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
            let goals: Vec<_> = open.goals.iter().flatten().copied().collect();
            for goal in goals {
                open = plan.join(open, goal);
            }
        }
        plan
    }

    /// Leads the exits to a block, and returns those of the lanes that are bound elsewhere.
    fn join(&mut self, open: Exits, block: BlockId) -> Exits {
        if open.goals.iter().any(|&goal| goal != Some(block)) {
            return self.meet(open, block);
        }
        for meeting in open.meetings {
            self.meetings[meeting].onward = Onward::Goal(Some(block));
        }
        Exits::default()
    }

    fn meet(&mut self, mut open: Exits, block: BlockId) -> Exits {
        let index = self.meetings.len();
        self.detours
            .extend(open.edges.into_iter().map(|edge| (edge, index)));
        for meeting in open.meetings {
            self.meetings[meeting].onward = Onward::Meeting(index);
        }
        open.goals.remove(&Some(block));
        self.meetings.push(Meeting {
            block,
            others: open.goals.clone(),
            onward: Onward::Goal(None),
        });
        Exits {
            edges: Vec::new(),
            meetings: Vec::from_iter((!open.goals.is_empty()).then_some(index)),
            goals: open.goals,
        }
    }

    /// Lanes that go round a loop by several ways meet at its end.
    fn close_loop(&mut self, mut open: Exits, header: BlockId) -> Exits {
        let goes_round = |&(_, goal): &(BlockId, Goal)| goal == Some(header);
        let sends_round = |&index: &usize| self.meetings[index].others.contains(&Some(header));
        if open.edges.iter().filter(|edge| goes_round(edge)).count() > 1
            || open.meetings.iter().any(sends_round)
        {
            return self.meet(open, header);
        }
        open.edges.retain(|edge| !goes_round(edge));
        open.goals.remove(&Some(header));
        open
    }
}

/// Where each block of a loop would stand if it were written with `if` and `while` alone.
struct Nesting {
    /// The blocks, each before those that it jumps to, except around a loop.
    in_loops: Vec<BlockId>,
    /// For a block that is an arm of a branch, the block of that branch.
    holder: Vec<Option<BlockId>>,
    /// For each block, those that follow its arms, and those that follow the loop that it heads.
    joins: Vec<Vec<BlockId>>,
    after_loop: Vec<Vec<BlockId>>,
    /// The headers of the loops that no other holds.
    outermost: Vec<BlockId>,
}

impl Nesting {
    fn of(function: &Function) -> Self {
        let (order, count) = (flow_order(function), function.blocks.len());
        let mut rank = vec![0; count];
        for (place, &block) in order.iter().enumerate() {
            rank[block] = place;
        }
        let mut sources = vec![Vec::new(); order.len()];
        for (place, &block) in order.iter().enumerate() {
            for next in function.blocks[block].terminator.jumps() {
                sources[rank[next]].push(place);
            }
        }
        let loops = Loops::from_predecessors(&sources);
        let (mut holder, mut outermost, mut in_loops) = (vec![None; count], Vec::new(), Vec::new());
        let (mut joins, mut after_loop) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        let mut dominators: Vec<Option<usize>> = Vec::new();
        for (place, &block) in order.iter().enumerate() {
            let forward = || sources[place].iter().filter(|&&source| source < place);
            let common = |mut one: Option<usize>, mut other: Option<usize>| {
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
                    holder[block] = Some(source);
                }
                _ if stays.is_empty() && loops.innermost[place].is_none() => continue,
                (Some(source), None) if is_arm && !stays.is_empty() => holder[block] = Some(source),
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
            holder,
            joins,
            after_loop,
            outermost,
        }
    }
}

/// Whether a way out of a loop is better taken at once, so that its values need not be kept.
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
fn flow_order(function: &Function) -> Vec<BlockId> {
    let blocks = &function.blocks;
    let points = (0..blocks.len()).filter(|&block| blocks[block].entry.is_some());
    let mut pending: Vec<_> = points.map(|block| (block, false)).collect();
    let (mut seen, mut order) = (vec![false; blocks.len()], Vec::new());
    while let Some((block, expanded)) = pending.pop() {
        if expanded {
            order.push(block);
        } else if !std::mem::replace(&mut seen[block], true) {
            pending.push((block, true));
            let jumps = blocks[block].terminator.jumps();
            pending.extend(jumps.into_iter().map(|next| (next, false)));
        }
    }
    order.reverse();
    order
}
