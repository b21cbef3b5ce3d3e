//! Finds the accesses that claim to be aligned, but whose addresses were counted in bytes.
//!
//! Code for x86-64 casts a place in a buffer to a pointer of any type, and its compiler then announces
//! an alignment that does not hold. A GPU would give each such job to the CPU. This pass follows the
//! low bits of addresses through variables and arguments. It trusts a pointer that comes from memory
//! or from a call, so it is a guess. A wrong guess either way only costs time.

use crate::analysis::liveness::Liveness;
use crate::ir::{
    BlockId, Callee, Expression, Function, FunctionId, Operation, Program, STACK_TOP, Statement,
    Terminator, Type, VariableId,
};
use index_vec::{IndexVec, index_vec};
use std::collections::{BTreeSet, HashMap};

/// A number that leaves `rest` when divided by `modulus`, which is 1, 2, 4 or 8.
#[derive(Clone, Copy, PartialEq)]
struct LowBits {
    modulus: u64,
    rest: u64,
    /// Whether it may be a pointer. If so, its bits are only assumed.
    is_pointer: bool,
}

type Variables = HashMap<VariableId, LowBits>;

pub(crate) fn distrust(program: &mut Program) {
    let is_own = |function: &Function| !function.in_libc && !function.blocks.is_empty();
    let own = program.functions.indices();
    let own: Vec<_> = own.filter(|&id| is_own(&program.functions[id])).collect();
    let mut arguments: HashMap<FunctionId, Variables> = HashMap::new();
    let mut pending: BTreeSet<_> = own.iter().copied().collect();
    let mut at_starts = HashMap::new();
    while let Some(id) = pending.pop_first() {
        let function = &program.functions[id];
        let parameters = arguments.get(&id).cloned().unwrap_or_default();
        let found = analyse(function, parameters, |callee, passed| {
            let trusted = || {
                passed
                    .keys()
                    .map(|&each| (each, LowBits::POINTER))
                    .collect()
            };
            let known = arguments.entry(callee).or_insert_with(trusted);
            if join(known, &passed) && is_own(&program.functions[callee]) {
                pending.insert(callee);
            }
        });
        at_starts.insert(id, found);
    }
    for (id, at_starts) in at_starts {
        for (block, variables) in program.functions[id].blocks.iter_mut().zip(at_starts) {
            let mut variables = variables.unwrap_or_default();
            for statement in &mut block.statements {
                if let Statement::Load(_, access) | Statement::Store(access, _) = statement {
                    let offset = LowBits::number(8, access.offset as u64);
                    let address = LowBits::of(&access.address, &variables).plus(offset);
                    if address.alignment() < access.size.into() {
                        access.alignment = 1;
                    }
                }
                step(statement, &mut variables);
            }
        }
    }
}

/// Returns what is known at the start of each block, and reports the arguments of each direct call.
fn analyse(
    function: &Function,
    parameters: Variables,
    mut call: impl FnMut(FunctionId, Variables),
) -> IndexVec<BlockId, Option<Variables>> {
    let live_in = Liveness::of(function).live_in;
    let mut at_starts = index_vec![None; function.blocks.len()];
    at_starts[BlockId::ENTRY] = Some(parameters);
    let mut pending = BTreeSet::from([BlockId::ENTRY]);
    while let Some(id) = pending.pop_first() {
        let (block, mut variables) = (
            &function.blocks[id],
            at_starts[id].clone().unwrap_or_default(),
        );
        for statement in &block.statements {
            step(statement, &mut variables);
        }
        if let Terminator::Call {
            callee: Callee::Direct(callee),
            arguments,
            ..
        } = &block.terminator
        {
            let passed = |(index, value)| (VariableId::new(index), LowBits::of(value, &variables));
            call(*callee, arguments.iter().enumerate().map(passed).collect());
        }
        block
            .terminator
            .result()
            .map(|result| variables.remove(&result));
        for next in block.terminator.successors() {
            let known = |variable| {
                (
                    variable,
                    LowBits::of(&Expression::Variable(variable), &variables),
                )
            };
            let live: Variables = live_in[next].iter().map(known).collect();
            let is_first = at_starts[next].is_none();
            if join(at_starts[next].get_or_insert_with(|| live.clone()), &live) || is_first {
                pending.insert(next);
            }
        }
    }
    at_starts
}

