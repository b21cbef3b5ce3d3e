//! Prints one function of the program as a C function.

use super::{forwarded, name, parameters, prototype, result_type};
use crate::emit::c::{Writer, expression, type_name};
use crate::ir::{Block, BlockId, Callee, Expression, Function, FunctionId, Statement, Terminator};
use crate::passes::calls::indirect::Signature;
use crate::passes::calls::{CallProgram, Plan, read_only};

pub(super) fn print(program: &CallProgram, id: FunctionId, text: &mut String) {
    let (function, plan) = (&program.shared.ir.functions[id], &program.plans[&id]);
    let linkage = if plan.is_exported {
        "HAL_EXPORTED"
    } else {
        "HAL_PRIVATE"
    };
    if plan.has_fused_multiply_add {
        line!(text, "\nHAL_INLINE {} {{", prototype(program, id, "_body"));
    } else {
        line!(text, "\n{linkage} {} {{", prototype(program, id, ""));
    }
    let mut printer = FunctionPrinter {
        program,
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
            "HAL_CHOOSE_FMA({linkage}, {}, {}, (HAL_PARAMETERS{}), (HAL_OWN_ARGUMENTS{}))",
            result_type(function.result),
            name(program, id),
            parameters(&signature),
            forwarded(&signature),
        );
    }
}

struct FunctionPrinter<'a> {
    program: &'a CallProgram<'a>,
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
        for statement in &block.statements {
            self.statement(statement);
            if let (Statement::Charge(_), Some(point)) = (statement, self.plan.fuel_tests.get(&id))
            {
                line!(self.out.text, "    hal_test_fuel({point}u);");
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
        if let Some(bits) = read_only::constant(access, &self.program.shared.image) {
            line!(self.out.text, "    v{result} = {bits}ul;");
        } else if let Expression::Variable(base) = access.address
            && self.plan.table_pointers.contains(base)
            && !access.proven
            && access.alignment != 0
        {
            let load = self.out.access("load_table", &format!("v{result}"), access);
            line!(self.out.text, "    {load};");
        } else {
            self.out.statement(statement);
        }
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
        let target = match callee {
            Callee::Direct(callee) => {
                format!("{}(HAL_ARGUMENTS({cost})", name(self.program, *callee))
            }
            Callee::Indirect(pointer) => {
                let signature = Signature::of_call(self.function, terminator);
                let mut signatures = self.program.signatures.iter();
                let index = signatures.position(|known| Some(known) == signature.as_ref());
                let index = index.expect("every indirect call has a dispatcher");
                format!(
                    "dispatch{index}(HAL_ARGUMENTS({cost}), {}",
                    expression(pointer)
                )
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
