//! Where the live values are at some point, and the instructions that take them somewhere else.

use super::code::{Arithmetic, Instruction, Operand, REGISTER_COUNT, Register, Slot, ZERO};
use super::flow::Chances;
use std::collections::BTreeSet;

/// Each live value is in one register, in its slot of the control frame, or in both.
#[derive(Clone, Default)]
pub(super) struct Locations {
    /// The value in each register, or `ZERO` if it is free.
    pub held: [Register; REGISTER_COUNT],
    pub saved: BTreeSet<Register>,
}

impl Locations {
    pub(super) fn register_of(&self, value: Register) -> Option<Register> {
        self.held.iter().position(|&held| held == value)
    }

    /// The registers that are in use, with their values.
    pub(super) fn holdings(&self) -> impl Iterator<Item = (Register, Register)> + use<> {
        self.held
            .into_iter()
            .enumerate()
            .filter(|&(_, value)| value != ZERO)
    }

    pub(super) fn forget(&mut self, value: Register) {
        if let Some(register) = self.register_of(value) {
            self.held[register] = ZERO;
        }
        self.saved.remove(&value);
    }

    pub(super) fn only(&self, live: &Chances) -> Self {
        Self {
            held: self.held.map(|value| {
                if live.contains_key(&value) {
                    value
                } else {
                    ZERO
                }
            }),
            saved: self
                .saved
                .iter()
                .copied()
                .filter(|value| live.contains_key(value))
                .collect(),
        }
    }

    /// Changes the instructions that led here so that they leave values where they are `wanted`, as far
    /// as those registers are idle. That spares moves.
    pub(super) fn anticipate(&mut self, instructions: &mut [Instruction], wanted: &Self) {
        for (target, value) in wanted.holdings() {
            let occupant = self.held[target];
            let is_vacant = occupant == ZERO
                || (wanted.register_of(occupant).is_none()
                    && (self.saved.contains(&occupant) || !wanted.saved.contains(&occupant)));
            let Some(source) = self.register_of(value).filter(|_| is_vacant) else {
                continue;
            };
            let Some(first) = instructions
                .iter()
                .rposition(|each| each.result() == Some(source))
            else {
                continue;
            };
            let (definition, later) = instructions[first..].split_at_mut(1);
            let touches = |each: &Instruction| {
                each.result() == Some(target) || each.operands().contains(&target)
            };
            // A selection reads the register that it sets.
            if later.iter().any(touches) || matches!(definition[0], Instruction::Select { .. }) {
                continue;
            }
            let readers = later.iter_mut().flat_map(Instruction::operands_mut);
            for register in readers
                .chain(definition[0].result_mut())
                .filter(|register| **register == source)
            {
                *register = target;
            }
            (self.held[source], self.held[target]) = (ZERO, value);
        }
    }

    /// The instructions for an edge to a block that starts with `wanted`.
    pub(super) fn change_to(&self, wanted: &Self) -> Vec<Instruction> {
        let save = |&value: &Register| {
            Instruction::save(
                Slot::Home(value),
                self.register_of(value).expect("it is live"),
            )
        };
        let saves = wanted.saved.difference(&self.saved).map(save);
        let moves = wanted
            .holdings()
            .map(|(register, value)| (register, Operand::Register(value)));
        saves.chain(self.fill(moves, Slot::Home)).collect()
    }

    /// Puts values or constants into registers, all at once.
    pub(super) fn fill(
        &self,
        targets: impl Iterator<Item = (Register, Operand)>,
        home: impl Fn(Register) -> Slot,
    ) -> Vec<Instruction> {
        let (mut moves, mut others, mut instructions) = (Vec::new(), Vec::new(), Vec::new());
        for (target, source) in targets {
            match source {
                Operand::Register(value) => match self.register_of(value) {
                    Some(register) => moves.push((target, register)),
                    None => others.push(Instruction::restore(target, home(value))),
                },
                constant => others.push(Instruction::copy(target, constant)),
            }
        }
        loop {
            moves.retain(|(target, source)| target != source);
            let is_ready = |&(target, _): &(Register, Register)| {
                moves.iter().all(|&(_, source)| source != target)
            };
            if let Some(index) = moves.iter().position(is_ready) {
                let (target, source) = moves.remove(index);
                instructions.push(Instruction::copy(target, Operand::Register(source)));
            } else if let Some((first, second)) = moves.pop() {
                // Only cycles are left. Three exclusive ors swap two registers without a third.
                let xor = |(result, other)| {
                    Instruction::compute(result, Arithmetic::Xor, result, Operand::Register(other))
                };
                instructions.extend([(first, second), (second, first), (first, second)].map(xor));
                moves
                    .iter_mut()
                    .filter(|(_, source)| *source == first)
                    .for_each(|(_, source)| *source = second);
            } else {
                return [instructions, others].concat();
            }
        }
    }
}
