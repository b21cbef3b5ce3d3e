//! Numbers the yield points, and groups functions into units that compile separately.

use crate::Point;
use crate::ir::{BlockId, FunctionId, Program};
use std::collections::{HashMap, HashSet};
use std::ops::Range;

/// The weight at which a unit is full. A compiler's time grows faster than a unit does, while a
/// warp pays for each move from one unit to another.
const UNIT_WEIGHT: usize = 8000;
const BUSIEST_UNIT_WEIGHT: usize = 16000;

pub(crate) struct Layout {
    /// Point 0 is never entered: the scheduler uses that number to ask for attention.
    pub points: Vec<Point>,
    pub units: Vec<Unit>,
    pub frame_reach: u32,
    numbers: HashMap<(FunctionId, BlockId), u32>,
}

pub(crate) struct Unit {
    pub functions: Vec<FunctionId>,
    pub points: Range<u32>,
}

impl Layout {
    /// The points follow the order of the functions, and code order within each.
    pub(crate) fn new(program: &Program, order: &[FunctionId]) -> Self {
        let mut layout = Self {
            points: vec![Point::default()],
            units: Vec::new(),
            frame_reach: 0,
            numbers: HashMap::new(),
        };
        for functions in cut(program, order) {
            let first = layout.points.len() as u32;
            for &index in &functions {
                let function = &program.functions[index];
                layout.frame_reach = layout.frame_reach.max(function.reach_slots * 8);
                let blocks = function.blocks.iter().enumerate();
                let mut entries: Vec<_> = blocks
                    .filter_map(|(id, block)| Some((id, block.site, block.entry?)))
                    .collect();
                entries.sort_by_key(|(_, _, entry)| entry.rank);
                for (block, site, entry) in entries {
                    layout
                        .numbers
                        .insert((index, block), layout.points.len() as u32);
                    let caller_frame = if entry.after_call {
                        function.frame_slots * 8
                    } else {
                        0
                    };
                    layout.points.push(Point { site, caller_frame });
                }
            }
            layout.units.push(Unit {
                functions,
                points: first..layout.points.len() as u32,
            });
        }
        layout
    }

    pub(crate) fn point(&self, function: FunctionId, block: BlockId) -> u32 {
        self.numbers[&(function, block)]
    }
}

/// The functions that yielded in training get units of their own, the busiest first.
fn cut(program: &Program, order: &[FunctionId]) -> Vec<Vec<FunctionId>> {
    let mut busy = Vec::new();
    for &index in order {
        let function = &program.functions[index];
        let calls = function
            .blocks
            .iter()
            .filter(|block| block.terminator.yields());
        let yields = function.entries() + calls.filter_map(|block| block.runs).sum::<u64>();
        busy.extend((yields > 0).then(|| (yields * 1024 / function.weight() as u64, index)));
    }
    busy.sort_unstable();
    let mut busy: Vec<_> = busy.into_iter().map(|(_, index)| index).collect();
    let mut units = vec![take_unit(program, &mut busy, BUSIEST_UNIT_WEIGHT)];
    while !busy.is_empty() {
        units.push(take_unit(program, &mut busy, UNIT_WEIGHT));
    }
    let placed: HashSet<_> = units.iter().flatten().copied().collect();
    // The program's own functions are at the end of the order.
    let mut rest = order.to_vec();
    rest.retain(|index| !placed.contains(index));
    while !rest.is_empty() {
        units.push(take_unit(program, &mut rest, UNIT_WEIGHT));
    }
    units.retain(|unit| !unit.is_empty());
    let ranks: HashMap<_, _> = order.iter().zip(0..).collect();
    for unit in &mut units {
        unit.sort_by_key(|index| ranks[index]);
    }
    units.reverse();
    units
}

/// Takes as many functions from the end as fit.
fn take_unit(program: &Program, functions: &mut Vec<FunctionId>, limit: usize) -> Vec<FunctionId> {
    let mut weight = 0;
    let fits = |&&index: &&FunctionId| {
        let was_empty = weight == 0;
        weight += program.functions[index].weight();
        was_empty || weight <= limit
    };
    let count = functions.iter().rev().take_while(fits).count();
    functions.split_off(functions.len() - count)
}
