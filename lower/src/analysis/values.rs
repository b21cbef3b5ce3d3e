//! Numbers a function's values, so that equal computations get equal names, and bounds them.

use super::liveness::Liveness;
use super::loops::Loops;
use crate::ir::{BlockId, Expression, Function, Operation, Statement, VariableId};
use index_vec::{IndexVec, index_vec};
use std::collections::HashMap;
use std::ops::Range;

/// An unknown number, the *root*, plus a constant. Root 0 is zero.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Value {
    pub root: usize,
    pub offset: i64,
}

/// What holds for a number, read as unsigned, whatever the job does.
#[derive(Clone, Copy)]
pub(crate) struct Bound {
    pub most: u64,
    /// How many of its lowest bits are zero.
    pub zeros: u32,
}

/// The values that variables have at one place of a function.
pub(crate) struct Values {
    variables: HashMap<VariableId, Value>,
    computed: HashMap<(Operation, Vec<Value>), Value>,
    /// That of each root.
    bounds: Vec<Bound>,
}

/// Carries values from block to block. The blocks must be visited in code order.
pub(crate) struct Walk {
    pub values: Values,
    liveness: Liveness,
    loops: Loops,
    /// The values on which the edges into each block agree so far.
    at_starts: IndexVec<BlockId, Option<HashMap<VariableId, Value>>>,
}

impl Value {
    pub(crate) fn plus(self, offset: i64) -> Self {
        Self {
            offset: self.offset.wrapping_add(offset),
            ..self
        }
    }
}

impl Bound {
    const ANY: Self = Self {
        most: u64::MAX,
        zeros: 0,
    };

    fn constant(bits: u64) -> Self {
        Self {
            most: bits,
            zeros: bits.trailing_zeros(),
        }
    }

    fn sum(self, other: Self) -> Self {
        Self {
            most: self.most.saturating_add(other.most),
            zeros: self.zeros.min(other.zeros),
        }
    }

    fn product(self, other: Self) -> Self {
        Self {
            most: self.most.saturating_mul(other.most),
            zeros: (self.zeros + other.zeros).min(64),
        }
    }

    /// The bound of an operation's result. `constant` is its last operand, if that is known.
    fn of(operation: Operation, operands: &[Self], constant: Option<u64>) -> Self {
        use Operation::*;
        let is_narrow = operation.result() == crate::ir::Type::I32;
        let all = u64::MAX >> if is_narrow { 32 } else { 0 };
        let shift = constant.map(|count| count as u32 % all.count_ones());
        let up_to = |most| Self { most, zeros: 0 };
        let bound = match (operation, operands, shift) {
            (I32Add | I64Add, &[left, right], _) => left.sum(right),
            (I32Mul | I64Mul, &[left, right], _) => left.product(right),
            (I32Shl | I64Shl, &[left, _], Some(shift)) => left.product(Self::constant(1 << shift)),
            (I32ShrU | I64ShrU, &[left, _], Some(shift)) => up_to(left.most.min(all) >> shift),
            (I32RemU | I64RemU, &[_, right], _) => up_to(right.most.saturating_sub(1)),
            (I32And | I64And, &[left, right], _) => Self {
                most: left.most.min(right.most),
                zeros: left.zeros.max(right.zeros),
            },
            (I32Or | I64Or | I32Xor | I64Xor, &[left, right], _) => {
                let bits = (left.most | right.most).leading_zeros();
                let mut bound = left.sum(right);
                bound.most = bound.most.min(u64::MAX.unbounded_shr(bits));
                bound
            }
            (I32WrapI64, &[only], _) => only,
            (I64ExtendI32U, &[only], _) => Self {
                most: only.most.min(u32::MAX.into()),
                ..only
            },
            (I64ExtendI32S, &[only], _) if only.most <= i32::MAX as u64 => only,
            _ => Self::ANY,
        };
        Self {
            most: bound.most.min(all) & u64::MAX.unbounded_shl(bound.zeros),
            ..bound
        }
    }
}

impl Default for Values {
    fn default() -> Self {
        Self {
            variables: HashMap::new(),
            computed: HashMap::new(),
            bounds: vec![Bound::constant(0)],
        }
    }
}

