//! Checks that a function obeys the rules of the IR. Debug builds do this after every pass, so that
//! a bug is blamed on the pass that has it.

use super::{
    Access, Block, BlockId, Callee, Expression, Function, Primitive, Program, REGISTERS, SlotId,
    Statement, Terminator, Type, VariableId,
};
use crate::Stage;
use crate::analysis::liveness::Liveness;
use crate::analysis::loops::Loops;

/// A failure says which rule is broken.
type Result<T = ()> = std::result::Result<T, String>;

macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*));
        }
    };
}

/// Checks ids, types and the shape of the graph.
pub(crate) fn structure(program: &Program, function: &Function, stage: Stage) -> Result {
    let verifier = Verifier {
        program,
        function,
        stage,
    };
    require!(!function.blocks.is_empty(), "there is no entry block");
    for (id, block) in function.blocks.iter_enumerated() {
        verifier
            .block(block)
            .map_err(|error| format!("b{id}: {error}"))?;
    }
    match stage {
        Stage::Shared => code_order(function),
        Stage::Segments => Ok(()),
    }
}

/// Checks that no variable can be read before it is assigned. A segment starts with no variables at
/// all. This takes as long as a pass does, so it runs only once in each stage.
pub(crate) fn definitions(function: &Function, stage: Stage) -> Result {
    let liveness = Liveness::of(function);
    for (id, block) in function.blocks.iter_enumerated() {
        let defined = match stage {
            Stage::Shared if id == BlockId::ENTRY => function.parameter_count,
            Stage::Segments if block.yield_point.is_some() => 0,
            _ => continue,
        };
        if let Some(variable) = liveness.live_in[id]
            .iter()
            .find(|&variable| variable >= defined)
        {
            return Err(format!(
                "b{id}: v{variable} may be read before it is assigned"
            ));
        }
    }
    Ok(())
}

fn code_order(function: &Function) -> Result {
    let predecessors = function.predecessors();
    for (id, block) in function.blocks.iter_enumerated() {
        let is_entered = predecessors[id].first().is_some_and(|&first| first < id);
        require!(
            is_entered || id == BlockId::ENTRY,
            "b{id} has no earlier predecessor"
        );
        if block.terminator.yields() {
            for next in block.terminator.successors() {
                require!(
                    predecessors[next] == [id],
                    "b{next} has a predecessor besides b{id}"
                );
            }
        }
    }
    for found in &Loops::from_predecessors(&predecessors).loops {
        let header = found.header;
        require!(
            found.body.iter().next() == Some(header),
            "the loop at b{header} has a second entry"
        );
    }
    Ok(())
}

struct Verifier<'a> {
    program: &'a Program,
    function: &'a Function,
    stage: Stage,
}

