//! Instruction selection: covers a block's graph with as few of the machine's instructions as it can.
//!
//! It goes through the block backwards. An instruction absorbs the extensions, shifts, offsets and
//! comparisons that it can, and asks for the other nodes, which then get instructions of their own.

use super::code::{
    ADDENDS, Arithmetic, Block, COMPARED, Compute, Condition, Direction, Exit, Extension,
    FIRST_ARGUMENT, Instruction, NUMBERS, OFFSETS, Operand, Place, Register, STACK, Shifted,
    Special, ZERO,
};
use super::copies::{delay_increments, read_stack_directly};
use super::effects::{Context, Effect, Ending, Memory, Reader, register_of};
use super::nodes::{Node, NodeId, Nodes};
use crate::ir::{BlockId, STACK_TOP};
use std::collections::HashMap;

pub(super) fn select(context: &mut Context, id: BlockId) -> Block {
    let (
        Reader {
            mut nodes,
            mut effects,
            arrivals,
            assigned,
            ..
        },
        ending,
    ) = Reader::read(context, id);
    let terminator = &context.program.functions[context.id].blocks[id].terminator;
    let successors = terminator.successors();
    let is_live = |variable| {
        terminator.result() != Some(variable)
            && successors
                .iter()
                .any(|&next| context.liveness.live_in[next].contains(variable))
    };
    let kept: Vec<_> = assigned
        .into_iter()
        .filter(|&(variable, _)| is_live(variable))
        .map(|(variable, node)| (register_of(variable), node))
        .collect();
    extend_in_loads(
        &mut nodes,
        &mut effects,
        kept.iter().map(|&(_, node)| node).chain(ending.operands()),
    );

    let mut selector = Selector {
        context,
        nodes,
        registers: HashMap::new(),
        group: Vec::new(),
    };
    let sources: Vec<_> = kept
        .iter()
        .map(|&(variable, node)| (variable, selector.operand(node, false)))
        .collect();
    let mut exit = selector.exit(ending);
    selector.assign_together(sources, &mut exit);
    let mut groups = vec![std::mem::take(&mut selector.group)];
    let mut unvisited = selector.nodes.all.indices().rev().peekable();
    for (position, effect) in effects
        .into_iter()
        .map(|(position, effect)| (position, Some(effect)))
        .rev()
        .chain([(0, None)])
    {
        while let Some(node) = unvisited.next_if(|node| node.index() >= position) {
            if let Some(&result) = selector.registers.get(&node) {
                selector.node(node, result);
                groups.push(std::mem::take(&mut selector.group));
            }
        }
        effect
            .into_iter()
            .for_each(|effect| selector.effect(effect));
        groups.push(std::mem::take(&mut selector.group));
    }
    let mut instructions: Vec<_> = groups.into_iter().rev().flatten().collect();
    read_stack_directly(&mut instructions, selector.context.first_temporary());
    delay_increments(&mut instructions, selector.context.first_temporary());
    Block {
        arrivals,
        instructions,
        exit,
    }
}

/// Lets a load extend the sign itself, if nothing needs its result otherwise.
fn extend_in_loads(
    nodes: &mut Nodes,
    effects: &mut [(usize, Effect)],
    others: impl Iterator<Item = NodeId>,
) {
    let mut uses = index_vec::index_vec![0_u32; nodes.all.len()];
    let of_effects = effects.iter().flat_map(|(_, effect)| effect.operands());
    for node in nodes
        .all
        .iter()
        .flat_map(Node::operands)
        .chain(of_effects)
        .chain(others)
    {
        uses[node] += 1;
    }
    let mut wanted = HashMap::new();
    for (id, node) in nodes.all.iter_enumerated() {
        if let Node::Signed(value, size) = *node
            && let Node::Given { register, .. } = nodes.all[value]
            && uses[value] == 1
        {
            wanted.insert((register, size), id);
        }
    }
    for (_, effect) in effects {
        if let Effect::Load {
            result,
            size,
            is_signed,
            ..
        } = effect
            && let Some(&node) = wanted.get(&(*result, *size))
        {
            (*is_signed, nodes.all[node]) = (
                true,
                Node::Given {
                    register: *result,
                    most: u64::MAX,
                },
            );
        }
    }
}

struct Selector<'a, 'b> {
    context: &'a mut Context<'b>,
    nodes: Nodes,
    /// The nodes that need instructions, with their results.
    registers: HashMap<NodeId, Register>,
    /// The instructions for the node or effect at hand, in order.
    group: Vec<Instruction>,
}

