//! The values of one block, as a graph in the machine's own terms.
//!
//! Equal values are one node, and what costs the machine nothing leaves no node at all: copies,
//! reinterpretations, and zeros above a value of 32 bits.

use super::code::{Arithmetic, Direction, EQUAL, GREATER, LESS, Register, Relation};
use crate::ir::{Operation, Type};
use index_vec::IndexVec;
use std::collections::HashMap;

index_vec::define_index_type! {
    pub(super) struct NodeId = u32;
}

/// A node that `is_narrow` keeps the low 32 bits of its result.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Node {
    /// What a variable held at the start of the block, or what an instruction with effects gave.
    Given {
        register: Register,
        /// The largest that it can be.
        most: u64,
    },
    Constant(u64),
    /// The low 32 bits of a value.
    Wrap(NodeId),
    /// So many low bytes of a value, extended by their sign.
    Signed(NodeId, u8),
    Shift {
        value: NodeId,
        direction: Direction,
        amount: NodeId,
        is_narrow: bool,
    },
    Binary {
        arithmetic: Arithmetic,
        left: NodeId,
        right: NodeId,
        is_narrow: bool,
    },
    Compare(Relation, NodeId, NodeId),
    Select {
        condition: NodeId,
        chosen: NodeId,
        otherwise: NodeId,
    },
    Special(Operation, Vec<NodeId>),
}

#[derive(Default)]
pub(super) struct Nodes {
    /// Each comes after its operands.
    pub all: IndexVec<NodeId, Node>,
    known: HashMap<Node, NodeId>,
}

impl Nodes {
    pub(super) fn add(&mut self, node: Node) -> NodeId {
        *self
            .known
            .entry(node.clone())
            .or_insert_with(|| self.all.push(node))
    }

    pub(super) fn constant(&mut self, bits: u64) -> NodeId {
        self.add(Node::Constant(bits))
    }

