//! The passes of the engine that *interprets* a program: they compile it for a small machine.
//!
//! Each function goes through these in order:
//!
//! 1. `effects` reads each block into a graph of `nodes`, with what `bounds` knows.
//!    `selection` makes instructions of it, and `copies` improves them.
//! 2. `allocation` gives the values registers, by what `flow` guesses. `slots` lays out the frame.
//! 3. `layout` orders the blocks, and `packing` fills steps with their instructions.

mod allocation;
mod bounds;
pub(crate) mod code;
mod copies;
mod effects;
mod flow;
mod joins;
mod layout;
mod locations;
mod nodes;
pub(crate) mod packing;
mod selection;
mod slots;
mod tables;

pub(crate) use nodes::special_operations;

use super::shared::SharedProgram;
use crate::analysis::call_graph::callees_first;
use crate::analysis::liveness::Liveness;
use crate::analysis::stack::Distances;
use crate::ir::{BlockId, FunctionId, Program, REGISTERS, SLOT_SIZE};
use allocation::Registers;
use code::{
    Block, Blocks, Condition, Exit, FIRST_ARGUMENT, FIRST_VALUE, Instruction, OFFSETS, Operand,
    REGISTER_COUNT, STACK, Slot, ZERO,
};
use flow::Flow;
use index_vec::{IndexVec, index_vec};
use packing::{HALT, Linkage, Step, Target};
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use tables::Tables;

/// A call that leaves fewer registers alone is taken to leave none.
const LEAST_SPARED: u32 = 4;

/// A program that is ready to be encoded.
pub(crate) struct StepProgram {
    /// A job starts at step 1.
    pub steps: Vec<Step>,
    pub functions: BTreeMap<FunctionId, Placed>,
    pub tables: Tables,
}

/// Where a function's steps are.
pub(crate) struct Placed {
    pub steps: Range<usize>,
    /// The first step of each block that has any.
    pub labels: IndexVec<BlockId, u32>,
    clobbered: Registers,
}

impl StepProgram {
    pub(crate) fn new(shared: &SharedProgram, frame_costs: &IndexVec<FunctionId, u32>) -> Self {
        let ir = &shared.ir;
        let halt = Step {
            jump: Some((Condition::ALWAYS, HALT)),
            ..Step::default()
        };
        // A job's registers wait in the first frame between launches.
        let start = Step {
            parts: [
                Some(Instruction::copy(STACK, Operand::Address(0))),
                None,
                None,
            ],
            linkage: Some(Linkage::Call(REGISTER_COUNT as u32)),
            jump: Some((Condition::ALWAYS, Target::Function(ir.entry))),
            ..halt
        };
        let mut program = Self {
            steps: vec![halt, start, halt],
            functions: BTreeMap::new(),
            tables: Tables::new(ir),
        };
        for id in callees_first(ir) {
            program.add(ir, id, frame_costs[id] / SLOT_SIZE);
        }
        for (&arity, &first) in &program.tables.by_arity {
            for (entry, target) in program.tables.targets[first..].iter_mut().zip(&ir.table) {
                let missing =
                    |id: FunctionId| ir.functions[id].parameter_count.saturating_sub(arity) as u32;
                *entry = target.map_or(0, |id| {
                    program.functions[&id].labels[BlockId::ENTRY] - missing(id)
                });
            }
        }
        program
    }

    /// Every step, with the function that it is in. The first few are in none.
    pub(crate) fn steps_with_functions(&self) -> impl Iterator<Item = (Option<&Placed>, &Step)> {
        let mut owners = vec![None; self.steps.len()];
        for placed in self.functions.values() {
            owners[placed.steps.clone()].fill(Some(placed));
        }
        owners.into_iter().zip(&self.steps)
    }

