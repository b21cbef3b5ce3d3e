//! Reads a block of the IR into its effects, in order, and the graph of the values that they need.

use super::bounds::{Bounds, Known};
use super::code::{
    CALL_TARGET, Direction, EQUAL, FIRST_ARGUMENT, FIRST_VALUE, GREATER, NUMBERS, Register,
    Relation, STACK, Slot, Special,
};
use super::nodes::{Node, NodeId, Nodes};
use super::tables::Tables;
use crate::analysis::liveness::Liveness;
use crate::analysis::stack::Distances;
use crate::ir::{
    Access, BlockId, Callee, Expression, Function, FunctionId, Primitive, Program, RECORD_SLOTS,
    REGISTERS, STACK_ALIGNMENT, STACK_TOP, Statement, Terminator, Type, VariableId,
};
use std::collections::{BTreeMap, HashMap};

pub(super) enum Effect {
    Load {
        result: Register,
        source: Memory,
        size: u8,
        is_signed: bool,
    },
    Store {
        value: NodeId,
        target: Memory,
        size: u8,
    },
    GetStack(Register),
    /// Sets the stack pointer to a value that it has had.
    RestoreStack(NodeId),
    MoveStack(i32),
    Special {
        result: Register,
        special: Special,
        operands: Vec<NodeId>,
    },
    LinkRecord {
        slot: u32,
        landing: BlockId,
    },
    HaltIf(NodeId),
    Charge(u32),
}

#[derive(Clone, Copy)]
pub(super) enum Memory {
    Guest(NodeId),
    Table(NodeId),
    Frame(Slot),
}

/// As `code::Exit`, with nodes for its operands.
pub(super) enum Ending {
    Jump(BlockId),
    Branch {
        condition: NodeId,
        taken: BlockId,
        otherwise: BlockId,
    },
    Switch {
        target: NodeId,
        first_entry: usize,
        targets: Vec<BlockId>,
    },
    Call {
        callee: Option<FunctionId>,
        passed: Vec<(Register, NodeId)>,
        next: BlockId,
    },
    Return(Option<NodeId>),
    Halt,
}

/// What the blocks of one function share while they are read.
pub(super) struct Context<'a> {
    pub program: &'a Program,
    pub id: FunctionId,
    pub liveness: Liveness,
    pub predecessors: index_vec::IndexVec<BlockId, Vec<BlockId>>,
    pub distances: index_vec::IndexVec<BlockId, Distances>,
    pub bounds: Bounds,
    pub tables: &'a mut Tables,
    /// How many values have a number. Those of the variables come first.
    pub value_count: usize,
    /// For the landing of each setjmp, the first slot of its copies of the live values.
    pub snapshots: HashMap<BlockId, u32>,
}

pub(super) struct Reader<'a, 'b> {
    pub context: &'a mut Context<'b>,
    function: &'b Function,
    pub nodes: Nodes,
    /// Each effect, with the number of nodes that came before it.
    pub effects: Vec<(usize, Effect)>,
    pub arrivals: Vec<(Register, Register)>,
    pub assigned: BTreeMap<VariableId, NodeId>,
    distances: Distances,
    bounds: Known,
    /// The stack pointer, if it has been read since it last changed.
    stack: Option<NodeId>,
    /// What a setjmp returns the second time.
    jump_value: Option<NodeId>,
}

pub(super) fn register_of(variable: VariableId) -> Register {
    FIRST_VALUE + variable.index()
}

fn is_narrow(ty: Type) -> bool {
    matches!(ty, Type::I32 | Type::F32)
}

fn most_of(ty: Type) -> u64 {
    if is_narrow(ty) {
        u32::MAX.into()
    } else {
        u64::MAX
    }
}

impl Context<'_> {
    /// The values from this one on are each used in one block only.
    pub(super) fn first_temporary(&self) -> Register {
        FIRST_VALUE + self.program.functions[self.id].variables.len()
    }

    pub(super) fn fresh(&mut self) -> Register {
        self.value_count += 1;
        self.value_count - 1
    }
}

impl<'a, 'b> Reader<'a, 'b> {
    pub(super) fn read(context: &'a mut Context<'b>, id: BlockId) -> (Self, Ending) {
        let function = &context.program.functions[context.id];
        let distances = context.distances[id].clone();
        let mut reader = Self {
            distances,
            bounds: context.bounds.take(id, &context.predecessors[id]),
            stack: None,
            context,
            function,
            nodes: Nodes::default(),
            effects: Vec::new(),
            arrivals: Vec::new(),
            assigned: BTreeMap::new(),
            jump_value: None,
        };
        match reader.context.predecessors[id][..] {
            [] => reader.enter(),
            [only] => reader.resume(id, &function.blocks[only].terminator),
            _ => {}
        }
        for statement in &function.blocks[id].statements {
            reader.statement(statement);
            reader.distances.step(statement);
        }
        let ending = reader.terminator(&function.blocks[id].terminator);
        reader.pass_on_bounds(&function.blocks[id].terminator, &ending);
        (reader, ending)
    }

