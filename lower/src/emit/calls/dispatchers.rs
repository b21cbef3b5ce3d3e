//! Prints the unit that turns function pointers into calls.
//!
//! A call through a pointer of the wrong type goes on to `miscast`. That passes each value as the
//! 64 bits that a register would hold, with zeros for the arguments or the result that nobody gave.

use super::{UNIT_START, forwarded, name, prototype, result_type};
use crate::emit::c::expression;
use crate::ir::{Expression, FunctionId, Type, VariableId};
use crate::passes::calls::CallProgram;
use crate::passes::calls::graph::Routine;
use crate::passes::calls::indirect::Signature;

pub(super) fn print(program: &CallProgram) -> String {
    let mut text = String::from(UNIT_START);
    miscast(program, &mut text);
    for index in 0..program.signatures.len() {
        dispatcher(program, index, &mut text);
    }
    text
}

/// Each function that has a pointer, with that pointer.
fn targets<'a>(
    program: &'a CallProgram,
) -> impl Iterator<Item = (usize, FunctionId, Signature)> + 'a {
    let ir = &program.shared.ir;
    let signature = |id: FunctionId| Signature::of_function(&ir.functions[id]);
    let table = ir.table.iter().enumerate();
    table.filter_map(move |(index, &target)| Some((index, target?, signature(target?))))
}

/// `operand` is C code. The conversions are printed for a variable, whose name it then replaces.
fn converted(operand: &str, convert: impl FnOnce(Expression) -> Expression) -> String {
    let variable = Expression::Variable(VariableId::new(0));
    expression(&convert(variable.clone())).replace(&expression(&variable), operand)
}

fn dispatcher(program: &CallProgram, index: usize, text: &mut String) {
    let signature = &program.signatures[index];
    let prototype = prototype(program, Routine::Dispatcher(index));
    line!(text, "\nHAL_EXPORTED {prototype} {{");
    line!(text, "    switch (target) {{");
    for (number, id, _) in targets(program).filter(|(.., own)| own == signature) {
        let (name, arguments) = (name(program, Routine::Function(id)), forwarded(signature));
        line!(
            text,
            "    case {number}u: return {name}(HAL_OWN_ARGUMENTS{arguments});"
        );
    }
    line!(text, "    }}");
    line!(text, "    hal_enter({});", result_type(signature.result));
    let count = program
        .shared
        .ir
        .indirect_arity()
        .max(signature.parameters.len());
    line!(text, "    hal_u64 bits[{}] = {{0}};", count.max(1));
    for (index, &ty) in signature.parameters.iter().enumerate() {
        let bits = converted(&format!("v{index}"), |value| value.packed_for_any_type(ty));
        line!(text, "    bits[{index}] = {bits};");
    }
    line!(
        text,
        "    hal_I64_result returned = miscast(HAL_OWN_ARGUMENTS, target, bits);"
    );
    line!(text, "    hal_returned(returned);");
    let value = signature
        .result
        .map(|ty| converted("returned.value", |bits| bits.unpacked(ty)));
    line!(text, "    hal_return({});\n}}", value.unwrap_or_default());
}

fn miscast(program: &CallProgram, text: &mut String) {
    line!(
        text,
        "HAL_COLD hal_I64_result miscast(HAL_PARAMETERS, hal_u32 target, const hal_u64 *bits) {{"
    );
    line!(text, "    hal_enter(hal_I64_result);");
    if program.is_for_gpu {
        // A cycle through this call may have no other test.
        line!(text, "    hal_charge_and_test(0, 0);");
    }
    line!(text, "    switch (target) {{");
    for (number, id, signature) in targets(program) {
        let argument = |(index, &ty): (usize, &Type)| {
            format!(
                ", {}",
                converted(&format!("bits[{index}]"), |bits| bits.unpacked(ty))
            )
        };
        let arguments: String = signature
            .parameters
            .iter()
            .enumerate()
            .map(argument)
            .collect();
        let (ty, name) = (
            result_type(signature.result),
            name(program, Routine::Function(id)),
        );
        let value = signature
            .result
            .map(|ty| converted("returned.value", |value| value.packed_for_any_type(ty)));
        line!(text, "    case {number}u: {{");
        line!(
            text,
            "    {ty} returned = {name}(HAL_OWN_ARGUMENTS{arguments});"
        );
        line!(text, "    hal_returned(returned);");
        line!(
            text,
            "    hal_return({}); }}",
            value.unwrap_or_else(|| "0".to_owned())
        );
    }
    line!(text, "    }}\n    hal_return(0);\n}}");
}
