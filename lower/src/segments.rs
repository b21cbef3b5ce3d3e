//! Keeps live values across yield points, which cuts a function into resumable segments.
//!
//! A variable is lost at a yield point, so its value must be in the control frame by then. Saving
//! and restoring everything at every call would dominate both the run time and the code, so the
//! pass tracks where each live value is: it is saved only if its slot is out of date, and restored
//! only in the block that next reads it: at its start, so that a GPU waits for all of them at once.

use crate::ir::{
    BlockId, Callee, Entry, Expression, Function, Primitive, REGISTERS, SiteId, Statement,
    Terminator, Type, Variable,
};
use crate::liveness::{Liveness, VariableSet};
use crate::loops::Loops;
use crate::{resume, slots};
use std::collections::HashMap;

/// Where the live values are. Each is held, saved or both.
#[derive(Clone)]
pub(crate) struct Places {
    /// The variable itself has the value.
    pub held: VariableSet,
    /// The variable's slot has the value.
    pub saved: VariableSet,
}

/// Hands out the slots of a control frame.
pub(crate) struct Frame {
    pub types: Vec<Type>,
    slots: HashMap<Variable, u32>,
    slot_count: u32,
    /// The slots that a setjmp's landing reads.
    snapshot_slots: Vec<u32>,
}

impl Frame {
    pub(crate) fn save(&mut self, variable: Variable) -> Statement {
        Statement::Save(self.slot(variable), self.packed(variable))
    }

    pub(crate) fn restore(&mut self, variable: Variable) -> Statement {
        let slot = self.slot(variable);
        self.unpack(variable, Expression::Slot(slot))
    }

    fn packed(&self, variable: Variable) -> Expression {
        Expression::Variable(variable).packed(self.types[variable])
    }

    fn unpack(&self, variable: Variable, bits: Expression) -> Statement {
        Statement::Assign(variable, bits.unpacked(self.types[variable]))
    }

    fn slot(&mut self, variable: Variable) -> u32 {
        let slot = self
            .slots
            .get(&variable)
            .copied()
            .unwrap_or_else(|| self.fresh_slot());
        self.slots.insert(variable, slot);
        slot
    }

    fn snapshot_slot(&mut self) -> u32 {
        let slot = self.fresh_slot();
        self.snapshot_slots.push(slot);
        slot
    }

    fn fresh_slot(&mut self) -> u32 {
        self.slot_count += 1;
        self.slot_count - 1
    }
}

