//! Turns structured control flow into blocks and edges.

use super::Builder;
use crate::Error;
use crate::ir::{BlockId, Expression, Statement, Terminator, Type, VariableId};
use crate::wasm::{unsupported, value_type};
use wasmparser::{BlockType, Operator};

pub(super) struct Scope {
    /// Where a branch to a loop goes. A branch to any other scope goes to its end.
    header: Option<BlockId>,
    end: BlockId,
    /// The other arm of an `if`, until it is started.
    otherwise: Option<BlockId>,
    result: Option<VariableId>,
    stack_height: usize,
}

impl Builder<'_> {
    pub(super) fn open_function(&mut self, result: Option<Type>) {
        let entry = self.new_block();
        self.start(entry);
        self.open(result, None, None);
    }

    /// Handles a control instruction, and any instruction in unreachable code.
    pub(super) fn control(&mut self, operator: &Operator) -> Result<bool, Error> {
        match operator {
            Operator::Block { .. } | Operator::Loop { .. } | Operator::If { .. }
                if self.current.is_none() =>
            {
                self.skipped_scopes += 1;
            }
            Operator::End if self.skipped_scopes > 0 => self.skipped_scopes -= 1,
            Operator::Else if self.skipped_scopes == 0 => {
                let mut scope = self.leave_arm();
                self.start(
                    scope
                        .otherwise
                        .take()
                        .expect("the validator pairs `else` with `if`"),
                );
                self.scopes.push(scope);
            }
            Operator::End => {
                let scope = self.leave_arm();
                if let Some(otherwise) = scope.otherwise {
                    self.start(otherwise);
                    self.finish(Terminator::Jump(scope.end));
                }
                self.start(scope.end);
                let result = scope.result.map(Expression::Variable);
                if self.scopes.is_empty() {
                    self.finish(Terminator::Return(result));
                } else {
                    self.stack.extend(result);
                }
            }
            _ if self.current.is_none() => {}
            Operator::Block { blockty } => {
                self.pin_readers(|_| true);
                self.open(result_type(*blockty)?, None, None);
            }
            Operator::Loop { blockty } => {
                self.pin_readers(|_| true);
                let header = self.new_block();
                self.finish(Terminator::Jump(header));
                self.start(header);
                self.open(result_type(*blockty)?, Some(header), None);
            }
            Operator::If { blockty } => {
                let condition = self.pop();
                self.pin_readers(|_| true);
                let (taken, otherwise) = (self.new_block(), self.new_block());
                self.finish(Terminator::Branch {
                    condition,
                    taken,
                    otherwise,
                });
                self.start(taken);
                self.open(result_type(*blockty)?, None, Some(otherwise));
            }
            Operator::Br { relative_depth } => {
                let target = self.branch_target(*relative_depth);
                self.finish(Terminator::Jump(target));
            }
            Operator::BrIf { relative_depth } => {
                let condition = self.pop();
                let (taken, otherwise) = (self.branch_target(*relative_depth), self.new_block());
                self.finish(Terminator::Branch {
                    condition,
                    taken,
                    otherwise,
                });
                self.start(otherwise);
            }
            Operator::BrTable { targets: table } => {
                let index = self.pop();
                let mut targets = Vec::new();
                for depth in table.targets() {
                    targets.push(self.branch_target(depth?));
                }
                let default = self.branch_target(table.default());
                self.finish(Terminator::Switch {
                    index,
                    targets,
                    default,
                });
            }
            Operator::Return => {
                let result = self.scopes[0].result.map(|_| self.pop());
                self.finish(Terminator::Return(result));
            }
            // This is how Rust aborts.
            Operator::Unreachable if !self.module.has_wide_addresses => self.abort(),
            Operator::Unreachable => self.finish(Terminator::Trap(self.site)),
            Operator::Nop => {}
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn open(&mut self, result: Option<Type>, header: Option<BlockId>, otherwise: Option<BlockId>) {
        let end = self.new_block();
        let result = result.map(|ty| self.function.add_variable(ty));
        self.scopes.push(Scope {
            header,
            end,
            otherwise,
            result,
            stack_height: self.stack.len(),
        });
    }

    /// Falls out of the innermost scope.
    fn leave_arm(&mut self) -> Scope {
        let scope = self
            .scopes
            .pop()
            .expect("the validator pairs `end` with a scope");
        self.hand_over(scope.result);
        self.finish(Terminator::Jump(scope.end));
        self.stack.truncate(scope.stack_height);
        scope
    }

    /// Where a branch goes. The value that it carries is assigned here: nothing reads that
    /// variable unless the scope has ended, so it does no harm if the branch is not taken.
    fn branch_target(&mut self, depth: u32) -> BlockId {
        let Scope {
            header,
            end,
            result,
            ..
        } = self.scopes[self.scopes.len() - 1 - depth as usize];
        header.unwrap_or_else(|| {
            self.hand_over(result);
            end
        })
    }

    fn hand_over(&mut self, result: Option<VariableId>) {
        if let (Some(result), Some(value)) = (result, self.stack.last()) {
            self.append(Statement::Assign(result, value.clone()));
        }
    }
}

fn result_type(ty: BlockType) -> Result<Option<Type>, Error> {
    match ty {
        BlockType::Empty => Ok(None),
        BlockType::Type(ty) => value_type(ty).map(Some),
        BlockType::FuncType(_) => Err(unsupported("a block with several values")),
    }
}