    fn pass_on_bounds(&mut self, terminator: &Terminator, ending: &Ending) {
        for next in terminator.successors() {
            let tested = match *ending {
                Ending::Branch {
                    condition,
                    taken,
                    otherwise,
                } if taken != otherwise => Some((condition, next == taken)),
                _ => None,
            };
            let live: Vec<_> = self.context.liveness.live_in[next].iter().collect();
            let mut known = Known::new();
            for variable in live
                .into_iter()
                .filter(|&live| terminator.result() != Some(live))
            {
                let node = self.variable(variable);
                let by_test = tested
                    .and_then(|(condition, holds)| self.nodes.most_if(node, condition, holds));
                let most = self.nodes.most(node).min(by_test.unwrap_or(u64::MAX));
                known.extend(
                    (most < most_of(self.function.variables[variable])).then_some((variable, most)),
                );
            }
            self.context.bounds.add_edge(next, known);
        }
    }

    fn variable(&mut self, variable: VariableId) -> NodeId {
        self.assigned.get(&variable).copied().unwrap_or_else(|| {
            let of_type = most_of(self.function.variables[variable]);
            let most = self.bounds.get(&variable).copied().unwrap_or(of_type);
            self.nodes.add(Node::Given {
                register: register_of(variable),
                most,
            })
        })
    }

    fn effect(&mut self, effect: Effect) {
        self.effects.push((self.nodes.all.len(), effect));
    }

    /// Adds an effect that has a result.
    fn produce(&mut self, most: u64, effect: impl FnOnce(Register) -> Effect) -> NodeId {
        let register = self.context.fresh();
        self.effect(effect(register));
        self.nodes.add(Node::Given { register, most })
    }

    fn load(&mut self, source: Memory, size: u8) -> NodeId {
        self.produce(u64::MAX >> (64 - 8 * size), |result| Effect::Load {
            result,
            source,
            size,
            is_signed: false,
        })
    }

    fn save(&mut self, slot: Slot, value: NodeId) {
        self.effect(Effect::Store {
            value,
            target: Memory::Frame(slot),
            size: 8,
        });
    }

    fn special(&mut self, special: Special, operands: Vec<NodeId>) -> NodeId {
        self.produce(u64::MAX, |result| Effect::Special {
            result,
            special,
            operands,
        })
    }

    fn on_record(&mut self, primitive: Primitive, slot: u32) {
        let slot = self.nodes.constant(slot.into());
        self.special(Special::Primitive(primitive), vec![slot]);
    }

    /// A value that is in one of the machine's registers when the block starts. If a miscast
    /// pointer may have passed it, it can have any width.
    fn arrival(&mut self, place: Register, ty: Type, may_be_miscast: bool) -> NodeId {
        let register = self.context.fresh();
        self.arrivals.push((place, register));
        let node = self.nodes.add(Node::Given {
            register,
            most: if may_be_miscast {
                u64::MAX
            } else {
                most_of(ty)
            },
        });
        if is_narrow(ty) {
            self.nodes.wrap(node)
        } else {
            node
        }
    }

    fn is_pointed_to(&self) -> bool {
        self.context.tables.is_pointed_to(self.context.id)
    }

    fn enter(&mut self) {
        let function = self.function;
        for (index, parameter) in function.parameters().enumerate() {
            let ty = function.variables[parameter];
            let node = match index.checked_sub(REGISTERS) {
                None => self.arrival(FIRST_ARGUMENT + index, ty, self.is_pointed_to()),
                Some(extra) => self.load(
                    Memory::Frame(Slot::Fixed(1 + extra as u32)),
                    if is_narrow(ty) { 4 } else { 8 },
                ),
            };
            self.assigned.insert(parameter, node);
        }
        for (record, landing) in function.setjmp_records() {
            // A store finds out whether the control stack has room for the record.
            let zero = self.nodes.constant(0);
            self.save(Slot::Fixed(record.raw() + RECORD_SLOTS - 1), zero);
            self.effect(Effect::LinkRecord {
                slot: record.raw(),
                landing,
            });
        }
    }

