//! Inlines the functions that are small or have one caller. A call is expensive, because it and its
//! return each go through the scheduler.

use crate::analysis::call_graph::{callees, callees_first, use_counts};
use crate::ir::{
    Access, Block, BlockId, Callee, Expression, Function, FunctionId, Program, SiteId, Statement,
    Terminator, VariableId,
};
use crate::sites::Sites;
use index_vec::{IndexVec, index_vec};
use std::collections::HashMap;

/// A function this light costs no more than the call.
const TRIVIAL_WEIGHT: usize = 12;
/// The heaviest function that is copied to several callers, if it calls nothing.
const LEAF_WEIGHT: usize = 80;
/// The same, if it has calls of its own.
const WRAPPER_WEIGHT: usize = 40;
/// How much weight the copies of one function may add to the program.
const GROWTH_LIMIT: usize = 1000;
/// A function with one caller moves there unless the two together would weigh more than this.
const MERGED_WEIGHT: usize = 1500;

pub(crate) fn inline(program: &mut Program, sites: &mut Sites) {
    let order = callees_first(program);
    let uses = use_counts(program);
    // The weight of each finished function that can be inlined at all.
    let mut weights: IndexVec<FunctionId, _> = index_vec![None; program.functions.len()];
    for index in order {
        let mut caller = std::mem::take(&mut program.functions[index]);
        let mut caller_weight = caller.weight();
        let mut block_order = Vec::new();
        for block in caller.blocks.indices() {
            block_order.push(block);
            let Terminator::Call {
                callee: Callee::Direct(target),
                next,
                ..
            } = caller.blocks[block].terminator
            else {
                continue;
            };
            let Some(weight) = weights[target] else {
                continue;
            };
            let callee = &program.functions[target];
            let is_leaf = !callee.blocks.iter().any(|block| block.terminator.yields());
            let never_returns = matches!(caller.blocks[next].terminator, Terminator::Trap(_));
            let small = weight <= if is_leaf { LEAF_WEIGHT } else { WRAPPER_WEIGHT };
            let worth_copying = small && weight * uses[target] <= GROWTH_LIMIT && !never_returns;
            // A large libc function is not moved into the program, whose unit should stay small.
            let worth_moving = uses[target] == 1
                && caller_weight + weight <= MERGED_WEIGHT
                && callee.in_libc == caller.in_libc;
            if weight <= TRIVIAL_WEIGHT || worth_copying || worth_moving {
                let first = caller.blocks.len();
                expand(&mut caller, block, callee, sites);
                block_order.extend(caller.blocks.indices().skip(first));
                caller_weight += weight;
            }
        }
        caller.reorder(&block_order);
        if can_be_inlined(&caller, index) {
            weights[index] = Some(caller_weight);
        }
        program.functions[index] = caller;
    }
}

/// A setjmp record belongs to a frame, so its function must keep one.
pub(crate) fn can_be_inlined(function: &Function, index: FunctionId) -> bool {
    let sets_jump = |block: &Block| matches!(block.terminator, Terminator::SetJump { .. });
    !function.blocks.iter().any(sets_jump) && callees(function).all(|callee| callee != index)
}

/// Replaces the call that ends `block` with a copy of the callee, appended to the caller.
pub(crate) fn expand(caller: &mut Function, block: BlockId, callee: &Function, sites: &mut Sites) {
    let first_block = caller.blocks.next_idx();
    let call = std::mem::replace(
        &mut caller.blocks[block].terminator,
        Terminator::Jump(first_block),
    );
    let Terminator::Call {
        arguments,
        result,
        next,
        site,
        ..
    } = call
    else {
        unreachable!("only calls are expanded");
    };
    let first_variable = caller.variables.len();
    caller.variables.extend(&callee.variables);
    let bindings = callee.parameters().zip(arguments);
    caller.blocks[block].statements.extend(
        bindings.map(|(parameter, value)| Statement::Assign(parameter + first_variable, value)),
    );

    let mut renamer = Renamer {
        first_variable,
        call: site,
        sites,
        renamed_sites: HashMap::new(),
    };
    for block in &callee.blocks {
        let mut block = block.clone();
        renamer.block(&mut block);
        block
            .terminator
            .retarget(|target| first_block + target.index());
        if let Terminator::Return(value) = &mut block.terminator {
            block.statements.extend(
                result
                    .zip(value.take())
                    .map(|(result, value)| Statement::Assign(result, value)),
            );
            block.terminator = Terminator::Jump(next);
        }
        caller.blocks.push(block);
    }
}

/// Moves a callee's variables and sites into its caller.
struct Renamer<'a, 'b> {
    first_variable: usize,
    call: SiteId,
    sites: &'a mut Sites<'b>,
    renamed_sites: HashMap<SiteId, SiteId>,
}

impl Renamer<'_, '_> {
    fn block(&mut self, block: &mut Block) {
        self.site(&mut block.site);
        for statement in &mut block.statements {
            match statement {
                Statement::Assign(result, value) => {
                    *result += self.first_variable;
                    self.expression(value);
                }
                Statement::Load(result, access) => {
                    *result += self.first_variable;
                    self.access(access);
                }
                Statement::Store(access, value) => {
                    self.access(access);
                    self.expression(value);
                }
                Statement::Primitive {
                    result,
                    arguments,
                    site,
                    ..
                } => self.invocation(result, arguments, site),
                Statement::Charge(_) => {}
                _ => unreachable!("inlining comes before an engine's passes"),
            }
        }
        match &mut block.terminator {
            Terminator::Branch {
                condition: value, ..
            }
            | Terminator::Switch { index: value, .. }
            | Terminator::Return(Some(value))
            | Terminator::ReturnTo(value) => self.expression(value),
            Terminator::Call {
                callee,
                arguments,
                result,
                site,
                ..
            } => {
                if let Callee::Indirect(point) = callee {
                    self.expression(point);
                }
                self.invocation(result, arguments, site);
            }
            Terminator::End {
                outcome,
                status,
                site,
            } => {
                self.expression(outcome);
                self.expression(status);
                self.site(site);
            }
            Terminator::Trap(site) => self.site(site),
            Terminator::Jump(_)
            | Terminator::Yield { .. }
            | Terminator::SetJump { .. }
            | Terminator::Return(None) => {}
        }
    }

    fn invocation(
        &mut self,
        result: &mut Option<VariableId>,
        arguments: &mut [Expression],
        site: &mut SiteId,
    ) {
        *result = result.map(|result| result + self.first_variable);
        arguments
            .iter_mut()
            .for_each(|argument| self.expression(argument));
        self.site(site);
    }

    fn access(&mut self, access: &mut Access) {
        self.expression(&mut access.address);
        self.site(&mut access.site);
    }

    fn expression(&self, expression: &mut Expression) {
        match expression {
            Expression::Variable(variable) => *variable += self.first_variable,
            Expression::Apply(_, operands) => operands
                .iter_mut()
                .for_each(|operand| self.expression(operand)),
            _ => {}
        }
    }

    fn site(&mut self, site: &mut SiteId) {
        *site = *self
            .renamed_sites
            .entry(*site)
            .or_insert_with(|| self.sites.inlined(*site, self.call));
    }
}
