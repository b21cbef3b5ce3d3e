//! Register allocation.
//!
//! A step has room for only one load or store, so the aim is to have few. A value is saved when it
//! loses its register and its slot is out of date, and is restored where it is next used. No register is
//! saved by the callee. Functions are allocated after those that they call, so a caller knows which
//! registers a call leaves alone.
//!
//! The blocks are allocated in code order. `joins` decides how each starts, and the edges that do not
//! agree with that get moves.

use super::code::{
    Block, Blocks, Exit, FIRST_VALUE, Instruction, Operand, REGISTER_COUNT, Register, Slot, ZERO,
};
use super::flow::Flow;
use super::joins;
use super::locations::Locations;
use crate::ir::BlockId;
use std::collections::HashMap;

/// A set of the machine's registers, with a bit for each.
pub(super) type Registers = u16;

/// When a value is next used: the index of an instruction, or more for a use in a later block.
type NextUse = Option<usize>;

/// Replaces the values by registers. Returns those that the function or its callees may change.
pub(super) fn allocate(
    blocks: &mut Blocks,
    flow: &Flow,
    first_temporary: Register,
    clobbered: &dyn Fn(&Exit) -> Registers,
) -> Registers {
    let mut allocator = Allocator {
        first_temporary,
        ..Allocator::default()
    };
    allocator.find_hints(blocks);
    let (values, mut starts, mut ends) = (blocks.clone(), Vec::new(), Vec::new());
    for (id, block) in blocks.iter_mut_enumerated() {
        let start = joins::at_start(&values, flow, &ends, id);
        allocator
            .preferred
            .extend(start.holdings().map(|(register, value)| (value, register)));
        allocator.now = start.clone();
        allocator.block(block, flow, id, clobbered(&block.exit));
        starts.push(start);
        ends.push(std::mem::take(&mut allocator.now));
    }
    for (id, end) in blocks.indices().zip(&ends) {
        for &(next, _) in &flow.successors[id] {
            let (start, mut end) = (&starts[next.index()], end.clone());
            if let Exit::Jump(_) = blocks[id].exit {
                end.anticipate(&mut blocks[id].instructions, start);
            }
            add_to_edge(blocks, id, next, end.change_to(start));
        }
    }
    let results = blocks
        .iter()
        .flat_map(|block| &block.instructions)
        .filter_map(|each| each.result());
    let of_callees = blocks.iter().map(|block| clobbered(&block.exit));
    results
        .map(|register| 1 << register)
        .chain(of_callees)
        .fold(0, |all, some| all | some)
}

fn add_to_edge(blocks: &mut Blocks, from: BlockId, to: BlockId, instructions: Vec<Instruction>) {
    if let Exit::Jump(_) = blocks[from].exit {
        blocks[from].instructions.extend(instructions);
    } else if !instructions.is_empty() {
        let between = blocks.push(Block::new(instructions, Exit::Jump(to)));
        let targets = blocks[from].exit.targets_mut().into_iter();
        targets
            .filter(|target| **target == to)
            .for_each(|target| *target = between);
    }
}

#[derive(Default)]
struct Allocator {
    first_temporary: Register,
    now: Locations,
    /// The register that a value had or will need, and the value that it will be copied to.
    preferred: HashMap<Register, Register>,
    copies: HashMap<Register, Register>,
    next_uses: HashMap<Register, usize>,
    /// When each register was last used. It is 0 for those that the function has not touched.
    last_used: [usize; REGISTER_COUNT],
    clock: usize,
    /// The temporaries that are saved. The place in this list names the slot, so a slot is used again.
    spilled: Vec<Register>,
    output: Vec<Instruction>,
}

impl Allocator {
    fn find_hints(&mut self, blocks: &Blocks) {
        for block in blocks {
            let copy = |each: &Instruction| each.copied().zip(each.result());
            self.copies.extend(
                block
                    .instructions
                    .iter()
                    .filter_map(copy)
                    .filter(|&(source, _)| source >= self.first_temporary),
            );
            if let Exit::Call { passed, .. } | Exit::Return { passed } = &block.exit {
                for &(register, source) in passed {
                    if let Operand::Register(value) = source {
                        self.preferred.entry(value).or_insert(register);
                    }
                }
            }
        }
    }

