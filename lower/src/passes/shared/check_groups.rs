//! Lets neighbouring memory accesses share one range check.
//!
//! The accesses of a block that lie at constant distances from each other form a group, such as the
//! fields of one structure. Before the first of them, `CheckRange` checks the whole span and clamps
//! its base address. The members then cost one instruction each. A GPU need not know which member
//! was at fault, because it hands the job to the CPU, which finds that out.

use crate::analysis::values::{Value, Values};
use crate::ir::{Access, Expression, Function, Primitive, SPAN_LIMIT, Statement, Type, VariableId};
use std::collections::HashMap;

pub(crate) fn group(function: &mut Function) {
    for block in function.blocks.indices() {
        let mut statements = std::mem::take(&mut function.blocks[block].statements);
        let mut checks = HashMap::new();
        for group in find_groups(&mut statements) {
            let base = function.add_variable(Type::I64);
            checks.insert(group.members[0].0, group.rebase(&mut statements, base));
        }
        let statements = statements.into_iter().enumerate();
        let checked =
            statements.flat_map(|(index, statement)| [checks.remove(&index), Some(statement)]);
        function.blocks[block].statements = checked.flatten().collect();
    }
}

/// Offsets count from the address of the first member.
struct Group {
    first: Value,
    /// The index of each member's statement, and its offset.
    members: Vec<(usize, i64)>,
    start: i64,
    end: i64,
    /// The size and offset of the widest member that claims to be aligned.
    anchor: (i64, i64),
}

fn unproven(statement: &mut Statement) -> Option<&mut Access> {
    match statement {
        Statement::Load(_, access) | Statement::Store(access, _) if !access.proven => Some(access),
        _ => None,
    }
}

fn find_groups(statements: &mut [Statement]) -> Vec<Group> {
    let mut values = Values::default();
    let mut groups: Vec<Group> = Vec::new();
    let mut open: HashMap<usize, Vec<usize>> = HashMap::new();
    for (index, statement) in statements.iter_mut().enumerate() {
        if let Some(access) = unproven(statement) {
            let address = values.of(&access.address).plus(access.offset);
            let candidates = open.entry(address.root).or_default();
            if !candidates
                .iter()
                .rev()
                .any(|&group| groups[group].join(index, address, access))
            {
                let mut group = Group {
                    first: address,
                    members: Vec::new(),
                    start: 0,
                    end: 0,
                    anchor: (1, 0),
                };
                group.join(index, address, access);
                candidates.push(groups.len());
                groups.push(group);
            }
        } else if matches!(
            statement,
            Statement::Primitive {
                primitive: Primitive::Grow | Primitive::SetStack,
                ..
            }
        ) {
            // This makes more memory valid, so a later access cannot be checked before it.
            open.clear();
        }
        values.step(statement);
    }
    groups
}

impl Group {
    fn join(&mut self, index: usize, address: Value, access: &Access) -> bool {
        let (offset, size) = (
            address.offset.wrapping_sub(self.first.offset),
            i64::from(access.size),
        );
        if !(self.end - SPAN_LIMIT..=self.start + SPAN_LIMIT - size).contains(&offset) {
            return false;
        }
        (self.start, self.end) = (self.start.min(offset), self.end.max(offset + size));
        if access.alignment == access.size && size > self.anchor.0 {
            self.anchor = (size, offset);
        }
        self.members.push((index, offset));
        true
    }

    /// Makes the members' addresses relative to `base`, and returns the range check that sets it.
    fn rebase(&self, statements: &mut [Statement], base: VariableId) -> Statement {
        // Rounding down keeps a valid address valid, as the range starts on a multiple of 8.
        let (alignment, anchor) = self.anchor;
        let start = self.start - (self.start - anchor).rem_euclid(alignment);
        let mut leader = None;
        for &(index, offset) in &self.members {
            let access = unproven(&mut statements[index]).expect("a member is an access");
            leader.get_or_insert_with(|| access.clone());
            access.address = Expression::Variable(base);
            access.offset = offset - start;
            let is_aligned =
                access.alignment == access.size && access.offset % i64::from(access.size) == 0;
            access.alignment = if is_aligned { alignment as u8 } else { 0 };
        }
        let leader = leader.expect("a group has a member");
        let address = leader.address.displaced(leader.offset.wrapping_add(start));
        let arguments = vec![
            address,
            Expression::i32((self.end - start) as u32),
            Expression::i32(alignment as u32),
        ];
        Statement::Primitive {
            primitive: Primitive::CheckRange,
            result: Some(base),
            arguments,
            site: leader.site,
        }
    }
}