pub(crate) fn split(function: &mut Function, indirect_arity: usize, address_taken: bool) {
    let link = function.add_variable(Type::I32);
    let spare = function.add_variable(Type::I64);
    let records = records(function);
    spell_out_transfers(function, link, &records, indirect_arity, address_taken);

    let in_frame =
        (REGISTERS..function.parameter_count).map(|index| (index, (1 + index - REGISTERS) as u32));
    let frame = Frame {
        types: function.variables.clone(),
        slots: in_frame.chain([(link, 0)]).collect(),
        slot_count: function.frame_slots,
        snapshot_slots: Vec::new(),
    };
    let (liveness, loops) = (Liveness::of(function), Loops::of(function));
    let undisturbed = loops
        .loops
        .iter()
        .map(|found| found.yielding_blocks(function).is_empty())
        .collect();
    let count = function.blocks.len();
    let mut splitter = Splitter {
        predecessors: function.predecessors(),
        function,
        liveness,
        loops,
        undisturbed,
        frame,
        spare,
        last_record: records.last().copied(),
        before: vec![None; count],
        after: Vec::new(),
        restores: Vec::new(),
    };
    splitter.enter(link);
    (0..count).for_each(|block| splitter.block(block));
    (0..count).for_each(|block| splitter.mend_edges(block));

    let Splitter {
        function,
        loops,
        undisturbed,
        mut frame,
        before,
        ..
    } = splitter;
    let fixed_slots = std::mem::replace(&mut function.frame_slots, frame.slot_count);
    resume::add_points(function, &loops, &undisturbed, &before, &mut frame);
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

/// The first slot of each setjmp record, in the order in which they are linked.
fn records(function: &Function) -> Vec<u32> {
    let record = |block: &crate::ir::Block| match block.terminator {
        Terminator::SetJump { record, .. } => Some(record),
        _ => None,
    };
    function.blocks.iter().filter_map(record).collect()
}

/// Turns arguments and results into statements, and the return point into a variable. A call
/// through a miscast pointer then finds zeros for the arguments or the result that nobody gave.
fn spell_out_transfers(
    function: &mut Function,
    link: Variable,
    records: &[u32],
    indirect_arity: usize,
    address_taken: bool,
) {
    for index in 0..function.blocks.len() {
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
            .map(|value| value.clone().packed(function.type_of(&value)))
            .collect();
        bits.resize(bits.len().max(count), Expression::i64(0));
        let passes = bits
            .into_iter()
            .enumerate()
            .map(|(index, bits)| Statement::Pass(index, bits));
        function.blocks[index].statements.extend(passes);
    }
}

fn on_record(primitive: Primitive, record: u32, site: SiteId) -> Statement {
    Statement::Primitive {
        primitive,
        result: None,
        arguments: vec![Expression::i32(record)],
        site,
    }
}

struct Splitter<'a> {
    function: &'a mut Function,
    predecessors: Vec<Vec<BlockId>>,
    liveness: Liveness,
    loops: Loops,
    /// For each loop, whether it holds no yield point.
    undisturbed: Vec<bool>,
    frame: Frame,
    /// Carries the stack pointer to its slot at a setjmp.
    spare: Variable,
    last_record: Option<u32>,
    /// The places at the start of each block, once they are chosen, and at its end.
    before: Vec<Option<Places>>,
    after: Vec<Places>,
    /// What the current block must start with.
    restores: Vec<Statement>,
}