impl Verifier<'_> {
    fn block(&self, block: &Block) -> Result {
        if block.yield_point.is_some() {
            self.only_in(Stage::Segments, "a yield point")?;
        }
        if block.tests_fuel {
            self.only_in(Stage::Shared, "an implicit test of fuel")?;
        }
        for statement in &block.statements {
            self.statement(statement)?;
        }
        for next in block.terminator.successors() {
            require!(next < self.function.blocks.len(), "b{next} does not exist");
            require!(next != BlockId::ENTRY, "an edge leads to the entry block");
        }
        self.terminator(&block.terminator)
    }

    fn statement(&self, statement: &Statement) -> Result {
        match statement {
            Statement::Assign(result, value) => self.expect(value, self.variable(*result)?),
            Statement::Load(result, access) => self.access(access, self.variable(*result)?),
            Statement::Store(access, value) => self.access(access, self.expression(value)?),
            Statement::Primitive {
                primitive,
                result,
                arguments,
                ..
            } => {
                self.result(*result, primitive.result())?;
                match (primitive, &arguments[..]) {
                    (Primitive::FindFunction, [pointer])
                        if self.expression(pointer)? == Type::I32 =>
                    {
                        Ok(())
                    }
                    _ => self.arguments(arguments, primitive.parameters()),
                }
            }
            Statement::Charge(_) => Ok(()),
            Statement::Save(slot, value) => {
                self.slot(*slot)?;
                self.expect(value, Type::I64)
            }
            Statement::Pass(_, value) => {
                self.only_in(Stage::Segments, "a write to a register")?;
                self.expect(value, Type::I64)
            }
            Statement::PopFrame => self.only_in(Stage::Segments, "the pop of a frame"),
            Statement::LinkRecord { record, landing } => {
                self.slot(*record)?;
                self.yield_point(*landing)
            }
            Statement::StartLoad(_, access) => {
                self.only_in(Stage::Segments, "a hoisted load")?;
                self.access(access, Type::I64)
            }
            Statement::FinishLoad(result, _, access) => {
                self.only_in(Stage::Segments, "a hoisted load")?;
                self.access(access, self.variable(*result)?)
            }
        }
    }

    fn terminator(&self, terminator: &Terminator) -> Result {
        match terminator {
            Terminator::Jump(_) | Terminator::Trap(_) => Ok(()),
            Terminator::Branch {
                condition: value, ..
            }
            | Terminator::Switch { index: value, .. } => self.expect(value, Type::I32),
            Terminator::Call {
                callee,
                arguments,
                result,
                next,
                ..
            } => {
                self.yield_point(*next)?;
                self.call(callee, arguments, *result)
            }
            Terminator::Yield { next } | Terminator::SetJump { landing: next, .. } => {
                self.yield_point(*next)
            }
            Terminator::Return(value) => {
                self.only_in(Stage::Shared, "a plain return")?;
                self.arguments(value.as_slice(), self.function.result.as_slice())
            }
            Terminator::ReturnTo(point) => {
                self.only_in(Stage::Segments, "a return to a point")?;
                self.expect(point, Type::I32)
            }
            Terminator::End {
                outcome, status, ..
            } => {
                self.expect(outcome, Type::I32)?;
                self.expect(status, Type::I32)
            }
        }
    }

    fn call(
        &self,
        callee: &Callee,
        arguments: &[Expression],
        result: Option<VariableId>,
    ) -> Result {
        if !arguments.is_empty() {
            self.only_in(Stage::Shared, "a call with arguments")?;
        }
        match callee {
            Callee::Indirect(target) => {
                arguments
                    .iter()
                    .try_for_each(|argument| self.expression(argument).map(drop))?;
                self.expect(target, Type::I32)
            }
            Callee::Direct(id) => {
                let callee = self
                    .program
                    .functions
                    .get(*id)
                    .filter(|callee| !callee.blocks.is_empty());
                let callee = callee.ok_or_else(|| format!("f{id} is not defined"))?;
                if self.stage == Stage::Shared {
                    self.arguments(arguments, &callee.variables.raw[..callee.parameter_count])?;
                }
                self.result(result, callee.result)
            }
        }
    }

    /// Returns the type of an expression whose parts are all valid.
    fn expression(&self, expression: &Expression) -> Result<Type> {
        match expression {
            Expression::Variable(variable) => return self.variable(*variable),
            Expression::Constant(Type::I32 | Type::F32, bits) => {
                require!(bits >> 32 == 0, "{bits:#x} has more than 32 bits")
            }
            Expression::Constant(..) | Expression::Register(0) => {}
            Expression::Apply(operation, operands) => {
                self.arguments(operands, operation.operands())?
            }
            Expression::Register(index) => {
                self.only_in(Stage::Segments, "a register")?;
                require!(*index < REGISTERS, "register {index} does not exist");
            }
            Expression::Link => self.only_in(Stage::Segments, "the link register")?,
            Expression::Slot(slot) => self.slot(*slot)?,
        }
        Ok(self.function.type_of(expression))
    }

    fn expect(&self, value: &Expression, wanted: Type) -> Result {
        let found = self.expression(value)?;
        require!(found == wanted, "{value} is {found}, but must be {wanted}");
        Ok(())
    }

    fn arguments(&self, values: &[Expression], types: &[Type]) -> Result {
        require!(
            values.len() == types.len(),
            "{} values are given for {types:?}",
            values.len()
        );
        values
            .iter()
            .zip(types)
            .try_for_each(|(value, &ty)| self.expect(value, ty))
    }

    fn result(&self, result: Option<VariableId>, wanted: Option<Type>) -> Result {
        let found = result.map(|result| self.variable(result)).transpose()?;
        require!(
            found == wanted,
            "the result is {found:?}, but must be {wanted:?}"
        );
        Ok(())
    }

    fn access(&self, access: &Access, value: Type) -> Result {
        require!(
            matches!(
                (value, access.size),
                (Type::I32 | Type::I64, 1 | 2 | 4) | (Type::I64, 8)
            ),
            "an access of {} bytes cannot be to an {value}",
            access.size
        );
        self.expect(&access.address, Type::I64)
    }

    fn variable(&self, variable: VariableId) -> Result<Type> {
        let ty = self.function.variables.get(variable).copied();
        ty.ok_or_else(|| format!("v{variable} does not exist"))
    }

    fn slot(&self, slot: SlotId) -> Result {
        self.only_in(Stage::Segments, "a control slot")?;
        require!(
            slot.raw() < self.function.reach_slots,
            "slot {slot} lies beyond the frame"
        );
        Ok(())
    }

    /// Checks a block that the scheduler will enter.
    fn yield_point(&self, id: BlockId) -> Result {
        let is_point = self
            .function
            .blocks
            .get(id)
            .is_some_and(|block| block.yield_point.is_some());
        require!(
            is_point || self.stage == Stage::Shared,
            "b{id} is not a yield point"
        );
        Ok(())
    }

    fn only_in(&self, stage: Stage, what: &str) -> Result {
        require!(self.stage == stage, "{what} belongs to the stage {stage:?}");
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{FunctionId, Operation, SiteId};

    /// Verifies a function with an `i32` variable `v0`, the statements in its entry block, and a block
    /// for each terminator.
    fn error(statements: &[Statement], terminators: &[Terminator]) -> Option<String> {
        let mut function = Function::default();
        function.add_variable(Type::I32);
        for terminator in terminators {
            function.add_block(Vec::new(), terminator.clone(), SiteId::new(0));
        }
        function.blocks[BlockId::ENTRY].statements = statements.to_vec();
        let entry = FunctionId::new(0);
        let program = Program {
            functions: vec![function].into(),
            entry,
            table: Vec::new(),
        };
        let function = &program.functions[entry];
        let outcome = structure(&program, function, Stage::Shared);
        outcome
            .and_then(|()| definitions(function, Stage::Shared))
            .err()
    }

    #[test]
    fn a_bad_statement_is_named() {
        let check = |statement| error(&[statement], &[Terminator::Return(None)]);
        let assign = |value| check(Statement::Assign(VariableId::new(0), value));
        let variable = |number| Expression::Variable(VariableId::new(number));
        assert_eq!(assign(Expression::i32(1)), None);
        for (found, wanted) in [
            (assign(Expression::i64(1)), "b0: 1 is i64, but must be i32"),
            (
                assign(Expression::i32(1).apply(Operation::I32Add)),
                "b0: 1 values are given for [I32, I32]",
            ),
            (assign(variable(1)), "b0: v1 does not exist"),
            (
                assign(variable(0)),
                "b0: v0 may be read before it is assigned",
            ),
            (
                check(Statement::PopFrame),
                "b0: the pop of a frame belongs to the stage Segments",
            ),
        ] {
            assert_eq!(found.as_deref(), Some(wanted));
        }
    }

    #[test]
    fn a_bad_graph_is_named() {
        let jump = |block| Terminator::Jump(BlockId::new(block));
        let fork = Terminator::Branch {
            condition: Expression::i32(0),
            taken: BlockId::new(1),
            otherwise: BlockId::new(2),
        };
        let pause = Terminator::Yield {
            next: BlockId::new(1),
        };
        assert_eq!(error(&[], &[jump(1), jump(1)]), None);
        for (graph, wanted) in [
            (&[jump(1)][..], "b0: b1 does not exist"),
            (&[jump(0)], "b0: an edge leads to the entry block"),
            (
                &[jump(2), jump(1), jump(1)],
                "b1 has no earlier predecessor",
            ),
            (&[pause, jump(1)], "b1 has a predecessor besides b0"),
            (
                &[fork, jump(2), jump(1)],
                "the loop at b1 has a second entry",
            ),
        ] {
            assert_eq!(error(&[], graph).as_deref(), Some(wanted));
        }
    }
}