impl Values {
    pub(crate) fn of(&mut self, expression: &Expression) -> Value {
        match expression {
            Expression::Variable(variable) => match self.variables.get(variable) {
                Some(&value) => value,
                None => self.assign(*variable, Bound::ANY),
            },
            Expression::Constant(_, bits) => Value {
                root: 0,
                offset: *bits as i64,
            },
            Expression::Apply(operation, operands) => {
                let operands = operands.iter().map(|operand| self.of(operand)).collect();
                self.apply(*operation, operands)
            }
            Expression::Register(_) | Expression::Link | Expression::Slot(_) => {
                self.new_root(Bound::ANY)
            }
        }
    }

    pub(crate) fn bound(&self, value: Value) -> Bound {
        self.bounds[value.root].sum(Bound::constant(value.offset as u64))
    }

    /// Whether so many bytes from an address always lie within the range.
    pub(crate) fn stays_within(&self, address: Value, size: i64, range: Range<i64>) -> bool {
        let last = i128::from(address.offset) + i128::from(self.bounds[address.root].most);
        range.start <= address.offset && last + i128::from(size) <= range.end.into()
    }

    /// Goes on to the place after a statement.
    pub(crate) fn step(&mut self, statement: &Statement) {
        match statement {
            Statement::Assign(result, value) => {
                let value = self.of(value);
                self.variables.insert(*result, value);
            }
            Statement::Load(result, access) => {
                let most = u64::MAX >> (64 - 8 * access.size);
                self.assign(*result, Bound { most, zeros: 0 });
            }
            _ => _ = (statement.result()).map(|result| self.assign(result, Bound::ANY)),
        }
    }

    fn apply(&mut self, operation: Operation, mut operands: Vec<Value>) -> Value {
        let mut offset = 0;
        if let (Operation::I64Add, [left, right]) = (operation, operands.as_mut_slice()) {
            offset =
                std::mem::take(&mut left.offset).wrapping_add(std::mem::take(&mut right.offset));
            if left.root == 0 || right.root == 0 {
                let root = left.root.max(right.root);
                return Value { root, offset };
            }
        }
        let key = (operation, operands);
        if let Some(value) = self.computed.get(&key) {
            return value.plus(offset);
        }
        let bounds: Vec<_> = key.1.iter().map(|&value| self.bound(value)).collect();
        let constant = key.1.last().filter(|last| last.root == 0);
        let constant = constant.map(|last| last.offset as u64);
        let value = self.new_root(Bound::of(operation, &bounds, constant));
        self.computed.insert(key, value);
        value.plus(offset)
    }

    fn assign(&mut self, variable: VariableId, bound: Bound) -> Value {
        let value = self.new_root(bound);
        self.variables.insert(variable, value);
        value
    }

    fn new_root(&mut self, bound: Bound) -> Value {
        self.bounds.push(bound);
        Value {
            root: self.bounds.len() - 1,
            offset: 0,
        }
    }
}

impl Walk {
    pub(crate) fn new(function: &Function) -> Self {
        Self {
            values: Values::default(),
            liveness: Liveness::of(function),
            loops: Loops::of(function),
            at_starts: index_vec![None; function.blocks.len()],
        }
    }

    /// Goes to the start of a block. A variable that a loop assigns is unknown at its header.
    pub(crate) fn enter(&mut self, block: BlockId) {
        let mut variables = self.at_starts[block].take().unwrap_or_default();
        if let Some(found) = self.loops.headed_by(block) {
            for member in self.loops.loops[found].body.iter() {
                variables.retain(|&variable, _| !self.liveness.assigned[member].contains(variable));
            }
        }
        self.values.variables = variables;
        for variable in self.liveness.live_in[block].iter() {
            self.values.of(&Expression::Variable(variable));
        }
    }

    /// The roots that variables hold.
    pub(crate) fn roots(&self) -> impl Iterator<Item = usize> {
        self.values.variables.values().map(|value| value.root)
    }

    /// Leaves a block, after its last statement.
    pub(crate) fn leave(&mut self, function: &Function, block: BlockId) {
        let terminator = &function.blocks[block].terminator;
        if let Some(result) = terminator.result() {
            self.values.assign(result, Bound::ANY);
        }
        let now = &self.values.variables;
        for next in terminator.successors() {
            if next > block {
                let live = self.liveness.live_in[next].iter();
                let live = live.filter_map(|variable| Some((variable, *now.get(&variable)?)));
                let agreed = self.at_starts[next].get_or_insert_with(|| live.collect());
                agreed.retain(|variable, value| now.get(variable) == Some(value));
            }
        }
    }
}
