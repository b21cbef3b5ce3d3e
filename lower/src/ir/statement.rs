//! The statements of a basic block.

use super::{BlockId, Expression, Primitive, SiteId, SlotId, VariableId};

#[derive(Clone, Debug)]
pub(crate) enum Statement {
    Assign(VariableId, Expression),
    /// Reads an unsigned integer.
    Load(VariableId, Access),
    /// Writes the low bytes of an integer.
    Store(Access, Expression),
    Primitive {
        primitive: Primitive,
        result: Option<VariableId>,
        arguments: Vec<Expression>,
        site: SiteId,
    },
    /// Uses this much fuel.
    Charge(u32),

    // Only the passes in `passes::segments` make the rest.
    /// Writes 64 bits to a slot of the control frame.
    Save(SlotId, Expression),
    /// Hands 64 bits to the next segment, in a register or else in the callee's frame.
    Pass(usize, Expression),
    /// Drops the control frame of the call that has just returned.
    PopFrame,
    /// Adds the setjmp record that starts at a slot to the job's chain of records.
    LinkRecord {
        record: SlotId,
        landing: BlockId,
    },
    /// Starts a hoisted load into the unit's temporary of this number.
    StartLoad(usize, Access),
    /// Stands where a hoisted load was, and copies the temporary.
    FinishLoad(VariableId, usize, Access),
}

/// A load from or store to the guest's memory, of `size` bytes at `address + offset`.
#[derive(Clone, Debug)]
pub(crate) struct Access {
    pub address: Expression,
    pub offset: i64,
    pub size: u8,
    /// The alignment that the compiler announced. After `check_groups` it is that of the address
    /// without the offset, or 0 if the access itself may be misaligned.
    pub alignment: u8,
    /// Whether the access is known to be valid and aligned. Its address is then a multiple of 8.
    pub proven: bool,
    pub site: SiteId,
}

impl Statement {
    pub(crate) fn operands(&self) -> Vec<&Expression> {
        match self {
            Self::Assign(_, value) | Self::Save(_, value) | Self::Pass(_, value) => vec![value],
            Self::Load(_, access) | Self::StartLoad(_, access) | Self::FinishLoad(_, _, access) => {
                vec![&access.address]
            }
            Self::Store(access, value) => vec![&access.address, value],
            Self::Primitive { arguments, .. } => arguments.iter().collect(),
            Self::Charge(_) | Self::PopFrame | Self::LinkRecord { .. } => Vec::new(),
        }
    }

    /// For the check of a group of accesses, their base and the address that it gets.
    pub(crate) fn group_base(&self) -> Option<(VariableId, &Expression)> {
        match self {
            Self::Primitive {
                primitive: Primitive::CheckRange,
                result,
                arguments,
                ..
            } => Some(((*result)?, &arguments[0])),
            _ => None,
        }
    }

    pub(crate) fn result(&self) -> Option<VariableId> {
        match self {
            Self::Assign(result, _) | Self::Load(result, _) | Self::FinishLoad(result, ..) => {
                Some(*result)
            }
            Self::Primitive { result, .. } => *result,
            _ => None,
        }
    }
}