    /// A frame is never smaller than its cost, so a job that fits its window is within its limit.
    fn add(&mut self, ir: &Program, id: FunctionId, least_slots: u32) {
        let (function, first_step) = (&ir.functions[id], self.steps.len());
        let (mut blocks, fixed_slots) = self.select(ir, id);
        let clobbered = |exit: &Exit| match exit {
            Exit::Call { callee, .. } => callee
                .and_then(|callee| self.functions.get(&callee))
                .map_or(!0, |placed| placed.clobbered),
            _ => 0,
        };
        let clobbers = blocks
            .iter()
            .map(|block| clobbered(&block.exit).count_zeros() < LEAST_SPARED)
            .collect();
        let flow = Flow::of(&blocks, clobbers);
        let clobbered = allocation::allocate(
            &mut blocks,
            &flow,
            FIRST_VALUE + function.variables.len(),
            &clobbered,
        ) | 1 << FIRST_ARGUMENT
            | 1 << STACK
            | 1 << ZERO;
        let frame_slots = slots::assign(&mut blocks, &flow, fixed_slots, least_slots);
        let mut roots: Vec<_> = function
            .setjmp_records()
            .map(|(_, landing)| landing)
            .chain([BlockId::ENTRY])
            .collect();
        if !is_within_reach(&mut blocks, frame_slots) {
            (blocks, roots) = (
                index_vec![Block::new(Vec::new(), Exit::Halt)],
                vec![BlockId::ENTRY],
            );
        }

        // A call through a miscast pointer enters here, at the first argument that it does not pass.
        for index in (0..function.parameter_count).filter(|_| self.tables.is_pointed_to(id)) {
            let zero = match index.checked_sub(REGISTERS) {
                None => Instruction::copy(FIRST_ARGUMENT + index, Operand::Number(0)),
                Some(extra) => Instruction::save(Slot::Fixed(1 + extra as u32), ZERO),
            };
            self.steps.extend(packing::pack(
                &[zero],
                &Exit::Jump(BlockId::ENTRY),
                Some(BlockId::ENTRY),
                0,
            ));
        }
        let (order, mut labels) = (
            layout::arrange(&mut blocks, &roots),
            index_vec![0; blocks.len()],
        );
        layout::spread_fuel(&mut blocks, &roots, &order);
        for (index, &id) in order.iter().enumerate() {
            labels[id] = self.steps.len() as u32;
            let Block {
                instructions, exit, ..
            } = &blocks[id];
            self.steps.extend(packing::pack(
                instructions,
                exit,
                order.get(index + 1).copied(),
                frame_slots,
            ));
        }
        for &id in &order {
            if let Exit::Switch {
                first_entry,
                targets,
                ..
            } = &blocks[id].exit
            {
                let entries = self.tables.targets[*first_entry..].iter_mut();
                entries
                    .zip(targets)
                    .for_each(|(entry, &target)| *entry = labels[target]);
            }
        }
        self.tables.targets[id.index()] = labels[BlockId::ENTRY];
        self.functions.insert(
            id,
            Placed {
                steps: first_step..self.steps.len(),
                labels,
                clobbered,
            },
        );
    }

    /// The function's instructions, and how many slots it has before those of its values.
    fn select(&mut self, program: &Program, id: FunctionId) -> (Blocks, u32) {
        let function = &program.functions[id];
        let (liveness, mut slots, mut snapshots) =
            (Liveness::of(function), function.frame_slots, HashMap::new());
        for (_, landing) in function.setjmp_records() {
            snapshots.insert(landing, slots);
            slots += 1 + liveness.live_in[landing].iter().count() as u32;
        }
        let (predecessors, value_count) = (
            function.predecessors(),
            FIRST_VALUE + function.variables.len(),
        );
        let mut context = effects::Context {
            program,
            id,
            liveness,
            predecessors,
            distances: Distances::find(function),
            bounds: Default::default(),
            tables: &mut self.tables,
            value_count,
            snapshots,
        };
        (
            function
                .blocks
                .indices()
                .map(|block| selection::select(&mut context, block))
                .collect(),
            slots,
        )
    }
}

/// Whether a step's offset reaches every slot. If not, a job that calls the function runs on the CPU.
fn is_within_reach(blocks: &mut Blocks, frame_slots: u32) -> bool {
    let reaches = |slot: u32| OFFSETS.contains(&-i64::from(slot));
    let mut slots = blocks
        .iter_mut()
        .flat_map(|block| &mut block.instructions)
        .filter_map(|each| each.slot_mut());
    reaches(frame_slots) && slots.all(|slot| matches!(*slot, Slot::Fixed(index) if reaches(index)))
}
