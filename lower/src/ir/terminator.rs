//! The terminators: the instructions that end a basic block and say what runs next.

use super::{BlockId, Expression, FunctionId, SiteId, SlotId, VariableId};

#[derive(Clone, Debug)]
pub(crate) enum Terminator {
    Jump(BlockId),
    Branch {
        condition: Expression,
        taken: BlockId,
        otherwise: BlockId,
    },
    Switch {
        index: Expression,
        targets: Vec<BlockId>,
        default: BlockId,
    },
    /// `next` has no other predecessor. The same holds for `Yield` and both targets of `SetJump`.
    Call {
        callee: Callee,
        arguments: Vec<Expression>,
        result: Option<VariableId>,
        next: BlockId,
        site: SiteId,
    },
    /// Tests fuel, lets the scheduler run, and goes on to `next`.
    Yield {
        next: BlockId,
    },
    /// Goes on to `first`. A later longjmp enters `landing`.
    SetJump {
        record: SlotId,
        first: BlockId,
        landing: BlockId,
    },
    Return(Option<Expression>),
    /// What `Return` becomes once the result is in its register: a transfer to a computed point.
    ReturnTo(Expression),
    /// Ends the job.
    End {
        outcome: Expression,
        status: Expression,
        site: SiteId,
    },
    Trap(SiteId),
}

#[derive(Clone, Debug)]
pub(crate) enum Callee {
    Direct(FunctionId),
    /// The result of `Primitive::FindFunction`.
    Indirect(Expression),
}

impl Terminator {
    pub(crate) fn operands(&self) -> Vec<&Expression> {
        match self {
            Self::Branch {
                condition: value, ..
            }
            | Self::Switch { index: value, .. }
            | Self::Return(Some(value))
            | Self::ReturnTo(value) => vec![value],
            Self::Call {
                callee: Callee::Indirect(point),
                arguments,
                ..
            } => arguments.iter().chain([point]).collect(),
            Self::Call { arguments, .. } => arguments.iter().collect(),
            Self::End {
                outcome, status, ..
            } => vec![outcome, status],
            _ => Vec::new(),
        }
    }

    pub(crate) fn result(&self) -> Option<VariableId> {
        match self {
            Self::Call { result, .. } => *result,
            _ => None,
        }
    }

    /// Whether the scheduler can come between this block and a successor.
    pub(crate) fn yields(&self) -> bool {
        matches!(
            self,
            Self::Call { .. } | Self::Yield { .. } | Self::SetJump { .. }
        )
    }

    /// The successors that are reached without the scheduler.
    pub(crate) fn jumps(&self) -> Vec<BlockId> {
        match self {
            Self::Call { .. } | Self::Yield { .. } => Vec::new(),
            Self::SetJump { first, .. } => vec![*first],
            _ => self.successors(),
        }
    }

    /// The distinct successors, in code order.
    pub(crate) fn successors(&self) -> Vec<BlockId> {
        let mut successors = match self {
            Self::Jump(next) | Self::Call { next, .. } | Self::Yield { next } => vec![*next],
            Self::Branch {
                taken, otherwise, ..
            } => vec![*taken, *otherwise],
            Self::SetJump { first, landing, .. } => vec![*first, *landing],
            Self::Switch {
                targets, default, ..
            } => targets.iter().chain([default]).copied().collect(),
            Self::Return(_) | Self::ReturnTo(_) | Self::End { .. } | Self::Trap(_) => Vec::new(),
        };
        successors.sort_unstable();
        successors.dedup();
        successors
    }

    /// Replaces each successor with what `rename` makes of it.
    pub(crate) fn retarget(&mut self, mut rename: impl FnMut(BlockId) -> BlockId) {
        let targets = match self {
            Self::Jump(next) | Self::Call { next, .. } | Self::Yield { next } => vec![next],
            Self::Branch {
                taken, otherwise, ..
            } => vec![taken, otherwise],
            Self::SetJump { first, landing, .. } => vec![first, landing],
            Self::Switch {
                targets, default, ..
            } => targets.iter_mut().chain([default]).collect(),
            Self::Return(_) | Self::ReturnTo(_) | Self::End { .. } | Self::Trap(_) => Vec::new(),
        };
        for target in targets {
            *target = rename(*target);
        }
    }
}