impl Selector<'_, '_> {
    fn emit(&mut self, instruction: impl FnOnce(Register) -> Instruction) -> Register {
        let result = self.context.fresh();
        self.group.push(instruction(result));
        result
    }

    /// A constant is made anew for each use, so that it occupies no register meanwhile.
    fn register(&mut self, node: NodeId) -> Register {
        match self.nodes.all[node] {
            Node::Given { register, .. } => register,
            Node::Constant(bits) => self.constant(bits),
            _ => *self
                .registers
                .entry(node)
                .or_insert_with(|| self.context.fresh()),
        }
    }

    fn constant(&mut self, bits: u64) -> Register {
        let is_narrow = bits >> 32 == 0 && immediate(bits, false).is_none();
        match immediate(bits, is_narrow) {
            Some(Operand::Number(0)) => ZERO,
            Some(right) => self.emit(|result| {
                Instruction::Compute(Compute {
                    result,
                    arithmetic: Arithmetic::Add,
                    left: Shifted::plain(ZERO),
                    right,
                    is_narrow,
                })
            }),
            None => {
                let offset = self.context.tables.constant(bits);
                let place = match OFFSETS.contains(&(offset / 8)) {
                    true => Place::Table(ZERO, offset as i32),
                    false => Place::Table(self.constant(u64::from(offset as u32)), 0),
                };
                self.emit(|result| Instruction::Load {
                    result,
                    place,
                    size: 8,
                    is_signed: false,
                })
            }
        }
    }

    fn operand(&mut self, node: NodeId, is_narrow: bool) -> Operand {
        let immediate = self
            .nodes
            .bits(node)
            .and_then(|bits| immediate(bits, is_narrow));
        immediate.unwrap_or_else(|| Operand::Register(self.register(node)))
    }

    /// The shift by a constant that a node is, if an instruction of this width can absorb it.
    fn fixed_shift(&self, node: NodeId, is_narrow: bool) -> Option<(NodeId, Direction, u8)> {
        let Node::Shift {
            value,
            direction,
            amount,
            is_narrow: needs_narrow,
        } = self.nodes.all[node]
        else {
            return None;
        };
        let amount = self.nodes.bits(amount)? as u8;
        (is_narrow || !needs_narrow || direction == Direction::Right)
            .then_some((value, direction, amount))
    }

    fn extension(&self, node: NodeId) -> Option<(NodeId, Extension)> {
        match self.nodes.all[node] {
            Node::Wrap(value) => Some((value, Extension::Zero32)),
            Node::Signed(value, 4) => Some((value, Extension::Sign32)),
            _ => None,
        }
    }

    /// One flag makes both the extension and the shift signed, so they must agree.
    fn extended(&mut self, node: NodeId, direction: Direction, amount: u8) -> Shifted {
        let agrees = |&(_, extension): &(NodeId, Extension)| {
            !matches!(
                (extension, direction),
                (Extension::Zero32, Direction::SignedRight) | (Extension::Sign32, Direction::Right)
            )
        };
        let (value, extension) = self
            .extension(node)
            .filter(agrees)
            .unwrap_or((node, Extension::None));
        Shifted {
            register: self.register(value),
            extension,
            direction,
            amount,
        }
    }

    fn shifted(&mut self, node: NodeId, is_narrow: bool) -> Shifted {
        let (value, direction, amount) =
            self.fixed_shift(node, is_narrow)
                .unwrap_or((node, Direction::Left, 0));
        self.extended(value, direction, amount)
    }

    fn condition(&mut self, node: NodeId) -> Condition {
        let Node::Compare(relation, left, right) = self.nodes.all[node] else {
            unreachable!("every condition is a comparison");
        };
        let right = match self
            .nodes
            .bits(right)
            .and_then(|bits| immediate(bits, relation.is_narrow))
        {
            Some(Operand::Number(number)) if COMPARED.contains(&number.into()) => {
                Operand::Number(number)
            }
            _ => Operand::Register(self.register(right)),
        };
        Condition {
            relation,
            left: self.register(left),
            right,
        }
    }

    /// A register and a number that fits, whose sum is the node.
    fn sum(&mut self, node: NodeId, fits: impl Fn(i64) -> bool) -> (Register, i32) {
        match (self.nodes.bits(node), self.nodes.displacement(node)) {
            (Some(bits), _) if fits(bits as i64) => (ZERO, bits as i32),
            (None, (base, offset)) if fits(offset) => (self.register(base), offset as i32),
            _ => (self.register(node), 0),
        }
    }

