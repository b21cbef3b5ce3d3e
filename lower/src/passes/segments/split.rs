//! Splits a function into resumable segments, by keeping its live values across yield points.
//!
//! Variables are lost at a yield point, so their values must be in the control frame by then. Saving
//! and restoring all of them at every call would dominate both the run time and the code. So this
//! pass tracks where each live value is. A value is saved only if its slot is out of date, and is
//! restored only in the next block that reads it. All restores stand at the start of that block, so
//! that a GPU waits for memory once.

use super::{resume, slots};
use crate::analysis::liveness::{Liveness, VariableSet};
use crate::analysis::loops::Loops;
use crate::ir::{
    BlockId, Callee, Expression, Function, LoopId, Primitive, REGISTERS, SiteId, SlotId, Statement,
    Terminator, Type, VariableId, YieldPoint,
};
use index_vec::{IndexVec, index_vec};
use std::collections::HashMap;

/// Where the live values are. Each is held, saved or both.
#[derive(Clone)]
pub(crate) struct Locations {
    /// The variable itself has the value.
    pub held: VariableSet,
    /// The variable's slot has the value.
    pub saved: VariableSet,
}

/// Hands out the slots of a control frame.
pub(crate) struct Frame {
    pub types: IndexVec<VariableId, Type>,
    slots: HashMap<VariableId, SlotId>,
    slot_count: u32,
    /// The slots that a setjmp's landing reads.
    snapshot_slots: Vec<SlotId>,
}

impl Frame {
    pub(crate) fn save(&mut self, variable: VariableId) -> Statement {
        Statement::Save(self.slot(variable), self.packed(variable))
    }

    pub(crate) fn restore(&mut self, variable: VariableId) -> Statement {
        let slot = self.slot(variable);
        self.unpack(variable, Expression::Slot(slot))
    }

    fn packed(&self, variable: VariableId) -> Expression {
        Expression::Variable(variable).packed(self.types[variable])
    }

    fn unpack(&self, variable: VariableId, bits: Expression) -> Statement {
        Statement::Assign(variable, bits.unpacked(self.types[variable]))
    }

    fn slot(&mut self, variable: VariableId) -> SlotId {
        let slot = self
            .slots
            .get(&variable)
            .copied()
            .unwrap_or_else(|| self.fresh_slot());
        self.slots.insert(variable, slot);
        slot
    }

    fn snapshot_slot(&mut self) -> SlotId {
        let slot = self.fresh_slot();
        self.snapshot_slots.push(slot);
        slot
    }

    fn fresh_slot(&mut self) -> SlotId {
        self.slot_count += 1;
        SlotId::from_raw(self.slot_count - 1)
    }
}

pub(crate) fn split(function: &mut Function, indirect_arity: usize, address_taken: bool) {
    let link = function.add_variable(Type::I32);
    let spare = function.add_variable(Type::I64);
    let records: Vec<_> = function
        .setjmp_records()
        .map(|(record, _)| record)
        .collect();
    lower_calls_and_returns(function, link, &records, indirect_arity, address_taken);

    let in_frame = function
        .parameters()
        .skip(REGISTERS)
        .zip((1..).map(SlotId::new));
    let frame = Frame {
        types: function.variables.clone(),
        slots: in_frame.chain([(link, SlotId::RETURN_POINT)]).collect(),
        slot_count: function.frame_slots,
        snapshot_slots: Vec::new(),
    };
    let (liveness, loops) = (Liveness::of(function), Loops::of(function));
    // The loops that test fuel are the yield-free ones. `resume` turns those tests into branches.
    let is_yield_free = loops
        .loops
        .iter()
        .map(|found| std::mem::take(&mut function.blocks[found.header].tests_fuel))
        .collect();
    let count = function.blocks.len();
    let mut splitter = Splitter {
        predecessors: function.predecessors(),
        function,
        liveness,
        loops,
        is_yield_free,
        frame,
        spare,
        last_record: records.last().copied(),
        before: index_vec![None; count],
        after: IndexVec::new(),
        restores: Vec::new(),
    };
    splitter.enter(link);
    (0..count)
        .map(BlockId::new)
        .for_each(|block| splitter.block(block));
    (0..count)
        .map(BlockId::new)
        .for_each(|block| splitter.fix_edges(block));

    let Splitter {
        function,
        loops,
        is_yield_free,
        mut frame,
        before,
        ..
    } = splitter;
    let fixed_slots = std::mem::replace(&mut function.frame_slots, frame.slot_count);
    resume::add_points(function, &loops, &is_yield_free, &before, &mut frame);
    let slot_count = slots::share(
        function,
        frame.slot_count,
        fixed_slots,
        &frame.snapshot_slots,
    );
    let passed = function
        .blocks
        .iter()
        .flat_map(|block| &block.statements)
        .map(|statement| match statement {
            Statement::Pass(index, _) => (index + 1).saturating_sub(REGISTERS) as u32,
            _ => 0,
        });
    function.reach_slots = slot_count.max(function.frame_slots + 1 + passed.max().unwrap_or(0));
}