/// Returns whether anything is less well known than before.
fn join(known: &mut Variables, other: &Variables) -> bool {
    let mut changed = false;
    for (variable, bits) in known {
        let joined = bits.or(other[variable]);
        changed |= std::mem::replace(bits, joined) != joined;
    }
    changed
}

fn step(statement: &Statement, variables: &mut Variables) {
    let bits = match statement {
        Statement::Assign(_, value) => LowBits::of(value, variables),
        Statement::Load(_, access) if access.size < 8 => LowBits::ANY,
        _ => LowBits::POINTER,
    };
    variables.extend(statement.result().map(|result| (result, bits)));
}

impl LowBits {
    const ANY: Self = Self::number(1, 0);
    const POINTER: Self = Self {
        is_pointer: true,
        ..Self::number(8, 0)
    };

    const fn number(modulus: u64, bits: u64) -> Self {
        Self {
            modulus,
            rest: bits % modulus,
            is_pointer: false,
        }
    }

    fn of(value: &Expression, variables: &Variables) -> Self {
        use Operation::*;
        let (operation, operands) = match value {
            Expression::Variable(variable) => {
                return variables.get(variable).copied().unwrap_or(Self::POINTER);
            }
            Expression::Constant(ty, bits) => {
                return Self {
                    is_pointer: *ty == Type::I64 && (STACK_TOP..4 * STACK_TOP).contains(bits),
                    ..Self::number(8, *bits)
                };
            }
            Expression::Apply(operation, operands) => (operation, operands),
            _ => return Self::ANY,
        };
        let operand = |index: usize| Self::of(&operands[index], variables);
        let multiple_of = |factor: u64| Self::number(factor.min(8), 0);
        match (operation, operands.last()) {
            (I64Add | I32Add | I64Or | I32Or, _) => operand(0).plus(operand(1)),
            (I64Sub | I32Sub, _) => {
                let (left, right) = (operand(0), operand(1));
                // The distance between two pointers is as aligned as they are.
                Self {
                    is_pointer: left.is_pointer && !right.is_pointer,
                    ..left.plus(right.negated())
                }
            }
            (I64Mul | I32Mul, _) => {
                multiple_of(operand(0).as_number().alignment() * operand(1).as_number().alignment())
            }
            (I64Shl | I32Shl, Some(&Expression::Constant(_, count))) => {
                multiple_of(operand(0).as_number().alignment() << count.min(3))
            }
            (I64And | I32And, _) => {
                let (left, right) = (operand(0), operand(1));
                Self {
                    is_pointer: left.is_pointer,
                    ..multiple_of(
                        left.as_number()
                            .alignment()
                            .max(right.as_number().alignment()),
                    )
                }
            }
            (I64Select | I32Select, _) => operand(0).or(operand(1)),
            (I64ExtendI32U | I64ExtendI32S | I64Extend32S | I32WrapI64, _) => {
                operand(0).as_number()
            }
            _ => Self::ANY,
        }
    }

    fn alignment(self) -> u64 {
        1 << (self.modulus | self.rest).trailing_zeros()
    }

    /// What is known of it if it is no pointer after all.
    fn as_number(self) -> Self {
        if self.is_pointer { Self::ANY } else { self }
    }

    fn negated(self) -> Self {
        Self::number(self.modulus, self.rest.wrapping_neg())
    }

    fn plus(self, other: Self) -> Self {
        // Only one of two terms can be a pointer.
        let other = if self.is_pointer {
            other.as_number()
        } else {
            other
        };
        Self {
            is_pointer: self.is_pointer || other.is_pointer,
            ..Self::number(self.modulus.min(other.modulus), self.rest + other.rest)
        }
    }

    fn or(self, other: Self) -> Self {
        let shared = (self.modulus | other.modulus | self.rest ^ other.rest).trailing_zeros();
        Self {
            is_pointer: self.is_pointer || other.is_pointer,
            ..Self::number(1 << shared, self.rest)
        }
    }
}
