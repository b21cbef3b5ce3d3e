//! Prints one function of the program as a C function.

use super::{forwarded, name, parameters, prototype, result_type};
use crate::emit::c::{Writer, expression, type_name};
use crate::ir::{Block, BlockId, Callee, Expression, Function, FunctionId, Statement, Terminator};
use crate::passes::calls::cpu::guards::Guard;
use crate::passes::calls::gpu::read_only::{self, Source};
use crate::passes::calls::graph::Routine;
use crate::passes::calls::indirect::Signature;
use crate::passes::calls::{CallProgram, Plan};
use std::ops::Range;

pub(super) fn print(program: &CallProgram, id: FunctionId, text: &mut String) {
    let (function, plan) = (&program.shared.ir.functions[id], &program.plans[&id]);
    let linkage = if plan.is_exported {
        "HAL_EXPORTED"
    } else {
        "HAL_PRIVATE"
    };
    if plan.has_fused_multiply_add {
        line!(text, "\nHAL_INLINE {} {{", body_prototype(program, id));
    } else {
        line!(
            text,
            "\n{linkage} {} {{",
            prototype(program, Routine::Function(id))
        );
    }
    let mut printer = FunctionPrinter {
        program,
        id,
        function,
        plan,
        out: Writer::new(text, &program.shared.sites),
    };
    printer.prologue();
    for (id, block) in function.blocks.iter_enumerated() {
        printer.block(id, block);
    }
    printer.unwinding();
    line!(text, "}}");
    if plan.has_fused_multiply_add {
        let signature = Signature::of_function(function);
        line!(
            text,
            "HAL_CHOOSE_FMA({linkage}, {}, {}, (HAL_PARAMETERS{}), HAL_OWN_ARGUMENTS{})",
            result_type(function.result),
            name(program, Routine::Function(id)),
            parameters(&signature),
            forwarded(&signature),
        );
    }
}

/// That of the body which both copies of a function with fused multiply-add share.
fn body_prototype(program: &CallProgram, id: FunctionId) -> String {
    let signature = Signature::of_function(&program.shared.ir.functions[id]);
    let (result, parameters) = (result_type(signature.result), parameters(&signature));
    let name = name(program, Routine::Function(id));
    format!("{result} {name}_body(HAL_PARAMETERS{parameters}, int hal_with_fma)")
}

struct FunctionPrinter<'a> {
    program: &'a CallProgram<'a>,
    id: FunctionId,
    function: &'a Function,
    plan: &'a Plan,
    out: Writer<'a>,
}

fn label(block: BlockId) -> String {
    format!("b{block}")
}

