//! Writes a function's blocks as nested selections and loops.
//!
//! SPIR-V can leave only one construct at a time. So a lane that jumps notes its target in a variable,
//! passes the end of each construct with the other lanes, and skips the blocks that are not its target.

use super::Result;
use super::flow::{self, Block, ENTRY, EXIT};
use super::values::Values;
use super::writer::{Type, Value, Writer};
use rspirv::spirv::{FunctionControl, LoopControl, Op, SelectionControl, Word};
use std::collections::BTreeSet;

/// The blocks that a lane may be on its way to.
type Targets = BTreeSet<usize>;

struct Function<'a, 'kernel> {
    writer: &'a mut Writer<'kernel>,
    blocks: &'a [Block<'kernel>],
    /// The heads of the loops around the code that is being written.
    open_loops: Vec<usize>,
    /// These are variables.
    locals: Vec<Value>,
    target: Value,
    result: Option<Value>,
}

pub(super) fn write_function(writer: &mut Writer, index: u32, id: Word) -> Result<()> {
    let kernel = writer.kernel;
    let (signature, body) = (&kernel.signatures[index as usize], kernel.body(index));
    let mut types: Vec<_> = signature.params().iter().map(Type::of).collect();
    let result = signature.results().first().map(Type::of);
    let returned = writer.type_id(result.unwrap_or(Type::Void));
    let taken: Vec<_> = types.iter().map(|&it| writer.type_id(it)).collect();
    let builder = &mut writer.builder;
    let whole = builder.type_function(returned, taken.clone());
    builder.begin_function(returned, Some(id), FunctionControl::INLINE, whole)?;
    let mut parameters = Vec::new();
    for taken in taken {
        parameters.push(builder.function_parameter(taken)?);
    }
    builder.begin_block(None)?;
    for group in body.get_locals_reader()? {
        let (count, declared) = group?;
        types.extend((0..count).map(|_| Type::of(&declared)));
    }
    let mut function = Function {
        locals: types.into_iter().map(|it| writer.local(it)).collect(),
        target: writer.local(Type::Int),
        result: result.map(|it| writer.local(it)),
        blocks: &flow::blocks(body)?,
        open_loops: Vec::new(),
        writer,
    };
    for (&local, parameter) in function.locals.iter().zip(parameters) {
        function.writer.set(local, local.with_id(parameter))?;
    }
    function.block_or_loop(ENTRY)?;
    match function.result {
        Some(result) => {
            let value = writer.get(result)?;
            writer.builder.ret_value(value.id)?;
        }
        None => writer.builder.ret()?,
    }
    Ok(writer.builder.end_function()?)
}

impl Function<'_, '_> {
    fn block_or_loop(&mut self, index: usize) -> Result<Targets> {
        let Some(after) = &self.blocks[index].after_loop else {
            return self.block(index);
        };
        let builder = &mut self.writer.builder;
        let [head, body, latch, end] = [(); 4].map(|()| builder.id());
        self.go_on_at(head)?;
        (self.writer.builder).loop_merge(end, latch, LoopControl::DONT_UNROLL, [])?;
        self.go_on_at(body)?;
        self.open_loops.push(index);
        let mut targets = self.block(index)?;
        self.open_loops.pop();
        self.go_on_at(latch)?;
        let repeats = self.is_target(index)?;
        let builder = &mut self.writer.builder;
        builder.branch_conditional(repeats.id, head, end, [])?;
        builder.begin_block(Some(end))?;
        targets.remove(&index);
        self.follow(targets, after)
    }

    fn block(&mut self, index: usize) -> Result<Targets> {
        let block = &self.blocks[index];
        let mut values = Values::new(self.writer, &self.locals);
        for operator in &block.operators {
            values.translate(operator)?;
        }
        let last = values.into_last();
        let targets = match (&block.targets[..], last) {
            (&[yes, no], Some(condition)) => {
                let condition = self.writer.convert(condition, Type::Bool)?;
                self.select(condition, |it| it.jump(yes), |it| it.jump(no))?
            }
            (targets, _) => {
                if let (&[EXIT], Some(result), Some(value)) = (targets, self.result, last) {
                    self.writer.set(result, value)?;
                }
                self.jump(targets[0])?
            }
        };
        self.follow(targets, &block.followers)
    }

    fn jump(&mut self, to: usize) -> Result<Targets> {
        if self.blocks[to].is_in_place && !self.open_loops.contains(&to) {
            return self.block_or_loop(to);
        }
        let number = self.writer.constant(Type::Int, to as u64);
        self.writer.set(self.target, number)?;
        Ok([to].into())
    }

    fn follow(&mut self, mut targets: Targets, followers: &[usize]) -> Result<Targets> {
        for &follower in followers {
            targets.remove(&follower);
            if targets.is_empty() {
                targets = self.block_or_loop(follower)?;
            } else {
                let is_next = self.is_target(follower)?;
                targets = self.select(is_next, |it| it.block_or_loop(follower), |_| Ok(targets))?;
            }
        }
        Ok(targets)
    }

    fn select(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self) -> Result<Targets>,
        otherwise: impl FnOnce(&mut Self) -> Result<Targets>,
    ) -> Result<Targets> {
        let builder = &mut self.writer.builder;
        let [yes, no, end] = [(); 3].map(|()| builder.id());
        builder.selection_merge(end, SelectionControl::NONE)?;
        builder.branch_conditional(condition.id, yes, no, [])?;
        builder.begin_block(Some(yes))?;
        let mut targets = then(self)?;
        self.writer.builder.branch(end)?;
        self.writer.builder.begin_block(Some(no))?;
        targets.extend(otherwise(self)?);
        self.go_on_at(end)?;
        Ok(targets)
    }

    fn is_target(&mut self, block: usize) -> Result<Value> {
        let target = self.writer.get(self.target)?;
        let number = self.writer.constant(Type::Int, block as u64);
        self.writer.apply(Op::IEqual, Type::Bool, &[target, number])
    }

    fn go_on_at(&mut self, label: Word) -> Result<()> {
        self.writer.builder.branch(label)?;
        self.writer.builder.begin_block(Some(label))?;
        Ok(())
    }
}
