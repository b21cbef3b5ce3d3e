//! Numbers the yield points, and groups functions into units that compile separately.

use crate::Point;
use crate::ir::{BlockId, FunctionId, PointId, Program, SLOT_SIZE, Terminator};
use index_vec::{IndexVec, index_vec};
use std::collections::{HashMap, HashSet};
use std::ops::Range;

/// The weight at which a unit is full. A compiler's time grows faster than a unit does, while a
/// warp pays for each move from one unit to another.
const UNIT_WEIGHT: usize = 3500;
const BUSIEST_UNIT_WEIGHT: usize = 16000;

pub(crate) struct Layout {
    /// No function has the first two. The scheduler uses point 0 to ask for attention, and point 1
    /// is `HAL_INTERPRETING`.
    pub points: IndexVec<PointId, Point>,
    pub units: Vec<Unit>,
    /// How many of the first units hold cold functions.
    pub cold_units: usize,
    pub frame_reach: u32,
    numbers: HashMap<(FunctionId, BlockId), PointId>,
}

pub(crate) struct Unit {
    pub functions: Vec<FunctionId>,
    pub points: Range<PointId>,
}

impl Layout {
    /// The points follow the order of the functions, and code order within each.
    pub(crate) fn new(program: &Program, order: &[FunctionId]) -> Self {
        let cold = super::cold::functions(program, order);
        let (cold, others): (Vec<_>, Vec<_>) = order.iter().partition(|&&id| cold.contains(id));
        let cold = cut(program, &cold);
        let mut layout = Self {
            points: index_vec![Point::default(); 2],
            units: Vec::new(),
            cold_units: cold.len(),
            frame_reach: 0,
            numbers: HashMap::new(),
        };
        for functions in cold.into_iter().chain(cut(program, &others)) {
            let first = layout.points.next_idx();
            for &index in &functions {
                let function = &program.functions[index];
                layout.frame_reach = layout.frame_reach.max(function.reach_slots * SLOT_SIZE);
                let blocks = function.blocks.iter_enumerated();
                let mut points: Vec<_> = blocks
                    .filter_map(|(id, block)| Some((id, block.site, block.yield_point?)))
                    .collect();
                points.sort_by_key(|(_, _, point)| point.rank);
                for (block, site, point) in points {
                    layout
                        .numbers
                        .insert((index, block), layout.points.next_idx());
                    let caller_frame = if point.after_call {
                        function.frame_slots * SLOT_SIZE
                    } else {
                        0
                    };
                    layout.points.push(Point {
                        site: site.raw(),
                        caller_frame,
                    });
                }
            }
            layout.units.push(Unit {
                functions,
                points: first..layout.points.next_idx(),
            });
        }
        layout
    }

    pub(crate) fn point(&self, function: FunctionId, block: BlockId) -> PointId {
        self.numbers[&(function, block)]
    }

    /// Where a job goes on that yields to this block. An inner loop resumes at the point of its
    /// whole nest: see `resume`.
    pub(crate) fn resume_point(
        &self,
        program: &Program,
        function: FunctionId,
        block: BlockId,
    ) -> PointId {
        let blocks = &program.functions[function].blocks;
        match blocks[block].terminator {
            Terminator::Jump(nest) if blocks[nest].yield_point.is_some() => {
                self.point(function, nest)
            }
            _ => self.point(function, block),
        }
    }
}

/// Divides the functions into units. Those that yielded most often in training, for their size, are
/// kept together.
fn cut(program: &Program, order: &[FunctionId]) -> Vec<Vec<FunctionId>> {
    let mut busy = Vec::new();
    for &index in order {
        let function = &program.functions[index];
        let calls = function
            .blocks
            .iter()
            .filter(|block| block.terminator.yields());
        let yields = function.training_calls() + calls.filter_map(|block| block.runs).sum::<u64>();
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