    /// Starts a block that a call returns to, or where a longjmp lands.
    fn resume(&mut self, id: BlockId, before: &Terminator) {
        match *before {
            Terminator::Call {
                result: Some(result),
                ref callee,
                ..
            } => {
                let is_indirect = matches!(callee, Callee::Indirect(_));
                let node =
                    self.arrival(FIRST_ARGUMENT, self.function.variables[result], is_indirect);
                self.assigned.insert(result, node);
            }
            Terminator::SetJump { landing, .. } if landing == id => {
                self.jump_value = Some(self.arrival(FIRST_ARGUMENT, Type::I64, false));
                // The search for the record dropped the frame's later ones, which are still live.
                let (last, _) = self
                    .function
                    .setjmp_records()
                    .last()
                    .expect("it has a setjmp");
                self.on_record(Primitive::SelectRecord, last.raw());
                let (first, variables) = self.snapshot(id);
                let stack = self.load(Memory::Frame(Slot::Fixed(first)), 8);
                self.change_stack(Effect::RestoreStack(stack));
                for (slot, variable) in (first + 1..).zip(variables) {
                    let node = self.load(Memory::Frame(Slot::Fixed(slot)), 8);
                    self.assigned.insert(variable, node);
                }
            }
            _ => {}
        }
    }

    /// The slot for the stack pointer at a setjmp, and the variables whose slots follow it.
    fn snapshot(&self, landing: BlockId) -> (u32, Vec<VariableId>) {
        (
            self.context.snapshots[&landing],
            self.context.liveness.live_in[landing].iter().collect(),
        )
    }

    fn value(&mut self, expression: &Expression) -> NodeId {
        if let Some(distance) = self.distances.above_stack(expression) {
            let stack = self.get_stack();
            return self.nodes.displaced(stack, distance);
        }
        match *expression {
            Expression::Variable(variable) => self.variable(variable),
            Expression::Constant(_, bits) => self.nodes.constant(bits),
            Expression::Apply(operation, ref operands) => {
                let operands = operands.iter().map(|operand| self.value(operand)).collect();
                self.nodes.apply(operation, operands)
            }
            _ => self.jump_value.expect("only a landing reads a register"),
        }
    }

    fn place(&mut self, access: &Access) -> Memory {
        let address = self.value(&access.address);
        Memory::Guest(self.nodes.displaced(address, access.offset))
    }

    fn statement(&mut self, statement: &Statement) {
        let node = match statement {
            Statement::Primitive {
                primitive: primitive @ (Primitive::SetStack | Primitive::RestoreStack),
                arguments,
                ..
            } => return self.set_stack(*primitive, &arguments[0]),
            Statement::Assign(_, value) => self.value(value),
            Statement::Load(_, access) => {
                let source = self.place(access);
                self.load(source, access.size)
            }
            Statement::Store(access, value) => {
                let (target, value) = (self.place(access), self.value(value));
                let value = if access.size <= 4 {
                    self.nodes.low(value)
                } else {
                    value
                };
                return self.effect(Effect::Store {
                    value,
                    target,
                    size: access.size,
                });
            }
            Statement::Primitive {
                primitive,
                arguments,
                ..
            } => {
                let operands = arguments
                    .iter()
                    .map(|argument| self.value(argument))
                    .collect();
                self.primitive(*primitive, operands)
            }
            Statement::Charge(cost) => return self.effect(Effect::Charge(*cost)),
            _ => unreachable!("only segments have {statement:?}"),
        };
        self.assigned
            .extend(statement.result().map(|result| (result, node)));
    }

    fn primitive(&mut self, primitive: Primitive, operands: Vec<NodeId>) -> NodeId {
        match primitive {
            // The machine checks each access by itself.
            Primitive::CheckRange => {}
            Primitive::GetStack => return self.get_stack(),
            Primitive::GuardDivision => {
                let faults = self.nodes.truth(operands[0]);
                self.effect(Effect::HaltIf(faults));
            }
            Primitive::FindFunction => {
                let count = self.nodes.constant(self.context.program.table.len() as u64);
                let relation = Relation {
                    orders: GREATER | EQUAL,
                    is_signed: false,
                    is_narrow: false,
                };
                let is_wild = self.nodes.compare(relation, operands[0], count);
                self.effect(Effect::HaltIf(is_wild));
            }
            _ => return self.special(Special::Primitive(primitive), operands),
        }
        operands[0]
    }

    fn get_stack(&mut self) -> NodeId {
        let node = self
            .stack
            .unwrap_or_else(|| self.produce(STACK_TOP, Effect::GetStack));
        *self.stack.insert(node)
    }

    fn change_stack(&mut self, effect: Effect) {
        self.effect(effect);
        self.stack = None;
    }

