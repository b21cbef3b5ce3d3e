//! Prints the IR as text, for people and for snapshot tests. Nothing reads the text back.

use super::{
    Access, Block, BlockId, Callee, Expression, FunctionId, Program, Statement, Terminator, Type,
    VariableId,
};
use crate::Site;
use std::fmt::{Display, Formatter, Result};

/// One function, as text.
pub(crate) struct FunctionText<'a> {
    pub program: &'a Program,
    pub id: FunctionId,
    pub sites: &'a [Site],
    /// The bytes that the function counts against the stack limit while it is in a call.
    pub frame_cost: u32,
}

impl Display for FunctionText<'_> {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let function = &self.program.functions[self.id];
        let parameters = list(function.parameters().map(|variable| self.typed(variable)));
        write!(out, "function {}({parameters})", self.name(self.id))?;
        if let Some(result) = function.result {
            write!(out, " -> {result}")?;
        }
        writeln!(out, ", frame cost {} {{", self.frame_cost)?;
        for (id, block) in function.blocks.iter_enumerated() {
            self.label(out, id, block)?;
            for statement in &block.statements {
                write!(out, "    {}", self.assignment(statement.result()))?;
                self.statement(out, statement)?;
                writeln!(out)?;
            }
            write!(out, "    {}", self.assignment(block.terminator.result()))?;
            self.terminator(out, &block.terminator)?;
            writeln!(out)?;
        }
        writeln!(out, "}}")
    }
}

impl FunctionText<'_> {
    /// Names can repeat, so the id is part of the text.
    fn name(&self, id: FunctionId) -> String {
        format!("f{id} {:?}", self.program.functions[id].name)
    }

    fn typed(&self, variable: VariableId) -> String {
        format!(
            "v{variable}: {}",
            self.program.functions[self.id].variables[variable]
        )
    }

    fn assignment(&self, result: Option<VariableId>) -> String {
        result.map_or_else(String::new, |result| self.typed(result) + " = ")
    }

    fn label(&self, out: &mut Formatter, id: BlockId, block: &Block) -> Result {
        write!(out, "b{id}:")?;
        if block.yield_point.is_some() {
            write!(out, " [yield point]")?;
        }
        if block.tests_fuel {
            write!(out, " [tests fuel]")?;
        }
        if let Some(runs) = block.runs {
            write!(out, " [runs {runs}]")?;
        }
        if let Some((file, line)) = &self.sites[block.site.index()].position {
            write!(out, " ; {}:{line}", file.escape_debug())?;
        }
        writeln!(out)
    }

    fn statement(&self, out: &mut Formatter, statement: &Statement) -> Result {
        match statement {
            Statement::Assign(_, value) => write!(out, "{value}"),
            Statement::Load(_, access) => write!(out, "load{access}"),
            Statement::Store(access, value) => write!(out, "store{access}, {value}"),
            Statement::Primitive {
                primitive,
                arguments,
                ..
            } => write!(out, "{}({})", primitive.name(), list(arguments)),
            Statement::Charge(cost) => write!(out, "charge {cost}"),
            Statement::Save(slot, value) => write!(out, "slot{slot} = {value}"),
            Statement::Pass(index, value) => write!(out, "register{index} = {value}"),
            Statement::PopFrame => write!(out, "pop_frame"),
            Statement::LinkRecord { record, landing } => {
                write!(out, "link_record slot{record}, b{landing}")
            }
            Statement::StartLoad(temporary, access) => {
                write!(out, "hoisted{temporary} = load{access}")
            }
            Statement::FinishLoad(_, temporary, access) => {
                write!(out, "hoisted{temporary} or load{access}")
            }
        }
    }

    fn terminator(&self, out: &mut Formatter, terminator: &Terminator) -> Result {
        match terminator {
            Terminator::Jump(next) => write!(out, "jump b{next}"),
            Terminator::Branch {
                condition,
                taken,
                otherwise,
            } => write!(out, "if {condition} then b{taken} else b{otherwise}"),
            Terminator::Switch {
                index,
                targets,
                default,
            } => {
                let targets = list(targets.iter().map(|target| format!("b{target}")));
                write!(out, "switch {index} [{targets}] else b{default}")
            }
            Terminator::Call {
                callee,
                arguments,
                next,
                ..
            } => {
                let callee = match callee {
                    Callee::Direct(id) => self.name(*id),
                    Callee::Indirect(target) => format!("*{target}"),
                };
                write!(out, "call {callee}({}) then b{next}", list(arguments))
            }
            Terminator::Yield { next } => write!(out, "yield then b{next}"),
            Terminator::SetJump {
                record,
                first,
                landing,
            } => write!(out, "setjmp slot{record} then b{first}, landing b{landing}"),
            Terminator::Return(None) => write!(out, "return"),
            Terminator::Return(Some(value)) => write!(out, "return {value}"),
            Terminator::ReturnTo(point) => write!(out, "return_to {point}"),
            Terminator::End {
                outcome, status, ..
            } => write!(out, "end {outcome}, {status}"),
            Terminator::Trap(_) => write!(out, "trap"),
        }
    }
}

/// The items, with commas between them.
pub(crate) fn list(items: impl IntoIterator<Item: Display>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(", ")
}

impl Display for Type {
    fn fmt(&self, out: &mut Formatter) -> Result {
        out.write_str(match self {
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::F32 => "f32",
            Self::F64 => "f64",
        })
    }
}

impl Display for Expression {
    fn fmt(&self, out: &mut Formatter) -> Result {
        match *self {
            Self::Variable(variable) => write!(out, "v{variable}"),
            Self::Constant(Type::I32, bits) => write!(out, "{}", bits as i32),
            // Large numbers are mostly addresses.
            Self::Constant(Type::I64, bits) if bits as i64 > 0xffff => write!(out, "{bits:#x}"),
            Self::Constant(Type::I64, bits) => write!(out, "{}", bits as i64),
            Self::Constant(Type::F32, bits) => write!(out, "{:?}", f32::from_bits(bits as u32)),
            Self::Constant(Type::F64, bits) => write!(out, "{:?}", f64::from_bits(bits)),
            Self::Apply(operation, ref operands) => {
                write!(out, "{operation:?}({})", list(operands))
            }
            Self::Register(index) => write!(out, "register{index}"),
            Self::Link => write!(out, "link"),
            Self::Slot(slot) => write!(out, "slot{slot}"),
        }
    }
}

impl Display for Access {
    fn fmt(&self, out: &mut Formatter) -> Result {
        write!(
            out,
            "{} [{} + {}] ",
            8 * self.size,
            self.address,
            self.offset
        )?;
        if self.proven {
            write!(out, "proven")
        } else {
            write!(out, "align {}", self.alignment)
        }
    }
}
