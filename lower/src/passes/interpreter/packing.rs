//! Packs a block's instructions into steps.
//!
//! A step has three *parts*, which run in order: one computes, one loads or stores, and the last adds
//! a number to a register if a condition holds. That is also how it jumps. Each instruction goes into
//! the earliest free part that comes after those that it depends on.

use super::code::{
    Condition, Exit, Instruction, MOST_FUEL, OFFSETS, Place, REGISTER_COUNT, Register, STACK,
    Special, ZERO,
};
use crate::ir::{BlockId, FunctionId, Primitive};

const PARTS: usize = 3;
const FIRST: usize = 0;
const MEMORY: usize = 1;
const LAST: usize = 2;

#[derive(Clone, Copy, Default)]
pub(crate) struct Step {
    pub parts: [Option<Instruction>; PARTS],
    /// This takes the memory's part.
    pub linkage: Option<Linkage>,
    /// This takes the last part.
    pub jump: Option<(Condition, Target)>,
    pub fuel: u32,
}

#[derive(Clone, Copy)]
pub(crate) enum Linkage {
    /// Pushes a frame below one of so many slots, and saves in it where to return to.
    Call(u32),
    Return,
}

#[derive(Clone, Copy)]
pub(crate) enum Target {
    Block(BlockId),
    Function(FunctionId),
    Register(Register),
}

/// Step 0 jumps to itself, and a job that gets there has stopped.
pub(crate) const HALT: Target = Target::Register(ZERO);

/// `following` is the block whose steps come next.
pub(super) fn pack(
    instructions: &[Instruction],
    exit: &Exit,
    following: Option<BlockId>,
    frame_slots: u32,
) -> Vec<Step> {
    let mut packer = Packer::default();
    instructions
        .iter()
        .for_each(|&instruction| packer.add(instruction));
    let go_on = |next: BlockId| (Some(next) != following).then_some(Target::Block(next));
    let rest = match *exit {
        Exit::Jump(next) => go_on(next),
        Exit::Branch {
            mut condition,
            mut taken,
            mut otherwise,
        } => {
            if Some(taken) == following {
                (condition, taken, otherwise) = (condition.negated(), otherwise, taken);
            }
            packer.end(None, Some((condition, Target::Block(taken))));
            go_on(otherwise)
        }
        Exit::Switch { target, .. } => Some(Target::Register(target)),
        Exit::Call { callee, next, .. } => {
            let target =
                callee.map_or(Target::Register(super::code::CALL_TARGET), Target::Function);
            packer.end(
                Some(Linkage::Call(frame_slots)),
                Some((Condition::ALWAYS, target)),
            );
            go_on(next)
        }
        Exit::Return { .. } => {
            packer.end(Some(Linkage::Return), None);
            None
        }
        Exit::Halt => Some(HALT),
    };
    if let Some(target) = rest {
        packer.end(None, Some((Condition::ALWAYS, target)));
    }
    packer.steps
}

/// For something that instructions read and write, the earliest positions at which the next may.
/// A position counts the parts of all steps.
#[derive(Clone, Copy, Default)]
struct Order {
    readable: usize,
    writable: usize,
}

/// What is ordered, beside the registers. A deeper stack counts as a write to the guest's memory,
/// since it changes which addresses are valid.
const GUEST: usize = REGISTER_COUNT;
const FRAME: usize = REGISTER_COUNT + 1;

#[derive(Default)]
struct Packer {
    steps: Vec<Step>,
    orders: [Order; REGISTER_COUNT + 2],
    /// No instruction may come before this position, and no fuel before this step.
    floor: usize,
    uncharged: usize,
    /// The position after all instructions and charges so far.
    end: usize,
}

impl Packer {
    fn step(&mut self, index: usize) -> &mut Step {
        self.steps
            .resize(self.steps.len().max(index + 1), Step::default());
        &mut self.steps[index]
    }

