//! Finds the loads of read-only data.
//!
//! On a GPU every job has its own copy of that data, and the copies together do not fit any cache.
//! So a load from a known address becomes a constant, and one from a table reads a shared copy.

use crate::Image;
use crate::analysis::values::Walk;
use crate::ir::{Access, Expression, Function, STACK_TOP, Statement, VariableId};
use std::collections::HashMap;

/// Where a group of loads finds its data, if not simply in the job's own memory.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Source {
    /// In the shared copy, for certain.
    Constants,
    /// Probably there. A wrong guess only costs time.
    Table,
}

/// The bits that a load always gives, if they are known.
pub(crate) fn constant(access: &Access, image: &Image) -> Option<u64> {
    let (true, Expression::Constant(_, STACK_TOP)) = (access.proven, &access.address) else {
        return None;
    };
    let start = usize::try_from(access.offset).ok()?;
    let bytes = image.bytes.get(..image.read_only_size as usize)?;
    let bytes = bytes.get(start..start + usize::from(access.size))?;
    let add_byte = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
    Some(bytes.iter().rev().fold(0, add_byte))
}

/// Returns the source of each base that has one. It also drops the check of each group whose index
/// cannot leave the static data.
pub(crate) fn find_sources(function: &mut Function, image: &Image) -> HashMap<VariableId, Source> {
    let (mut sources, mut walk) = (HashMap::new(), Walk::new(function));
    let top = STACK_TOP as i64;
    let read_only = top..top + i64::from(image.read_only_size);
    let in_window = top + i64::from(image.shared_size)..top + i64::from(image.static_size);
    for id in function.blocks.indices() {
        walk.enter(id);
        for index in 0..function.blocks[id].statements.len() {
            let statements = &mut function.blocks[id].statements;
            let statement = statements[index].clone();
            if let (Some((base, address)), Some((span, alignment))) =
                (statement.group_base(), extent(&statement))
            {
                let (value, values) = (walk.values.of(address), &walk.values);
                let is_aligned = values.bound(value).zeros >= alignment.ilog2();
                let is_within = |range| is_aligned && values.stays_within(value, span, range);
                let is_readable = || statements[index..].iter().all(|each| !hinders(each, base));
                if is_within(read_only.clone()) && is_readable() {
                    sources.insert(base, Source::Constants);
                    statements[index] = Statement::Assign(base, address.clone());
                } else if is_within(in_window.clone()) {
                    let moved = address.clone().displaced(-i64::from(image.shared_size));
                    statements[index] = Statement::Assign(base, moved);
                } else if read_only.contains(&value.offset) && is_readable() && !image.is_shared() {
                    sources.insert(base, Source::Table);
                }
            }
            walk.values.step(&statement);
        }
        walk.leave(function, id);
    }
    sources
}

/// The span and the alignment that a group's check is for.
fn extent(check: &Statement) -> Option<(i64, u64)> {
    match check.operands()[..] {
        [
            _,
            &Expression::Constant(_, span),
            &Expression::Constant(_, alignment),
        ] => Some((span as i64, alignment)),
        _ => None,
    }
}

/// Whether a statement keeps a group from reading the shared copy: as its store, or as a load that
/// may be misaligned.
fn hinders(statement: &Statement, base: VariableId) -> bool {
    let is_member = |access: &Access| access.address == Expression::Variable(base);
    match statement {
        Statement::Store(access, _) => is_member(access),
        Statement::Load(_, access) => is_member(access) && access.alignment == 0,
        _ => false,
    }
}