impl Splitter<'_> {
    fn enter(&mut self, link: Variable) {
        let live = &self.liveness.live_in[0];
        let in_registers =
            (0..self.function.parameter_count.min(REGISTERS)).filter(|&index| live.contains(index));
        let mut arrivals: Vec<_> = in_registers
            .map(|index| self.frame.unpack(index, Expression::Register(index)))
            .collect();
        arrivals.push(Statement::Assign(link, Expression::Link));
        self.arrive(0, arrivals, false);
    }

    /// Makes `block` a yield point. `arrivals` set the variables that do not wait in their slots.
    fn arrive(&mut self, block: BlockId, arrivals: Vec<Statement>, after_call: bool) {
        let mut saved = self.liveness.live_in[block].clone();
        arrivals
            .iter()
            .filter_map(Statement::result)
            .for_each(|variable| saved.remove(variable));
        self.before[block] = Some(Places {
            held: VariableSet::with_capacity(saved.len()),
            saved,
        });
        self.function.blocks[block]
            .statements
            .splice(0..0, arrivals);
        self.function.blocks[block].entry = Some(Entry {
            after_call,
            rank: block,
        });
    }

    /// Chooses the places at the start of a block from those that its predecessors leave.
    fn choose(&self, block: BlockId) -> Places {
        let live = &self.liveness.live_in[block];
        let mut places = Places {
            held: live.clone(),
            saved: live.clone(),
        };
        for &source in self.predecessors[block]
            .iter()
            .filter(|&&source| source < block)
        {
            places.held.intersect_with(&self.after[source].held);
            places.saved.intersect_with(&self.after[source].saved);
        }
        match self.loops.headed_by(block) {
            Some(index) if self.undisturbed[index] => {
                for inner in self.loops.loops[index].body.ones() {
                    places.held.union_with(&self.liveness.read[inner]);
                    places.saved.difference_with(&self.liveness.assigned[inner]);
                }
                places.held.intersect_with(live);
            }
            Some(index) => {
                places.held.clear();
                places.saved = live.clone();
                self.carried(index)
                    .into_iter()
                    .for_each(|variable| places.saved.remove(variable));
            }
            None => {}
        }
        places.held.extend(live.difference(&places.saved));
        places
    }

    /// The variables that go round a yielding loop in registers: those that it changes, and of
    /// them the ones that it reads most. The rest stay in their slots.
    fn carried(&self, index: usize) -> Vec<Variable> {
        let found = &self.loops.loops[index];
        let count = |sets: &[VariableSet], variable| {
            found
                .body
                .ones()
                .filter(|&block| sets[block].contains(variable))
                .count()
        };
        let live = self.liveness.live_in[found.header].ones();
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
        let mut places = self.before[block]
            .clone()
            .unwrap_or_else(|| self.choose(block));
        self.before[block] = Some(places.clone());
        let mut out = Vec::new();
        for statement in std::mem::take(&mut self.function.blocks[block].statements) {
            self.hold_operands(statement.operands(), &mut places);
            if let Some(result) = statement.result() {
                places.held.insert(result);
                places.saved.remove(result);
            }
            out.push(statement);
        }
        let terminator = self.function.blocks[block].terminator.clone();
        self.hold_operands(terminator.operands(), &mut places);
        match terminator {
            Terminator::Call { result, next, .. } => {
                let arrivals =
                    result.map(|result| self.frame.unpack(result, Expression::Register(0)));
                self.leave_for(
                    next,
                    arrivals.into_iter().collect(),
                    true,
                    &places,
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
                    self.hold(variable, &mut places);
                    out.push(Statement::Pass(register, self.frame.packed(variable)));
                    arrivals.push(self.frame.unpack(variable, Expression::Register(register)));
                }
                self.leave_for(next, arrivals, false, &places, &mut out);
            }
            Terminator::SetJump { landing, .. } => self.snapshot(landing, &mut places, &mut out),
            _ => {}
        }
        let mut statements = std::mem::take(&mut self.restores);
        statements.append(&mut out);
        self.function.blocks[block].statements = statements;
        self.after.push(places);
    }

    fn hold_operands(&mut self, operands: Vec<&Expression>, places: &mut Places) {
        for operand in operands {
            operand.each_variable(&mut |variable| self.hold(variable, places));
        }
    }

    fn hold(&mut self, variable: Variable, places: &mut Places) {
        if !places.held.put(variable) {
            self.restores.push(self.frame.restore(variable));
        }
    }

    fn leave_for(
        &mut self,
        next: BlockId,
        arrivals: Vec<Statement>,
        after_call: bool,
        places: &Places,
        out: &mut Vec<Statement>,
    ) {
        self.arrive(next, arrivals, after_call);
        let waiting = self.before[next]
            .iter()
            .flat_map(|wanted| wanted.saved.difference(&places.saved));
        out.extend(waiting.map(|variable| self.frame.save(variable)));
    }

    /// Copies what a setjmp's landing needs to slots of its own, which nothing else overwrites.
    fn snapshot(&mut self, landing: BlockId, places: &mut Places, out: &mut Vec<Statement>) {
        let site = self.function.blocks[landing].site;
        let mut arrivals = Vec::new();
        for variable in self.liveness.live_in[landing].clone().ones() {
            self.hold(variable, places);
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
        // The way here dropped the frame's later records, which are still live.
        arrivals.extend(
            self.last_record
                .map(|last| on_record(Primitive::SelectRecord, last, site)),
        );
        self.arrive(landing, arrivals, false);
    }

    /// Moves values to where each successor expects them.
    fn mend_edges(&mut self, block: BlockId) {
        let mut detours = HashMap::new();
        for target in self.function.blocks[block].terminator.successors() {
            let (None, Some(wanted)) = (self.function.blocks[target].entry, &self.before[target])
            else {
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
                detours.insert(
                    target,
                    self.function
                        .add_block(moves, Terminator::Jump(target), site),
                );
            }
        }
        self.function.blocks[block]
            .terminator
            .retarget(|target| detours.get(&target).copied().unwrap_or(target));
    }
}
