//! Lays out a function's control frame. Values that are never live in the same block share a slot.

use super::code::{Blocks, Register, Slot};
use super::flow::Flow;
use crate::ir::{BlockId, IdSet};
use std::collections::BTreeMap;

/// Makes every slot a fixed one, and returns how many the frame has: at least `least`, and `fixed`
/// before those of values.
pub(super) fn assign(blocks: &mut Blocks, flow: &Flow, fixed: u32, least: u32) -> u32 {
    let (mut extents, count) = (BTreeMap::<Register, IdSet<BlockId>>::new(), blocks.len());
    for (id, block) in blocks.iter_mut_enumerated() {
        for slot in block
            .instructions
            .iter_mut()
            .filter_map(|each| each.slot_mut())
        {
            if let Slot::Home(value) = *slot {
                extents
                    .entry(value)
                    .or_insert_with(|| IdSet::with_capacity(count))
                    .insert(id);
            }
        }
    }
    for (id, live) in flow.live_in.iter_enumerated() {
        for value in live.keys() {
            // It is also live at the end of each predecessor, whose own values may be saved there.
            if let Some(extent) = extents.get_mut(value) {
                extent.extend(flow.predecessors[id].iter().copied().chain([id]));
            }
        }
    }
    let (mut occupied, mut homes) = (Vec::<IdSet<BlockId>>::new(), BTreeMap::new());
    for (value, extent) in extents {
        let index = occupied
            .iter()
            .position(|other| other.is_disjoint(&extent))
            .unwrap_or(occupied.len());
        occupied.resize(occupied.len().max(index + 1), IdSet::with_capacity(count));
        occupied[index].union_with(&extent);
        homes.insert(value, fixed + index as u32);
    }
    let size = least.max(fixed + occupied.len() as u32);
    for slot in blocks
        .iter_mut()
        .flat_map(|block| &mut block.instructions)
        .filter_map(|each| each.slot_mut())
    {
        *slot = Slot::Fixed(match *slot {
            Slot::Fixed(index) => index,
            Slot::Home(value) => homes[&value],
            Slot::Outgoing(index) => size + index,
        });
    }
    size
}