    fn add(&mut self, mut instruction: Instruction) {
        let mut reads: Vec<_> = instruction.sources_mut().map(|source| *source).collect();
        let mut writes = Vec::from_iter(
            instruction
                .result_mut()
                .copied()
                .filter(|&result| result != ZERO),
        );
        let space = |place| match place {
            Place::Guest(..) => Some(GUEST),
            Place::Frame(_) => Some(FRAME),
            Place::Table(..) => None,
        };
        let parts: &[usize] = match instruction {
            Instruction::Charge(cost) => return self.charge(cost),
            Instruction::Compute(compute) if compute.addend().is_some() => &[FIRST, LAST],
            Instruction::Compute(compute) => {
                writes.extend(compute.deepens_stack().then_some(GUEST));
                &[FIRST]
            }
            Instruction::Special { .. } => &[FIRST],
            Instruction::Load { place, .. } => {
                reads.extend(space(place));
                &[MEMORY]
            }
            Instruction::Store { place, .. } => {
                writes.extend(space(place));
                &[MEMORY]
            }
            Instruction::Select { .. } | Instruction::HaltIf(_) => &[LAST],
        };
        let is_barrier = is_barrier(&instruction);
        let readable = reads.iter().map(|&read| self.orders[read].readable);
        let writable = writes.iter().map(|&written| self.orders[written].writable);
        let earliest = readable
            .chain(writable)
            .fold(if is_barrier { self.end } else { self.floor }, usize::max);
        let is_free = |position: &usize| {
            parts.contains(&(position % PARTS))
                && self
                    .steps
                    .get(position / PARTS)
                    .is_none_or(|step| step.parts[position % PARTS].is_none())
        };
        let position = (earliest..)
            .find(is_free)
            .expect("steps are added as needed");
        self.step(position / PARTS).parts[position % PARTS] = Some(instruction);
        for read in reads {
            self.orders[read].writable = self.orders[read].writable.max(position + 1);
        }
        for written in writes {
            self.orders[written] = Order {
                readable: position + 1,
                writable: position + 1,
            };
        }
        self.end = self.end.max(position + 1);
        if is_barrier {
            (self.floor, self.uncharged) = (position + 1, position / PARTS + 1);
        }
    }

    /// A step uses its fuel before its first part runs.
    fn charge(&mut self, mut cost: u32) {
        let mut index = self.uncharged;
        while cost > 0 {
            let step = self.step(index);
            let share = cost.min(MOST_FUEL - step.fuel);
            (step.fuel, cost) = (step.fuel + share, cost - share);
            self.end = self.end.max(index * PARTS);
            index += 1;
        }
    }

    /// Ends the block in its last step, or in a new one if that has no room.
    fn end(&mut self, linkage: Option<Linkage>, jump: Option<(Condition, Target)>) {
        if let Some(last) = self.steps.last_mut().filter(|_| jump.is_some()) {
            advance_increment(last);
        }
        let has_room = self.steps.last().is_some_and(|last| {
            last.jump.is_none()
                && (linkage.is_none() || last.parts[MEMORY].is_none())
                && (jump.is_none() || last.parts[LAST].is_none())
        });
        let step = self.step(self.steps.len() - usize::from(has_room));
        (step.linkage, step.jump) = (linkage, jump);
    }
}

/// Frees the last part of a step that accesses memory and then advances its pointer, by advancing first.
fn advance_increment(step: &mut Step) {
    let [
        None,
        Some(mut access),
        Some(increment @ Instruction::Compute(sum)),
    ] = step.parts
    else {
        return;
    };
    let (Instruction::Load {
        result: data,
        place: Place::Guest(base, offset),
        size,
        ..
    }
    | Instruction::Store {
        value: data,
        place: Place::Guest(base, offset),
        size,
    }) = &mut access
    else {
        return;
    };
    let is_pointer =
        [sum.result, sum.left.register] == [*base; 2] && base != data && *base != STACK;
    let Some(addend) = sum.addend().filter(|_| is_pointer && !sum.is_narrow) else {
        return;
    };
    *offset -= addend;
    if *offset % i32::from(*size) == 0 && OFFSETS.contains(&(*offset / i32::from(*size)).into()) {
        step.parts = [Some(increment), Some(access), None];
    }
}

/// Whether it can end the job, jump, read the fuel or change what is valid. Nothing passes it.
pub(super) fn is_barrier(instruction: &Instruction) -> bool {
    use Primitive::{InputBits, InputSize, InputWord, SharedAddress, SharedWord};
    match instruction {
        Instruction::Special { special, .. } => !matches!(
            special,
            Special::Operation(_)
                | Special::Primitive(
                    InputBits | InputSize | InputWord | SharedWord | SharedAddress
                )
        ),
        _ => false,
    }
}