/// Turns arguments and results into statements, and the return point into a variable. A call
/// through a miscast pointer then finds zeros for the arguments or the result that nobody gave.
fn lower_calls_and_returns(
    function: &mut Function,
    link: VariableId,
    records: &[SlotId],
    indirect_arity: usize,
    address_taken: bool,
) {
    for index in function.blocks.indices() {
        let block = &mut function.blocks[index];
        let (values, count) = match &mut block.terminator {
            Terminator::Call {
                callee: Callee::Direct(_),
                arguments,
                ..
            } => (std::mem::take(arguments), 0),
            Terminator::Call { arguments, .. } => (std::mem::take(arguments), indirect_arity),
            Terminator::Return(value) => {
                let values = value.take().into_iter().collect();
                block.terminator = Terminator::ReturnTo(Expression::Variable(link));
                let unlink = |&first| on_record(Primitive::UnlinkRecord, first, block.site);
                block.statements.extend(records.first().map(unlink));
                (values, usize::from(address_taken))
            }
            _ => continue,
        };
        let mut bits: Vec<_> = values
            .into_iter()
            .map(|value| match (function.type_of(&value), count) {
                (ty, 0) => value.packed(ty),
                (ty, _) => value.packed_for_any_type(ty),
            })
            .collect();
        bits.resize(bits.len().max(count), Expression::i64(0));
        let passes = bits
            .into_iter()
            .enumerate()
            .map(|(index, bits)| Statement::Pass(index, bits));
        function.blocks[index].statements.extend(passes);
    }
}

fn on_record(primitive: Primitive, record: SlotId, site: SiteId) -> Statement {
    Statement::Primitive {
        primitive,
        result: None,
        arguments: vec![Expression::i32(record.raw())],
        site,
    }
}

struct Splitter<'a> {
    function: &'a mut Function,
    predecessors: IndexVec<BlockId, Vec<BlockId>>,
    liveness: Liveness,
    loops: Loops,
    /// For each loop, whether it holds no yield point.
    is_yield_free: IndexVec<LoopId, bool>,
    frame: Frame,
    /// Carries the stack pointer to its slot at a setjmp.
    spare: VariableId,
    last_record: Option<SlotId>,
    /// The locations at the start of each block, once they are chosen, and at its end.
    before: IndexVec<BlockId, Option<Locations>>,
    after: IndexVec<BlockId, Locations>,
    /// What the current block must start with.
    restores: Vec<Statement>,
}