    fn place(&mut self, memory: Memory, size: u8) -> Place {
        let fits = |offset: i64| {
            offset % i64::from(size) == 0 && OFFSETS.contains(&(offset / i64::from(size)))
        };
        let (node, place): (_, fn(_, _) -> _) = match memory {
            Memory::Guest(node) => (node, Place::Guest),
            Memory::Table(node) => (node, Place::Table),
            Memory::Frame(slot) => return Place::Frame(slot),
        };
        // The sum is free if the base needs an instruction anyway, and the base is then often needless.
        let (base, _) = self.nodes.displacement(node);
        let (base, offset) = match self.fixed_shift(base, false) {
            Some(_) => (self.register(node), 0),
            None => self.sum(node, fits),
        };
        place(base, offset)
    }

    fn node(&mut self, node: NodeId, result: Register) {
        let compute = |arithmetic, left, right, is_narrow| {
            Instruction::Compute(Compute {
                result,
                arithmetic,
                left,
                right,
                is_narrow,
            })
        };
        let nothing = Operand::Number(0);
        let instruction = match self.nodes.all[node].clone() {
            Node::Given { .. } | Node::Constant(_) => unreachable!("these have no instruction"),
            Node::Wrap(value) => compute(Arithmetic::Add, self.shifted(value, true), nothing, true),
            Node::Signed(value, size @ (1 | 2)) => {
                let shift = |register, direction| Shifted {
                    direction,
                    amount: 64 - 8 * size,
                    ..Shifted::plain(register)
                };
                let left = shift(self.register(value), Direction::Left);
                let high = self.emit(|result| {
                    Instruction::Compute(Compute {
                        result,
                        arithmetic: Arithmetic::Add,
                        left,
                        right: nothing,
                        is_narrow: false,
                    })
                });
                compute(
                    Arithmetic::Add,
                    shift(high, Direction::SignedRight),
                    nothing,
                    false,
                )
            }
            Node::Signed(..) => compute(Arithmetic::Add, self.shifted(node, false), nothing, false),
            Node::Shift {
                value,
                direction,
                amount,
                is_narrow,
            } => compute(
                Arithmetic::Shift,
                self.extended(value, direction, 0),
                self.operand(amount, false),
                is_narrow,
            ),
            Node::Binary {
                arithmetic,
                mut left,
                mut right,
                is_narrow,
            } => {
                let absorbs = |node| {
                    self.fixed_shift(node, is_narrow).is_some() || self.extension(node).is_some()
                };
                if arithmetic != Arithmetic::SubtractFrom && absorbs(right) && !absorbs(left) {
                    (left, right) = (right, left);
                }
                compute(
                    arithmetic,
                    self.shifted(left, is_narrow),
                    self.operand(right, is_narrow),
                    is_narrow,
                )
            }
            Node::Compare(..) => Instruction::Select {
                result,
                condition: self.condition(node),
                chosen: ZERO,
                addend: 1,
                otherwise: ZERO,
            },
            Node::Select {
                condition,
                mut chosen,
                mut otherwise,
            } => {
                let mut condition = self.condition(condition);
                if self.nodes.bits(otherwise).is_some() && self.nodes.bits(chosen).is_none() {
                    (condition, chosen, otherwise) = (condition.negated(), otherwise, chosen);
                }
                let (chosen, addend) = self.sum(chosen, |addend| ADDENDS.contains(&addend));
                Instruction::Select {
                    result,
                    condition,
                    chosen,
                    addend,
                    otherwise: self.register(otherwise),
                }
            }
            Node::Special(operation, operands) => {
                self.special(result, Special::Operation(operation), &operands)
            }
        };
        self.group.push(instruction);
    }

    fn special(&mut self, result: Register, special: Special, operands: &[NodeId]) -> Instruction {
        let operands = [0, 1, 2].map(|index| {
            operands
                .get(index)
                .map_or(ZERO, |&node| self.register(node))
        });
        Instruction::Special {
            result,
            special,
            operands,
        }
    }

    fn effect(&mut self, effect: Effect) {
        let instruction = match effect {
            Effect::Load {
                result,
                source,
                size,
                is_signed,
            } => Instruction::Load {
                result,
                place: self.place(source, size),
                size,
                is_signed,
            },
            Effect::Store {
                value,
                target,
                size,
            } => Instruction::Store {
                value: self.register(value),
                place: self.place(target, size),
                size,
            },
            Effect::GetStack(result) => Instruction::copy(result, Operand::Register(STACK)),
            Effect::RestoreStack(value) => Instruction::copy(STACK, self.operand(value, false)),
            Effect::MoveStack(distance) => {
                Instruction::compute(STACK, Arithmetic::Add, STACK, Operand::Number(distance))
            }
            Effect::Special {
                result,
                special,
                operands,
            } => self.special(result, special, &operands),
            Effect::LinkRecord { slot, landing } => {
                let landing =
                    self.emit(|result| Instruction::copy(result, Operand::Label(landing)));
                Instruction::Special {
                    result: ZERO,
                    special: Special::LinkRecord,
                    operands: [self.constant(slot.into()), landing, ZERO],
                }
            }
            Effect::HaltIf(condition) => Instruction::HaltIf(self.condition(condition)),
            Effect::Charge(cost) => Instruction::Charge(cost),
        };
        self.group.push(instruction);
    }

