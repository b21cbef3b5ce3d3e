//! Chooses where the values are at the start of a block, from where its predecessors leave them.

use super::code::{Blocks, FIRST_VALUE, REGISTER_COUNT, Register, ZERO};
use super::flow::Flow;
use super::locations::Locations;
use crate::analysis::loops::Loop;
use crate::ir::BlockId;
use std::collections::HashSet;

/// A loop keeps this many values in registers, and needs the others for what it computes.
const MOST_KEPT: usize = 10;

/// `ends` has the locations at the end of each earlier block.
pub(super) fn at_start(blocks: &Blocks, flow: &Flow, ends: &[Locations], id: BlockId) -> Locations {
    let earlier = flow.predecessors[id].iter().filter(|&&from| from < id);
    let edges: Vec<_> = earlier
        .map(|&from| (&ends[from.index()], flow.weight(from, id)))
        .collect();
    let Some(&(busiest, _)) = edges
        .iter()
        .max_by(|first, second| first.1.total_cmp(&second.1))
    else {
        // A case that its switch cannot reach still has live values.
        let saved = flow.live_in[id].keys().copied().collect();
        return Locations {
            saved,
            ..Locations::default()
        };
    };
    let live = &flow.live_in[id];
    let mut start = busiest.only(live);
    let total: f32 = edges.iter().map(|(_, weight)| weight).sum();
    for (register, value) in start.holdings() {
        let lacking = edges
            .iter()
            .filter(|(end, _)| end.register_of(value).is_none());
        // Keeping it costs a load on those edges, and dropping it one wherever it is used.
        if lacking.map(|(_, weight)| weight).sum::<f32>() > live[&value] * total {
            start.held[register] = ZERO;
        }
    }
    start
        .saved
        .retain(|value| edges.iter().all(|(end, _)| end.saved.contains(value)));
    if let Some(found) = flow.loops.headed_by(id) {
        prepare_for_loop(blocks, flow, &flow.loops.loops[found], &mut start);
    }
    let unheld: Vec<_> = live
        .keys()
        .filter(|&&value| start.register_of(value).is_none())
        .collect();
    start.saved.extend(unheld);
    start
}

/// Loads the values that the loop is likely to use. If it may lose a value that it never changes,
/// that is saved once, before it.
fn prepare_for_loop(blocks: &Blocks, flow: &Flow, found: &Loop, start: &mut Locations) {
    let live = &flow.live_in[found.header];
    let instructions = || found.body.iter().flat_map(|id| &blocks[id].instructions);
    let changed: HashSet<_> = instructions().filter_map(|each| each.result()).collect();
    let exits = found.body.iter().flat_map(|id| blocks[id].exit.operands());
    let used: HashSet<_> = instructions()
        .flat_map(|each| each.operands())
        .chain(exits)
        .collect();
    let has_call = found.body.iter().any(|id| flow.clobbers[id]);

    let worth = |value: Register| match used.contains(&value) {
        true if has_call => live[&value],
        true => 1.0 + live[&value],
        false if has_call || start.register_of(value).is_none() => 0.0,
        false => 0.6,
    };
    let mut kept: Vec<_> = live
        .keys()
        .copied()
        .filter(|&value| worth(value) > 0.5)
        .collect();
    kept.sort_by(|&first, &second| worth(second).total_cmp(&worth(first)));
    kept.truncate(MOST_KEPT);
    start.held = start
        .held
        .map(|value| if kept.contains(&value) { value } else { ZERO });
    for &value in &kept {
        if start.register_of(value).is_none() {
            let free =
                (FIRST_VALUE..REGISTER_COUNT).rfind(|&register| start.held[register] == ZERO);
            start.held[free.expect("fewer values are kept than there are registers")] = value;
        }
    }
    if has_call || live.len() > MOST_KEPT {
        start.saved.extend(live.keys());
    }
    start.saved.retain(|value| !changed.contains(value));
}