impl Splitter<'_> {
    fn enter(&mut self, link: VariableId) {
        let live = &self.liveness.live_in[BlockId::ENTRY];
        let in_registers = self
            .function
            .parameters()
            .take(REGISTERS)
            .filter(|&parameter| live.contains(parameter));
        let mut arrivals: Vec<_> = in_registers
            .map(|parameter| {
                self.frame
                    .unpack(parameter, Expression::Register(parameter.index()))
            })
            .collect();
        arrivals.push(Statement::Assign(link, Expression::Link));
        self.arrive(BlockId::ENTRY, arrivals, false);
    }

    /// Makes `block` a yield point. `arrivals` set the variables that do not wait in their slots.
    fn arrive(&mut self, block: BlockId, arrivals: Vec<Statement>, after_call: bool) {
        let mut saved = self.liveness.live_in[block].clone();
        arrivals
            .iter()
            .filter_map(Statement::result)
            .for_each(|variable| saved.remove(variable));
        self.before[block] = Some(Locations {
            held: VariableSet::with_capacity(saved.capacity()),
            saved,
        });
        self.function.blocks[block]
            .statements
            .splice(0..0, arrivals);
        self.function.blocks[block].yield_point = Some(YieldPoint {
            after_call,
            rank: block,
        });
    }

    /// Chooses the locations at the start of a block from those that its predecessors leave.
    fn choose(&self, block: BlockId) -> Locations {
        let live = &self.liveness.live_in[block];
        let mut locations = Locations {
            held: live.clone(),
            saved: live.clone(),
        };
        for &source in self.predecessors[block]
            .iter()
            .filter(|&&source| source < block)
        {
            locations.held.intersect_with(&self.after[source].held);
            locations.saved.intersect_with(&self.after[source].saved);
        }
        match self.loops.headed_by(block) {
            Some(index) if self.is_yield_free[index] => {
                for inner in self.loops.loops[index].body.iter() {
                    locations.held.union_with(&self.liveness.read[inner]);
                    locations
                        .saved
                        .difference_with(&self.liveness.assigned[inner]);
                }
                locations.held.intersect_with(live);
            }
            Some(index) => {
                locations.held.clear();
                locations.saved = live.clone();
                self.carried(index)
                    .into_iter()
                    .for_each(|variable| locations.saved.remove(variable));
            }
            None => {}
        }
        locations.held.extend(live.difference(&locations.saved));
        locations
    }

    /// The variables that a yielding loop passes to its next iteration in registers. Of those that
    /// it changes, they are the ones that it reads most. The rest stay in their slots.
    fn carried(&self, index: LoopId) -> Vec<VariableId> {
        let found = &self.loops.loops[index];
        let count = |sets: &IndexVec<BlockId, VariableSet>, variable| {
            found
                .body
                .iter()
                .filter(|&block| sets[block].contains(variable))
                .count()
        };
        let live = self.liveness.live_in[found.header].iter();
        let mut changed: Vec<_> = live
            .filter(|&variable| count(&self.liveness.assigned, variable) > 0)
            .collect();
        changed.sort_by_cached_key(|&variable| {
            std::cmp::Reverse(count(&self.liveness.read, variable))
        });
        changed.truncate(REGISTERS);
        changed
    }

    fn block(&mut self, block: BlockId) {
        let mut locations = self.before[block]
            .clone()
            .unwrap_or_else(|| self.choose(block));
        self.before[block] = Some(locations.clone());
        let mut out = Vec::new();
        for statement in std::mem::take(&mut self.function.blocks[block].statements) {
            self.hold_operands(statement.operands(), &mut locations);
            if let Some(result) = statement.result() {
                locations.held.insert(result);
                locations.saved.remove(result);
            }
            out.push(statement);
        }
        let terminator = self.function.blocks[block].terminator.clone();
        self.hold_operands(terminator.operands(), &mut locations);
        match terminator {
            Terminator::Call { result, next, .. } => {
                let arrivals =
                    result.map(|result| self.frame.unpack(result, Expression::Register(0)));
                self.leave_for(
                    next,
                    arrivals.into_iter().collect(),
                    true,
                    &locations,
                    &mut out,
                );
            }
            Terminator::Yield { next } => {
                let carried = match self.function.blocks[next].terminator {
                    Terminator::Jump(header)
                        if header < next && self.function.blocks[next].statements.is_empty() =>
                    {
                        self.loops
                            .headed_by(header)
                            .map_or_else(Vec::new, |index| self.carried(index))
                    }
                    _ => Vec::new(),
                };
                let mut arrivals = Vec::new();
                for (register, variable) in carried.into_iter().enumerate() {
                    self.hold(variable, &mut locations);
                    out.push(Statement::Pass(register, self.frame.packed(variable)));
                    arrivals.push(self.frame.unpack(variable, Expression::Register(register)));
                }
                self.leave_for(next, arrivals, false, &locations, &mut out);
            }
            Terminator::SetJump { landing, .. } => self.snapshot(landing, &mut locations, &mut out),
            _ => {}
        }
        let mut statements = std::mem::take(&mut self.restores);
        statements.append(&mut out);
        self.function.blocks[block].statements = statements;
        self.after.push(locations);
    }

    fn hold_operands(&mut self, operands: Vec<&Expression>, locations: &mut Locations) {
        for operand in operands {
            operand.each_variable(&mut |variable| self.hold(variable, locations));
        }
    }

    fn hold(&mut self, variable: VariableId, locations: &mut Locations) {
        if locations.held.insert(variable) {
            self.restores.push(self.frame.restore(variable));
        }
    }

    fn leave_for(
        &mut self,
        next: BlockId,
        arrivals: Vec<Statement>,
        after_call: bool,
        locations: &Locations,
        out: &mut Vec<Statement>,
    ) {
        self.arrive(next, arrivals, after_call);
        let waiting = self.before[next]
            .iter()
            .flat_map(|wanted| wanted.saved.difference(&locations.saved));
        out.extend(waiting.map(|variable| self.frame.save(variable)));
    }

    /// Copies what a setjmp's landing needs to slots of its own, which nothing else overwrites.
    fn snapshot(&mut self, landing: BlockId, locations: &mut Locations, out: &mut Vec<Statement>) {
        let site = self.function.blocks[landing].site;
        let mut arrivals = Vec::new();
        for variable in self.liveness.live_in[landing].clone().iter() {
            self.hold(variable, locations);
            let slot = self.frame.snapshot_slot();
            out.push(Statement::Save(slot, self.frame.packed(variable)));
            arrivals.push(self.frame.unpack(variable, Expression::Slot(slot)));
        }
        let slot = self.frame.snapshot_slot();
        out.push(Statement::Primitive {
            primitive: Primitive::GetStack,
            result: Some(self.spare),
            arguments: Vec::new(),
            site,
        });
        out.push(Statement::Save(slot, Expression::Variable(self.spare)));
        let arguments = vec![Expression::Slot(slot)];
        arrivals.push(Statement::Primitive {
            primitive: Primitive::RestoreStack,
            result: None,
            arguments,
            site,
        });
        // The longjmp has dropped the frame's later records, which are still live.
        arrivals.extend(
            self.last_record
                .map(|last| on_record(Primitive::SelectRecord, last, site)),
        );
        self.arrive(landing, arrivals, false);
    }

    /// Moves values to where each successor expects them.
    fn fix_edges(&mut self, block: BlockId) {
        let mut edge_blocks = HashMap::new();
        for target in self.function.blocks[block].terminator.successors() {
            let (None, Some(wanted)) = (
                self.function.blocks[target].yield_point,
                &self.before[target],
            ) else {
                continue;
            };
            let left = &self.after[block];
            let mut moves: Vec<_> = wanted
                .saved
                .difference(&left.saved)
                .map(|variable| self.frame.save(variable))
                .collect();
            moves.extend(
                wanted
                    .held
                    .difference(&left.held)
                    .map(|variable| self.frame.restore(variable)),
            );
            if !moves.is_empty() {
                let site = self.function.blocks[target].site;
                edge_blocks.insert(
                    target,
                    self.function
                        .add_block(moves, Terminator::Jump(target), site),
                );
            }
        }
        self.function.blocks[block]
            .terminator
            .retarget(|target| edge_blocks.get(&target).copied().unwrap_or(target));
    }
}
