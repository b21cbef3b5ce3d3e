//! Builds a typed control-flow graph from each function's stack code.

mod calls;
mod control;
mod narrow;
mod values;

use crate::Error;
use crate::analysis::liveness::Liveness;
use crate::ir::{
    BlockId, Expression, Function, FunctionId, Primitive, Program, REGISTERS, SiteId, Statement,
    Terminator, VariableId,
};
use crate::sites::Sites;
use crate::wasm::{Declaration, Module, unsupported, value_type};
use index_vec::IndexVec;
use wasmparser::FunctionBody;

/// Heavier expressions are cut, to keep lines short and the C compilers' recursion shallow.
const EXPRESSION_WEIGHT_LIMIT: usize = 8;

pub(crate) fn program(module: &Module, sites: &mut Sites) -> Result<Program, Error> {
    let mut functions = IndexVec::new();
    for (index, declaration) in module.functions.iter().enumerate() {
        let is_replaced = module.callee(index) != index;
        functions.push(match &declaration.body {
            Some(body) if !is_replaced => function(module, declaration, body, sites)?,
            _ => Function::default(),
        });
    }
    // An import is expanded where it is called, so a pointer to one leads nowhere.
    let defined = |target: &Option<usize>| {
        let target = target.map(|index| module.callee(index));
        target
            .filter(|&index| module.functions[index].body.is_some())
            .map(FunctionId::new)
    };
    let entry = defined(&Some(module.entry)).ok_or_else(|| unsupported("an imported `_start`"))?;
    Ok(Program {
        functions,
        entry,
        table: module.table.iter().map(defined).collect(),
    })
}

struct Builder<'a> {
    module: &'a Module<'a>,
    function: Function,
    /// The variables below this number are the module's locals. The rest are temporaries.
    local_count: usize,
    /// The blocks in the order in which they were started.
    order: Vec<BlockId>,
    /// The block being filled, or none in unreachable code.
    current: Option<BlockId>,
    stack: Vec<Expression>,
    scopes: Vec<control::Scope>,
    /// How many scopes were opened in unreachable code.
    skipped_scopes: usize,
    site: SiteId,
}

fn function(
    module: &Module,
    declaration: &Declaration,
    body: &FunctionBody,
    sites: &mut Sites,
) -> Result<Function, Error> {
    let name = &declaration.name;
    let signature = &module.signatures[declaration.signature];
    let mut variables = signature.parameters.clone();
    for locals in body.get_locals_reader()? {
        let (count, ty) = locals?;
        variables.extend(std::iter::repeat_n(value_type(ty)?, count as usize));
    }
    let mut placed = None;
    for offset in body.range() {
        placed = sites.locate(offset, name)?;
        if placed.is_some() {
            break;
        }
    }
    let site = placed.unwrap_or_else(|| sites.unplaced(name));
    let parameter_count = signature.parameters.len();
    let mut builder = Builder {
        module,
        local_count: variables.len(),
        function: Function {
            name: name.to_owned(),
            in_libc: placed.is_none(),
            parameter_count,
            result: signature.result,
            variables: variables.into(),
            frame_slots: 1 + parameter_count.saturating_sub(REGISTERS) as u32,
            ..Function::default()
        },
        order: Vec::new(),
        current: None,
        stack: Vec::new(),
        scopes: Vec::new(),
        skipped_scopes: 0,
        site,
    };
    builder.open_function(signature.result);
    builder.claim_red_zone(declaration)?;
    for operator in body.get_operators_reader()?.into_iter_with_offsets() {
        let (operator, offset) = operator?;
        if placed.is_some() && values::may_need_site(&operator) {
            builder.site = sites.locate(offset, name)?.unwrap_or(builder.site);
        }
        if !(builder.control(&operator)?
            || builder.call(&operator)?
            || builder.narrow(&operator)?
            || builder.value(&operator)?)
        {
            return Err(unsupported(format!(
                "the instruction {operator:?} in `{name}`"
            )));
        }
    }
    let Builder {
        mut function,
        order,
        ..
    } = builder;
    function.reorder(&order);
    zero_unset_locals(&mut function);
    Ok(function)
}

/// A local starts as zero. Saying so where it matters keeps stale registers out of every job.
fn zero_unset_locals(function: &mut Function) {
    let liveness = Liveness::of(function);
    let unset = liveness.live_in[BlockId::ENTRY]
        .iter()
        .filter(|&variable| variable >= function.parameter_count);
    let zero = |variable| {
        Statement::Assign(
            variable,
            Expression::Constant(function.variables[variable], 0),
        )
    };
    let zeroing: Vec<_> = unset.map(zero).collect();
    function.blocks[BlockId::ENTRY]
        .statements
        .splice(0..0, zeroing);
}

impl Builder<'_> {
    fn new_block(&mut self) -> BlockId {
        self.function
            .add_block(Vec::new(), Terminator::Trap(self.site), self.site)
    }

    fn start(&mut self, block: BlockId) {
        self.function.blocks[block].site = self.site;
        self.order.push(block);
        self.current = Some(block);
    }

    fn finish(&mut self, terminator: Terminator) {
        if let Some(block) = self.current.take() {
            self.function.blocks[block].terminator = terminator;
        }
    }

    fn append(&mut self, statement: Statement) {
        if let Some(block) = self.current {
            self.function.blocks[block].statements.push(statement);
        }
    }

    /// Appends a primitive, and pushes its result.
    fn primitive(&mut self, primitive: Primitive, arguments: Vec<Expression>) {
        let result = primitive.result().map(|ty| self.function.add_variable(ty));
        self.append(Statement::Primitive {
            primitive,
            result,
            arguments,
            site: self.site,
        });
        self.stack.extend(result.map(Expression::Variable));
    }

    fn push(&mut self, value: Expression) {
        let value = if value.weight() > EXPRESSION_WEIGHT_LIMIT {
            self.pinned(value)
        } else {
            value
        };
        self.stack.push(value);
    }

    fn pop(&mut self) -> Expression {
        self.stack
            .pop()
            .expect("the validator has checked the operand stack")
    }

    fn pop_several(&mut self, count: usize) -> Vec<Expression> {
        self.stack.split_off(self.stack.len() - count)
    }

    /// The value as it is now, in a form that no later assignment changes and that is free to repeat.
    fn pinned(&mut self, value: Expression) -> Expression {
        match value {
            Expression::Constant(..) => value,
            Expression::Variable(variable) if variable >= self.local_count => value,
            _ => {
                let temporary = self.function.add_variable(self.function.type_of(&value));
                self.append(Statement::Assign(temporary, value));
                Expression::Variable(temporary)
            }
        }
    }

    /// Pins the waiting operands that read a variable which is about to change.
    fn pin_readers(&mut self, changes: impl Fn(VariableId) -> bool) {
        for index in 0..self.stack.len() {
            let mut affected = false;
            self.stack[index].each_variable(&mut |variable| affected |= changes(variable));
            if affected {
                self.stack[index] = self.pinned(self.stack[index].clone());
            }
        }
    }
}