    fn set_stack(&mut self, primitive: Primitive, value: &Expression) {
        let is_valid = primitive == Primitive::RestoreStack;
        let fits = |distance: &i64| NUMBERS.contains(distance) && distance % STACK_ALIGNMENT == 0;
        let effect = match self.distances.above_stack(value).filter(fits) {
            Some(distance) if is_valid || distance < 0 => Effect::MoveStack(distance as i32),
            _ if is_valid => Effect::RestoreStack(self.value(value)),
            _ => Effect::Special {
                result: STACK,
                special: Special::Primitive(primitive),
                operands: vec![self.value(value)],
            },
        };
        self.change_stack(effect);
    }

    /// Loads an entry of the table that starts at `first`.
    fn look_up(&mut self, first: usize, index: NodeId) -> NodeId {
        let two = self.nodes.constant(2);
        let offset = self.nodes.shift(index, Direction::Left, two, false);
        let address = self.nodes.displaced(offset, 4 * first as i64);
        self.load(Memory::Table(address), 4)
    }

    fn terminator(&mut self, terminator: &Terminator) -> Ending {
        match *terminator {
            Terminator::Jump(next) | Terminator::Yield { next } => Ending::Jump(next),
            Terminator::Branch {
                ref condition,
                taken,
                otherwise,
            } => {
                let condition = self.value(condition);
                Ending::Branch {
                    condition: self.nodes.truth(condition),
                    taken,
                    otherwise,
                }
            }
            Terminator::Switch {
                ref index,
                ref targets,
                default,
            } => self.switch(index, targets.clone(), default),
            Terminator::Call {
                ref callee,
                ref arguments,
                next,
                ..
            } => self.call(callee, arguments, next),
            Terminator::SetJump { first, landing, .. } => {
                let ((slot, variables), stack) = (self.snapshot(landing), self.get_stack());
                self.save(Slot::Fixed(slot), stack);
                for (slot, variable) in (slot + 1..).zip(variables) {
                    let value = self.value(&Expression::Variable(variable));
                    self.save(Slot::Fixed(slot), value);
                }
                Ending::Jump(first)
            }
            Terminator::Return(ref value) => {
                if let Some((first, _)) = self.function.setjmp_records().next() {
                    self.on_record(Primitive::UnlinkRecord, first.raw());
                }
                let value = value.as_ref().map(|value| self.value(value));
                // A miscast pointer finds zero for a result that nobody gave.
                Ending::Return(
                    value.or_else(|| self.is_pointed_to().then(|| self.nodes.constant(0))),
                )
            }
            Terminator::End {
                ref outcome,
                ref status,
                ..
            } => {
                let operands = vec![self.value(outcome), self.value(status)];
                self.special(Special::End, operands);
                Ending::Halt
            }
            Terminator::Trap(_) => Ending::Halt,
            Terminator::ReturnTo(_) => unreachable!("only segments have {terminator:?}"),
        }
    }

    fn switch(
        &mut self,
        index: &Expression,
        mut targets: Vec<BlockId>,
        default: BlockId,
    ) -> Ending {
        /// A table is padded to this length if that spares the test of its index.
        const PADDED: u64 = 256;
        let mut index = self.value(index);
        let (count, most) = (targets.len() as u64, self.nodes.most(index));
        if most < count.max(PADDED) {
            targets.resize(most as usize + 1, default);
        } else {
            targets.push(default);
            let last = self.nodes.constant(count);
            let relation = Relation {
                orders: GREATER,
                is_signed: false,
                is_narrow: true,
            };
            let condition = self.nodes.compare(relation, index, last);
            index = self.nodes.add(Node::Select {
                condition,
                chosen: last,
                otherwise: index,
            });
        }
        let first_entry = self.context.tables.reserve(targets.len());
        Ending::Switch {
            target: self.look_up(first_entry, index),
            first_entry,
            targets,
        }
    }

    fn call(&mut self, callee: &Callee, arguments: &[Expression], next: BlockId) -> Ending {
        let mut passed = Vec::new();
        for (index, argument) in arguments.iter().enumerate() {
            let value = self.value(argument);
            match index.checked_sub(REGISTERS) {
                None => passed.push((FIRST_ARGUMENT + index, value)),
                Some(extra) => self.save(Slot::Outgoing(1 + extra as u32), value),
            }
        }
        let callee = match callee {
            Callee::Direct(callee) => Some(*callee),
            Callee::Indirect(pointer) => {
                let (first, pointer) = (
                    self.context.tables.of_functions(arguments.len()),
                    self.value(pointer),
                );
                passed.push((CALL_TARGET, self.look_up(first, pointer)));
                None
            }
        };
        Ending::Call {
            callee,
            passed,
            next,
        }
    }
}
