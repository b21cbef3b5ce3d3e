//! Places the CPU's checks of addresses, which are called *guards*.
//!
//! The valid range is one interval that only grows. So an address that was valid once stays valid,
//! and so does every address between two of them. That makes most checks needless. Of the others,
//! the accesses of one group share a guard, which searches them for the first fault only if it fails.

use crate::Image;
use crate::analysis::values::{Value, Values, Walk};
use crate::ir::{
    Access, BlockId, Expression, Function, Primitive, STACK_TOP, SiteId, Statement, VariableId,
};
use index_vec::{IndexVec, index_vec};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

/// Accesses that lie further from their root than this are always checked. No sum of such offsets
/// wraps, and they cannot span the gap between the valid range and the mapped files.
const FARTHEST: i64 = 1 << 24;

/// A check that runs before an access, for it and for later ones. Offsets count from `base`.
pub(crate) struct Guard {
    pub base: VariableId,
    /// The bytes that must be valid, and those that must also be writable.
    pub readable: Option<Range<i64>>,
    pub writable: Option<Range<i64>>,
    pub members: Vec<Member>,
}

pub(crate) struct Member {
    pub bytes: Range<i64>,
    pub is_store: bool,
    pub site: SiteId,
}

/// The offsets from one root that have been checked.
#[derive(Clone, Default)]
struct Checked {
    readable: Option<Range<i64>>,
    writable: Option<Range<i64>>,
}

type Facts = BTreeMap<usize, Checked>;

/// The guards, by the block and the index of the statement that each precedes.
pub(crate) fn place(function: &Function, image: &Image) -> HashMap<(BlockId, usize), Guard> {
    let (mut guards, mut walk) = (HashMap::new(), Walk::new(function));
    let mut at_starts: IndexVec<BlockId, Option<Facts>> = index_vec![None; function.blocks.len()];
    // Only the block that sets a group's base reads it.
    let mut bases = HashMap::new();
    for (id, block) in function.blocks.iter_enumerated() {
        walk.enter(id);
        let mut facts = at_starts[id].take().unwrap_or_default();
        let held: HashSet<_> = walk.roots().collect();
        facts.retain(|root, _| held.contains(root));
        let mut covered = HashSet::new();
        for (index, statement) in block.statements.iter().enumerate() {
            if let Some((base, address)) = statement.group_base() {
                bases.insert(base, walk.values.of(address));
            } else if let Some((base, _)) = member(statement).filter(|_| !covered.contains(&index))
            {
                let run = run_of(base, &block.statements, index, image);
                covered.extend(run.iter().map(|(index, _)| *index));
                let members = run.into_iter().map(|(_, member)| member).collect();
                let mut guard = Guard::of(base, members);
                guard.drop_static(bases[&base], &walk.values, image);
                guard.drop_known(bases[&base], &mut facts, image);
                if guard.readable.is_some() || guard.writable.is_some() {
                    guards.insert((id, index), guard);
                }
            }
            walk.values.step(statement);
        }
        walk.leave(function, id);
        for next in block.terminator.successors() {
            let agreed = at_starts[next].get_or_insert_with(|| facts.clone());
            agreed.retain(|root, checked| facts.get(root).map(|now| checked.meet(now)).is_some());
        }
    }
    guards
}

fn member(statement: &Statement) -> Option<(VariableId, Member)> {
    let (Statement::Load(_, access) | Statement::Store(access, _)) = statement else {
        return None;
    };
    let Access {
        address: Expression::Variable(base),
        proven: false,
        offset,
        ..
    } = *access
    else {
        return None;
    };
    let member = Member {
        bytes: offset..offset + i64::from(access.size),
        is_store: matches!(statement, Statement::Store(..)),
        site: access.site,
    };
    Some((base, member))
}