    fn block(&mut self, block: &mut Block, flow: &Flow, id: BlockId, clobbered: Registers) {
        let (live_out, count) = (flow.live_out(id), block.instructions.len());
        let later = |chance: f32| count + 1 + (1000.0 * (1.0 - chance)) as usize;
        self.next_uses = live_out
            .iter()
            .map(|(&value, &chance)| (value, later(chance)))
            .collect();
        self.next_uses.extend(
            block
                .exit
                .operands()
                .into_iter()
                .map(|value| (value, count)),
        );
        // For each instruction that is needed, the next uses of its result and its operands.
        let mut needed = Vec::new();
        for (index, instruction) in block.instructions.iter().enumerate().rev() {
            let of_result = instruction
                .result()
                .and_then(|result| self.next_uses.remove(&result));
            if of_result.is_some() || !instruction.is_pure() {
                let operands = instruction.operands();
                let of_operands: Vec<_> = operands
                    .iter()
                    .map(|&value| (value, self.next_uses.get(&value).copied()))
                    .collect();
                self.next_uses
                    .extend(operands.into_iter().map(|value| (value, index)));
                needed.push((*instruction, of_result, of_operands));
            }
        }
        for (register, value) in std::mem::take(&mut block.arrivals) {
            self.place(register, value);
        }
        let present: Vec<_> = self
            .now
            .holdings()
            .map(|(_, value)| value)
            .chain(self.now.saved.iter().copied())
            .collect();
        present
            .into_iter()
            .filter(|value| !self.next_uses.contains_key(value))
            .for_each(|value| self.now.forget(value));
        self.spilled.clear();
        for (instruction, of_result, of_operands) in needed.into_iter().rev() {
            self.instruction(instruction, of_result, &of_operands);
        }
        match &mut block.exit {
            Exit::Call { passed, .. } | Exit::Return { passed } => {
                let passed = std::mem::take(passed);
                let clobbered = passed
                    .iter()
                    .fold(clobbered, |all, (register, _)| all | 1 << register);
                self.pass(passed, clobbered, |value| live_out.contains_key(&value));
            }
            exit => drop(self.load(exit.operands_mut())),
        }
        block.instructions = std::mem::take(&mut self.output);
    }

    fn instruction(
        &mut self,
        mut instruction: Instruction,
        of_result: NextUse,
        of_operands: &[(Register, NextUse)],
    ) {
        let result = instruction.result().filter(|_| of_result.is_some());
        let dies = |value| of_operands.contains(&(value, None));
        if let Instruction::Select {
            condition,
            chosen,
            addend: 0,
            otherwise,
            ..
        } = &mut instruction
            && dies(*chosen)
            && !dies(*otherwise)
        {
            (*condition, *chosen, *otherwise) = (condition.negated(), *otherwise, *chosen);
        }
        let mut locked = self.load(instruction.operands_mut());
        // Its result starts as `otherwise`, while its other operands are still needed.
        let mut register = match (&mut instruction, result) {
            (Instruction::Select { otherwise, .. }, Some(result)) => {
                if !dies(self.now.held[*otherwise]) {
                    let register = self.take(result, locked);
                    self.output
                        .push(Instruction::copy(register, Operand::Register(*otherwise)));
                    *otherwise = register;
                }
                Some(*otherwise)
            }
            _ => instruction
                .copied()
                .filter(|&source| dies(self.now.held[source])),
        };
        for &(value, next_use) in of_operands {
            match next_use {
                Some(next_use) => drop(self.next_uses.insert(value, next_use)),
                None => {
                    locked &= !self
                        .now
                        .register_of(value)
                        .map_or(0, |register| 1 << register);
                    self.now.forget(value);
                }
            }
        }
        if let Some((result, next_use)) = result.zip(of_result) {
            let register = *register.get_or_insert_with(|| self.take(result, locked));
            self.place(register, result);
            self.next_uses.insert(result, next_use);
        }
        let register = register.filter(|_| result.is_some());
        if let Some(result) = instruction
            .result_mut()
            .filter(|result| **result >= FIRST_VALUE)
        {
            *result = register.unwrap_or(ZERO);
        }
        if register.is_none() || instruction.copied() != register {
            self.output.push(instruction);
        }
    }