impl FunctionPrinter<'_> {
    fn prologue(&mut self) {
        let function = self.function;
        self.out.declarations(function, function.parameter_count);
        for (landing, variables) in &self.plan.snapshots {
            line!(self.out.text, "    hal_u64 stack_at_{landing};");
            for &variable in variables {
                let ty = type_name(function.variables[variable]);
                line!(self.out.text, "    {ty} v{variable}_at_{landing};");
            }
        }
        for block in &self.plan.gatherings {
            line!(self.out.text, "    hal_u32 started_{block} = 0;");
        }
        line!(
            self.out.text,
            "    hal_enter({});",
            result_type(function.result)
        );
        if !self.plan.is_leaf {
            let (cost, site) = (self.plan.frame_cost, function.blocks[BlockId::ENTRY].site);
            line!(self.out.text, "    hal_check_depth({cost}, {site});");
        }
        for (record, landing) in function.setjmp_records() {
            line!(self.out.text, "    hal_link_record({record}, {landing}u);");
        }
    }

    fn block(&mut self, id: BlockId, block: &Block) {
        self.out.locate(block.site);
        line!(self.out.text, "{}:", label(id));
        if self.plan.gatherings.contains(&id) {
            line!(
                self.out.text,
                "    hal_gather(started_{id}, {}u);",
                self.id.index() + id.index()
            );
        }
        let point = self.program.shared.snapshot_points.get(&(self.id, id));
        if let Some(point) = point.filter(|_| !self.program.is_for_gpu) {
            let (offset, number) = (point.offset, point.number);
            let values = point
                .values
                .iter()
                .map(|it| format!(", {}", expression(it)));
            let values: String = values.collect();
            line!(
                self.out.text,
                "    hal_pass_point({offset}, {number}{values});"
            );
        }
        for (index, statement) in block.statements.iter().enumerate() {
            if let Some(guard) = self.plan.guards.get(&(id, index)) {
                self.guard(guard);
            }
            match (statement, self.plan.fuel_tests.get(&id)) {
                (Statement::Charge(cost), Some(point)) => {
                    line!(self.out.text, "    hal_charge_and_test({cost}, {point}u);");
                }
                _ => self.statement(statement),
            }
        }
        match &block.terminator {
            Terminator::Call { .. } => self.call(id, &block.terminator),
            Terminator::Yield { next } => line!(self.out.text, "    goto {};", label(*next)),
            Terminator::SetJump { first, landing, .. } => {
                let snapshots = self.plan.snapshots.iter();
                for (_, variables) in snapshots.filter(|(own, _)| own == landing) {
                    for variable in variables {
                        line!(self.out.text, "    v{variable}_at_{landing} = v{variable};");
                    }
                }
                line!(self.out.text, "    hal_get_stack(stack_at_{landing}, 0);");
                line!(self.out.text, "    goto {};", label(*first));
            }
            Terminator::Return(value) => {
                if let Some((first, _)) = self.function.setjmp_records().next() {
                    line!(self.out.text, "    hal_unlink_record({first}, 0);");
                }
                let value = value.iter().map(expression).collect::<String>();
                line!(self.out.text, "    hal_return({value});");
            }
            shared => self.out.terminator(shared, label),
        }
    }

    fn statement(&mut self, statement: &Statement) {
        let Statement::Load(result, access) = statement else {
            return self.out.statement(statement);
        };
        let source = match access.address {
            Expression::Variable(base) => self.plan.sources.get(&base),
            _ => None,
        };
        let verb = match source {
            Some(Source::Constants) => "load_constant",
            Some(Source::Table) => "load_table",
            None => "load",
        };
        let load = match read_only::constant(access, &self.program.shared.image) {
            Some(bits) => format!("v{result} = {bits}ul"),
            None => self.out.access(verb, &format!("v{result}"), access),
        };
        line!(self.out.text, "    {load};");
    }

    fn guard(&mut self, guard: &Guard) {
        let base = guard.base;
        let test = |name: &str, bytes: &Option<Range<i64>>| {
            let Range { start, end } = bytes.as_ref()?;
            Some(format!("hal_is_{name}(v{base} + {start}, {})", end - start))
        };
        let tests = [
            test("unreadable", &guard.readable),
            test("unwritable", &guard.writable),
        ];
        let fails = tests.into_iter().flatten().collect::<Vec<_>>().join(" || ");
        self.out.locate(guard.members[0].site);
        if let [only] = &guard.members[..] {
            return line!(
                self.out.text,
                "    hal_guard_access({fails}, {});",
                only.site
            );
        }
        let members = guard.members.iter().map(|member| {
            let (Range { start, end }, is_store) = (&member.bytes, u8::from(member.is_store));
            format!(
                ", {{{start}, {}, {is_store}, {}}}",
                end - start,
                member.site
            )
        });
        let members: String = members.collect();
        line!(
            self.out.text,
            "    hal_guard_group({fails}, v{base}{members});"
        );
    }

    fn call(&mut self, block: BlockId, terminator: &Terminator) {
        let Terminator::Call {
            callee,
            arguments,
            result,
            next,
            site,
        } = terminator
        else {
            unreachable!("{terminator:?} is no call");
        };
        let (cost, point) = (self.plan.frame_cost, self.plan.calls[&block]);
        let (ir, signatures) = (&self.program.shared.ir, &self.program.signatures);
        let routine = Routine::called_by(ir, signatures, (self.id, block));
        let name = name(self.program, routine.expect("every call has a routine"));
        let target = match callee {
            Callee::Direct(_) => format!("{name}(HAL_ARGUMENTS({cost})"),
            Callee::Indirect(pointer) => {
                format!("{name}(HAL_ARGUMENTS({cost}), {}", expression(pointer))
            }
        };
        let arguments: String = arguments
            .iter()
            .map(|value| format!(", {}", expression(value)))
            .collect();
        let ty = result_type(result.map(|result| self.function.variables[result]));
        self.out.locate(*site);
        line!(self.out.text, "    {{ hal_push({cost}, {point}u, {site});");
        line!(self.out.text, "    {ty} returned = {target}{arguments});");
        let assignment = result.map(|result| format!(" v{result} = returned.value;"));
        line!(
            self.out.text,
            "    hal_returned(returned);{} }}",
            assignment.unwrap_or_default()
        );
        if self.plan.unwinding_calls.contains(&block) {
            line!(self.out.text, "    if (hal_is_unwinding()) goto unwind;");
        }
        line!(self.out.text, "    goto {};", label(*next));
    }

    /// Prints where a longjmp goes: to a setjmp of this call, or on to the caller.
    fn unwinding(&mut self) {
        let text = &mut *self.out.text;
        line!(text, "unwind:");
        if let Some((last, _)) = self.function.setjmp_records().last() {
            line!(text, "    if (hal_lands_here()) {{");
            line!(text, "    hal_land();");
            // The search for the record dropped the frame's later ones, which are still live.
            line!(text, "    hal_select_record({last}, 0);");
            line!(text, "    switch (hal_landing()) {{");
            for (landing, variables) in &self.plan.snapshots {
                line!(text, "    case {landing}u:");
                for variable in variables {
                    line!(text, "    v{variable} = v{variable}_at_{landing};");
                }
                line!(text, "    hal_restore_stack(stack_at_{landing}, 0);");
                line!(text, "    goto {};", label(*landing));
            }
            line!(text, "    }} }}");
        }
        line!(text, "    hal_go_on_unwinding();");
    }
}