    pub(super) fn bits(&self, node: NodeId) -> Option<u64> {
        match self.all[node] {
            Node::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    /// A node as another one plus a number, in 64 bits.
    pub(super) fn displacement(&self, node: NodeId) -> (NodeId, i64) {
        match self.all[node] {
            Node::Binary {
                arithmetic: Arithmetic::Add,
                left,
                right,
                is_narrow: false,
            } => self
                .bits(right)
                .map_or((node, 0), |bits| (left, bits as i64)),
            _ => (node, 0),
        }
    }

    pub(super) fn displaced(&mut self, node: NodeId, offset: i64) -> NodeId {
        let offset = self.constant(offset as u64);
        self.binary(Arithmetic::Add, node, offset, false)
    }

    /// The largest that a node can be.
    pub(super) fn most(&self, node: NodeId) -> u64 {
        let narrow = u64::from(u32::MAX);
        match self.all[node] {
            Node::Constant(bits) => bits,
            Node::Compare(..) => 1,
            Node::Wrap(value) => self.most(value).min(narrow),
            Node::Binary {
                arithmetic: Arithmetic::And,
                right,
                is_narrow,
                ..
            } => self
                .bits(right)
                .unwrap_or(if is_narrow { narrow } else { u64::MAX }),
            Node::Given { most, .. } => most,
            Node::Select {
                chosen, otherwise, ..
            } => self
                .bits(chosen)
                .zip(self.bits(otherwise))
                .map_or(u64::MAX, |(one, other)| one.max(other)),
            Node::Shift {
                is_narrow: true, ..
            }
            | Node::Binary {
                is_narrow: true, ..
            } => narrow,
            _ => u64::MAX,
        }
    }

    /// The largest that a node can be if a comparison of it with a constant holds, or does not.
    pub(super) fn most_if(&self, node: NodeId, condition: NodeId, holds: bool) -> Option<u64> {
        let Node::Compare(relation, left, right) = self.all[condition] else {
            return None;
        };
        let relation = if holds { relation } else { relation.negated() };
        let is_compared = match relation.is_narrow {
            true => self.low(node) == left && self.most(node) <= u32::MAX.into(),
            false => node == left,
        };
        let is_bounded = is_compared && !relation.is_signed && relation.orders & GREATER == 0;
        let bits = self.bits(right).filter(|_| is_bounded)?;
        Some(bits.saturating_sub((relation.orders == LESS).into()))
    }

    /// A node with the same low 32 bits, which may be cheaper.
    pub(super) fn low(&self, node: NodeId) -> NodeId {
        match self.all[node] {
            Node::Wrap(value) | Node::Signed(value, 4) => self.low(value),
            _ => node,
        }
    }

    pub(super) fn wrap(&mut self, value: NodeId) -> NodeId {
        let value = self.low(value);
        match self.bits(value) {
            Some(bits) => self.constant(u64::from(bits as u32)),
            None if self.most(value) <= u32::MAX.into() => value,
            None => self.add(Node::Wrap(value)),
        }
    }

    fn signed(&mut self, value: NodeId, size: u8) -> NodeId {
        let value = self.low(value);
        match self.all[value] {
            Node::Signed(_, inner) if inner <= size => value,
            _ if self.most(value) >> (8 * size - 1) == 0 => value,
            _ => self.add(Node::Signed(value, size)),
        }
    }

    pub(super) fn shift(
        &mut self,
        value: NodeId,
        direction: Direction,
        amount: NodeId,
        is_narrow: bool,
    ) -> NodeId {
        let value = match direction {
            _ if !is_narrow => value,
            Direction::Left => self.low(value),
            Direction::Right => self.wrap(value),
            Direction::SignedRight => self.signed(value, 4),
        };
        let amount = match self.bits(amount) {
            Some(bits) => self.constant(bits % if is_narrow { 32 } else { 64 }),
            None => self.low(amount),
        };
        self.add(Node::Shift {
            value,
            direction,
            amount,
            is_narrow,
        })
    }

    /// A constant operand ends up on the right.
    pub(super) fn binary(
        &mut self,
        arithmetic: Arithmetic,
        mut left: NodeId,
        mut right: NodeId,
        is_narrow: bool,
    ) -> NodeId {
        if is_narrow {
            (left, right) = (self.low(left), self.low(right));
        }
        if let Some(bits) = self.bits(left) {
            if arithmetic == Arithmetic::SubtractFrom {
                let negative = self.constant(bits.wrapping_neg());
                return self.binary(Arithmetic::Add, right, negative, is_narrow);
            }
            (left, right) = (right, left);
        }
        match (arithmetic, self.bits(right), is_narrow) {
            (Arithmetic::Add, Some(bits), false) => {
                let (inner, offset) = self.displacement(left);
                let sum = bits.wrapping_add(offset as u64);
                match self.bits(inner) {
                    Some(first) => return self.constant(first.wrapping_add(sum)),
                    None if sum == 0 => return inner,
                    None => (left, right) = (inner, self.constant(sum)),
                }
            }
            (Arithmetic::And, Some(mask), _)
                if mask & mask.wrapping_add(1) == 0 && self.most(left) <= mask =>
            {
                return left;
            }
            (Arithmetic::And, Some(0xffff_ffff), _) => return self.wrap(left),
            _ => {}
        }
        let is_mask =
            arithmetic == Arithmetic::And && self.bits(right).is_some_and(|bits| bits >> 32 == 0);
        self.add(Node::Binary {
            arithmetic,
            left,
            right,
            is_narrow: is_narrow || is_mask,
        })
    }

    pub(super) fn compare(
        &mut self,
        relation: Relation,
        mut left: NodeId,
        mut right: NodeId,
    ) -> NodeId {
        if relation.is_narrow {
            (left, right) = (self.low(left), self.low(right));
        }
        match (&self.all[left], self.bits(right)) {
            (Node::Constant(_), None) => self.add(Node::Compare(relation.mirrored(), right, left)),
            (&Node::Compare(inner, first, second), Some(0)) if relation.orders == EQUAL => {
                self.add(Node::Compare(inner.negated(), first, second))
            }
            _ => self.add(Node::Compare(relation, left, right)),
        }
    }

    /// The comparison that holds if a value of 32 bits is not zero.
    pub(super) fn truth(&mut self, value: NodeId) -> NodeId {
        if let Node::Compare(..) = self.all[value] {
            return value;
        }
        let (orders, zero) = (LESS | GREATER, self.constant(0));
        self.compare(
            Relation {
                orders,
                is_signed: false,
                is_narrow: true,
            },
            value,
            zero,
        )
    }

    pub(super) fn apply(&mut self, operation: Operation, operands: Vec<NodeId>) -> NodeId {
        use Operation::*;
        let is_narrow = operation.operands().first() == Some(&Type::I32);
        let zero = self.constant(0);
        let [first, second, third] =
            [0, 1, 2].map(|index| operands.get(index).copied().unwrap_or(zero));
        if let Some((orders, is_signed)) = relation(operation) {
            return self.compare(
                Relation {
                    orders,
                    is_signed,
                    is_narrow,
                },
                first,
                second,
            );
        }
        match operation {
            I64ExtendI32U | I32ReinterpretF32 | I64ReinterpretF64 | F32ReinterpretI32
            | F64ReinterpretI64 | F32Observed | F64Observed => first,
            I32WrapI64 => self.wrap(first),
            I64Extend8S => self.signed(first, 1),
            I64Extend16S => self.signed(first, 2),
            I64Extend32S | I64ExtendI32S => self.signed(first, 4),
            I32Extend8S | I32Extend16S => {
                let wide = self.signed(first, if operation == I32Extend8S { 1 } else { 2 });
                self.wrap(wide)
            }
            I32Add | I64Add => self.binary(Arithmetic::Add, first, second, is_narrow),
            I32Sub | I64Sub => self.binary(Arithmetic::SubtractFrom, second, first, is_narrow),
            I32Mul | I64Mul => self.binary(Arithmetic::Multiply, first, second, is_narrow),
            I32And | I64And => self.binary(Arithmetic::And, first, second, is_narrow),
            I32Or | I64Or => self.binary(Arithmetic::Or, first, second, is_narrow),
            I32Xor | I64Xor => self.binary(Arithmetic::Xor, first, second, is_narrow),
            I32Shl | I64Shl => self.shift(first, Direction::Left, second, is_narrow),
            I32ShrU | I64ShrU => self.shift(first, Direction::Right, second, is_narrow),
            I32ShrS | I64ShrS => self.shift(first, Direction::SignedRight, second, is_narrow),
            I32Rotl | I64Rotl | I32Rotr | I64Rotr => {
                let rest = self.binary(Arithmetic::SubtractFrom, second, zero, is_narrow);
                let (up, down) = if matches!(operation, I32Rotl | I64Rotl) {
                    (second, rest)
                } else {
                    (rest, second)
                };
                let up = self.shift(first, Direction::Left, up, is_narrow);
                let down = self.shift(first, Direction::Right, down, is_narrow);
                self.binary(Arithmetic::Or, up, down, is_narrow)
            }
            I32Select | I64Select | F32Select | F64Select => {
                let condition = self.truth(third);
                self.add(Node::Select {
                    condition,
                    chosen: first,
                    otherwise: second,
                })
            }
            _ => self.add(Node::Special(operation, operands)),
        }
    }
}

impl Node {
    pub(super) fn operands(&self) -> Vec<NodeId> {
        match *self {
            Self::Given { .. } | Self::Constant(_) => Vec::new(),
            Self::Wrap(value) | Self::Signed(value, _) => vec![value],
            Self::Shift {
                value: left,
                amount: right,
                ..
            }
            | Self::Binary { left, right, .. }
            | Self::Compare(_, left, right) => vec![left, right],
            Self::Select {
                condition,
                chosen,
                otherwise,
            } => vec![condition, chosen, otherwise],
            Self::Special(_, ref operands) => operands.clone(),
        }
    }
}

/// The operations that stay special, in the order of their numbers.
pub(crate) fn special_operations() -> Vec<Operation> {
    let is_special = |&operation: &Operation| {
        let mut nodes = Nodes::default();
        let operand = nodes.add(Node::Given {
            register: 1,
            most: u64::MAX,
        });
        let node = nodes.apply(operation, vec![operand; operation.operands().len()]);
        matches!(nodes.all[node], Node::Special(..))
            && !matches!(operation, Operation::I32Opaque | Operation::FuelSpent)
    };
    Operation::ALL.iter().copied().filter(is_special).collect()
}

/// For a comparison of integers, the orders in which it holds and whether it is signed.
fn relation(operation: Operation) -> Option<(u8, bool)> {
    use Operation::*;
    Some(match operation {
        I32Eq | I64Eq | I32Eqz | I64Eqz => (EQUAL, false),
        I32Ne | I64Ne => (LESS | GREATER, false),
        I32LtU | I64LtU => (LESS, false),
        I32LtS | I64LtS => (LESS, true),
        I32GtU | I64GtU => (GREATER, false),
        I32GtS | I64GtS => (GREATER, true),
        I32LeU | I64LeU => (LESS | EQUAL, false),
        I32LeS | I64LeS => (LESS | EQUAL, true),
        I32GeU | I64GeU => (GREATER | EQUAL, false),
        I32GeS | I64GeS => (GREATER | EQUAL, true),
        _ => return None,
    })
}