/// The accesses from `start` on that can share its guard, with their indices.
fn run_of(
    base: VariableId,
    statements: &[Statement],
    start: usize,
    image: &Image,
) -> Vec<(usize, Member)> {
    // A job must not end before it has done anything that shows in its result.
    let is_silent = |statement: &Statement| match statement {
        Statement::Primitive { primitive, .. } => *primitive == Primitive::CheckRange,
        other => !matches!(other, Statement::Charge(_)),
    };
    let later = statements.iter().enumerate().skip(start);
    let later = later.take_while(|(_, statement)| is_silent(statement));
    let (mut run, mut stored) = (Vec::new(), None);
    for (index, (own_base, member)) in later.filter_map(|(at, each)| Some((at, member(each)?))) {
        if own_base != base {
            continue;
        }
        if member.is_store {
            let wider = hull(&stored, &member.bytes);
            if stored.is_some() && !is_gapless(&wider, image) {
                break;
            }
            stored = Some(wider);
        }
        run.push((index, member));
    }
    run
}

/// Whether these bytes are all writable if their two ends are: the read-only data cannot lie between.
fn is_gapless(bytes: &Range<i64>, image: &Image) -> bool {
    image.read_only_size == 0 || bytes.end - bytes.start <= image.read_only_size.into()
}

fn hull(some: &Option<Range<i64>>, more: &Range<i64>) -> Range<i64> {
    let some = some.as_ref().unwrap_or(more);
    some.start.min(more.start)..some.end.max(more.end)
}

fn moved(bytes: &Range<i64>, distance: i64) -> Range<i64> {
    bytes.start + distance..bytes.end + distance
}

impl Guard {
    fn of(base: VariableId, members: Vec<Member>) -> Self {
        let hull_of = |only_stores: bool| {
            let members = members.iter().filter(|each| each.is_store || !only_stores);
            members.fold(None, |all, member| Some(hull(&all, &member.bytes)))
        };
        Self {
            base,
            readable: hull_of(false),
            writable: hull_of(true),
            members,
        }
    }

    /// Drops the checks of an index that cannot leave the static data.
    fn drop_static(&mut self, base: Value, values: &Values, image: &Image) {
        let lies_from = |bytes: &Range<i64>, start: u32| {
            let top = STACK_TOP as i64;
            let within = top + i64::from(start)..top + i64::from(image.static_size);
            values.stays_within(base.plus(bytes.start), bytes.end - bytes.start, within)
        };
        self.readable.take_if(|bytes| lies_from(bytes, 0));
        self.writable
            .take_if(|bytes| lies_from(bytes, image.read_only_size));
    }

    /// Drops what has been checked before, and notes the rest.
    fn drop_known(&mut self, base: Value, facts: &mut Facts, image: &Image) {
        if base.root == 0 || !(-FARTHEST..FARTHEST).contains(&base.offset) {
            return;
        }
        let checked = facts.entry(base.root).or_default();
        if let Some(bytes) = self.readable.take() {
            let wanted = moved(&bytes, base.offset);
            let all = hull(&checked.readable, &wanted);
            self.readable = match checked.readable.replace(all.clone()) {
                Some(known) if known == all => None,
                Some(known) if known.start == all.start => Some(bytes.end - 1..bytes.end),
                Some(known) if known.end == all.end => Some(bytes.start..bytes.start + 1),
                _ => Some(bytes),
            };
        }
        if let Some(bytes) = &self.writable {
            let wanted = moved(bytes, base.offset);
            let all = hull(&checked.writable, &wanted);
            if checked.writable.as_ref() == Some(&all) {
                self.writable = None;
            } else {
                checked.writable = Some(if is_gapless(&all, image) { all } else { wanted });
            }
        }
    }
}

impl Checked {
    /// Keeps only what the other has checked too.
    fn meet(&mut self, other: &Self) {
        let common = |own: &Option<Range<i64>>, other: &Option<Range<i64>>| {
            let (own, other) = (own.as_ref()?, other.as_ref()?);
            Some(own.start.max(other.start)..own.end.min(other.end)).filter(|both| !both.is_empty())
        };
        self.readable = common(&self.readable, &other.readable);
        self.writable = common(&self.writable, &other.writable);
    }
}