    /// Brings the operands into registers, which replace them. Returns those registers.
    fn load<'a>(&mut self, operands: impl Iterator<Item = &'a mut Register>) -> Registers {
        let operands: Vec<_> = operands.collect();
        let held = operands
            .iter()
            .filter_map(|value| self.now.register_of(**value));
        let mut locked = held.fold(0, |all, register| all | 1 << register);
        for operand in operands {
            let register = self.now.register_of(*operand).unwrap_or_else(|| {
                let register = self.take(*operand, locked);
                self.output
                    .push(Instruction::restore(register, self.home(*operand)));
                register
            });
            self.place(register, *operand);
            (*operand, locked) = (register, locked | 1 << register);
        }
        locked
    }

    fn place(&mut self, register: Register, value: Register) {
        self.clock += 1;
        (self.now.held[register], self.last_used[register]) = (value, self.clock);
        self.preferred.entry(value).or_insert(register);
    }

    /// Frees a register for a value. Of the free ones it takes the one that has rested longest, so that
    /// instructions can pass each other, but it leaves alone those that the function has not touched.
    fn take(&mut self, value: Register, locked: Registers) -> Register {
        let is_free = |register: &Register| self.now.held[*register] == ZERO;
        let later_names = std::iter::successors(Some(value), |name| self.copies.get(name).copied());
        let hinted = later_names
            .filter_map(|name| self.preferred.get(&name).copied())
            .find(is_free);
        let rested = || {
            (FIRST_VALUE..REGISTER_COUNT)
                .filter(is_free)
                .min_by_key(|&register| self.last_used[register].wrapping_sub(1))
        };
        hinted.or_else(rested).unwrap_or_else(|| {
            let unlocked = self
                .now
                .holdings()
                .filter(|(register, _)| locked >> register & 1 == 0);
            let (register, _) = unlocked
                .max_by_key(|(_, held)| self.next_uses[held])
                .expect("an instruction has few operands");
            self.save(register);
            self.now.held[register] = ZERO;
            register
        })
    }

    fn save(&mut self, register: Register) {
        let value = self.now.held[register];
        if !self.now.saved.insert(value) {
            return;
        }
        if value >= self.first_temporary {
            match self
                .spilled
                .iter_mut()
                .find(|old| !self.now.saved.contains(old))
            {
                Some(vacant) => *vacant = value,
                None => self.spilled.push(value),
            }
        }
        self.output
            .push(Instruction::save(self.home(value), register));
    }

    fn home(&self, value: Register) -> Slot {
        let place = self.spilled.iter().position(|&spilled| spilled == value);
        Slot::Home(place.map_or(value, |place| self.first_temporary + place))
    }

    /// Fills the registers of a call or a return, and rescues what is needed after it.
    fn pass(
        &mut self,
        mut passed: Vec<(Register, Operand)>,
        clobbered: Registers,
        is_needed: impl Fn(Register) -> bool,
    ) {
        let is_safe = |register: Register| clobbered >> register & 1 == 0;
        let mut after = self
            .now
            .held
            .map(|value| if is_needed(value) { value } else { ZERO });
        for (register, value) in self
            .now
            .holdings()
            .filter(|&(register, _)| !is_safe(register))
        {
            after[register] = ZERO;
            if is_needed(value) {
                match (FIRST_VALUE..REGISTER_COUNT)
                    .rfind(|&other| is_safe(other) && after[other] == ZERO)
                {
                    Some(refuge) => {
                        after[refuge] = value;
                        passed.push((refuge, Operand::Register(value)));
                    }
                    None => self.save(register),
                }
            }
        }
        let moves = self.now.fill(passed.into_iter(), |value| self.home(value));
        self.output.extend(moves);
        self.now.held = after;
    }
}