    fn exit(&mut self, ending: Ending) -> Exit {
        match ending {
            Ending::Jump(next) => Exit::Jump(next),
            Ending::Branch {
                condition,
                taken,
                otherwise,
            } => Exit::Branch {
                condition: self.condition(condition),
                taken,
                otherwise,
            },
            Ending::Switch {
                target,
                first_entry,
                targets,
            } => Exit::Switch {
                target: self.register(target),
                first_entry,
                targets,
            },
            Ending::Call {
                callee,
                passed,
                next,
            } => {
                let passed = passed
                    .into_iter()
                    .map(|(place, node)| (place, self.operand(node, false)));
                Exit::Call {
                    callee,
                    passed: passed.collect(),
                    next,
                }
            }
            Ending::Return(value) => Exit::Return {
                passed: Vec::from_iter(
                    value.map(|node| (FIRST_ARGUMENT, self.operand(node, false))),
                ),
            },
            Ending::Halt => Exit::Halt,
        }
    }

    /// Gives the variables their values for the next blocks, all at once. Most of these copies cost
    /// nothing, since allocation only renames a value that is not used again.
    fn assign_together(&mut self, mut sources: Vec<(Register, Operand)>, exit: &mut Exit) {
        sources.retain(|&(variable, source)| source != Operand::Register(variable));
        let mut new_names = HashMap::new();
        for &(variable, source) in &sources {
            if let Operand::Register(source) = source {
                new_names.insert(source, variable);
            }
        }
        let assigned: Vec<_> = sources.iter().map(|&(variable, _)| variable).collect();
        let mut old_values = HashMap::new();
        let mut keep = |register: &mut Register| {
            if assigned.contains(register) {
                let old = Operand::Register(*register);
                *register = *old_values
                    .entry(*register)
                    .or_insert_with(|| self.emit(|result| Instruction::copy(result, old)));
            }
        };
        sources
            .iter_mut()
            .filter_map(|(_, source)| source.register_mut())
            .for_each(&mut keep);
        for register in exit.operands_mut() {
            match new_names.get(register) {
                Some(&variable) => *register = variable,
                None => keep(register),
            }
        }
        self.group.extend(
            sources
                .into_iter()
                .map(|(variable, source)| Instruction::copy(variable, source)),
        );
    }
}

/// A constant as a part of an instruction, which may need only its low 32 bits.
fn immediate(bits: u64, is_narrow: bool) -> Option<Operand> {
    let number = if is_narrow {
        i64::from(bits as i32)
    } else {
        bits as i64
    };
    let distance = number.wrapping_sub(STACK_TOP as i64);
    let as_address = || {
        NUMBERS
            .contains(&distance)
            .then_some(Operand::Address(distance as i32))
    };
    NUMBERS
        .contains(&number)
        .then_some(Operand::Number(number as i32))
        .or_else(as_address)
}

impl Effect {
    fn operands(&self) -> Vec<NodeId> {
        let address = |memory: &Memory| match *memory {
            Memory::Guest(node) | Memory::Table(node) => Some(node),
            Memory::Frame(_) => None,
        };
        match self {
            Self::Load { source, .. } => Vec::from_iter(address(source)),
            Self::Store { value, target, .. } => {
                address(target).into_iter().chain([*value]).collect()
            }
            Self::RestoreStack(operand) | Self::HaltIf(operand) => vec![*operand],
            Self::Special { operands, .. } => operands.clone(),
            Self::GetStack(_) | Self::MoveStack(_) | Self::LinkRecord { .. } | Self::Charge(_) => {
                Vec::new()
            }
        }
    }
}

impl Ending {
    fn operands(&self) -> Vec<NodeId> {
        match self {
            Self::Branch {
                condition: node, ..
            }
            | Self::Switch { target: node, .. }
            | Self::Return(Some(node)) => vec![*node],
            Self::Call { passed, .. } => passed.iter().map(|&(_, node)| node).collect(),
            Self::Jump(_) | Self::Return(None) | Self::Halt => Vec::new(),
        }
    }
}
