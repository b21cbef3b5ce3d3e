//! Lists a program of steps, one to a line, with its parts in the order in which they run.

use crate::ir::{BlockId, Program, STACK_TOP};
use crate::passes::interpreter::code::{
    Arithmetic, Compute, Condition, Direction, Extension, Instruction, Operand, Place, Register,
    STACK, Shifted, Slot, Special, ZERO,
};
use crate::passes::interpreter::packing::{Linkage, Target};
use crate::passes::interpreter::{Placed, StepProgram};
use std::collections::HashMap;

pub(crate) fn list(program: &StepProgram, ir: &Program) -> String {
    let starts = program
        .functions
        .iter()
        .map(|(&id, placed)| (placed.steps.start, id));
    let (starts, mut text): (HashMap<_, _>, _) = (starts.collect(), String::new());
    for (number, (function, step)) in program.steps_with_functions().enumerate() {
        if let Some(&id) = starts.get(&number) {
            line!(text, "\nfunction {:?}", ir.functions[id].name);
        }
        let mut parts = Vec::from_iter((step.fuel > 0).then(|| format!("charge {}", step.fuel)));
        parts.extend(
            step.parts
                .iter()
                .flatten()
                .map(|&part| instruction(part, function)),
        );
        parts.extend(step.linkage.map(|linkage| match linkage {
            Linkage::Call(slots) => format!("push {slots} slots"),
            Linkage::Return => "return".to_owned(),
        }));
        parts.extend(step.jump.map(|(when, target)| {
            let target = match target {
                Target::Block(block) => label(block, function),
                Target::Function(id) => format!("{:?}", ir.functions[id].name),
                Target::Register(source) => register(source),
            };
            format!("{}jump {target}", condition(when))
        }));
        line!(text, "{number:7}  {}", parts.join("; "));
    }
    text
}

fn label(block: BlockId, function: Option<&Placed>) -> String {
    function
        .map_or(0, |placed| placed.labels[block])
        .to_string()
}

fn register(register: Register) -> String {
    match register {
        ZERO => "0".to_owned(),
        STACK => "sp".to_owned(),
        _ => format!("r{register}"),
    }
}

fn operand(operand: Operand, function: Option<&Placed>) -> String {
    match operand {
        Operand::Register(source) => register(source),
        Operand::Number(number) => number.to_string(),
        Operand::Address(distance) => {
            format!("{:#x}", STACK_TOP.wrapping_add_signed(distance.into()))
        }
        Operand::Label(block) => label(block, function),
    }
}

fn sum(left: String, right: String) -> String {
    match (&*left, &*right) {
        (_, "0") => left,
        ("0", _) => right,
        _ => format!("{left} + {right}"),
    }
}

fn condition(when: Condition) -> String {
    if when == Condition::ALWAYS {
        return String::new();
    }
    let Condition {
        relation,
        left,
        right,
    } = when;
    let sign = ["never", "<", "==", "<=", ">", "!=", ">=", "always"][usize::from(relation.orders)];
    let (kind, bits) = (
        if relation.is_signed { 's' } else { 'u' },
        if relation.is_narrow { 32 } else { 64 },
    );
    format!(
        "if {kind}{bits} {} {sign} {} then ",
        register(left),
        operand(right, None)
    )
}

fn place(place: Place, size: u8) -> String {
    let (space, base, offset) = match place {
        Place::Guest(base, offset) => ("guest", base, offset),
        Place::Table(base, offset) => ("table", base, offset),
        Place::Frame(Slot::Fixed(slot)) => return format!("slot {slot}"),
        Place::Frame(slot) => return format!("{slot:?}"),
    };
    format!(
        "{space}{}[{}]",
        8 * size,
        sum(register(base), offset.to_string())
    )
}

fn computation(
    Compute {
        arithmetic,
        left,
        right,
        is_narrow,
        ..
    }: Compute,
    function: Option<&Placed>,
) -> String {
    let Shifted {
        register: source,
        extension,
        direction,
        amount,
    } = left;
    let shift = match direction {
        Direction::Left => "<<",
        Direction::Right => ">>",
        Direction::SignedRight => "signed >>",
    };
    let left = match extension {
        Extension::None => register(source),
        _ => format!("{extension:?}({})", register(source)),
    };
    let left = if amount == 0 {
        left
    } else {
        format!("({left} {shift} {amount})")
    };
    let right = operand(right, function);
    let value = match arithmetic {
        Arithmetic::Add => sum(left, right),
        Arithmetic::SubtractFrom => format!("{right} - {left}"),
        Arithmetic::Multiply => format!("{left} * {right}"),
        Arithmetic::Shift => format!("{left} {shift} {right}"),
        Arithmetic::And => format!("{left} & {right}"),
        Arithmetic::Xor => format!("{left} ^ {right}"),
        Arithmetic::Or => format!("{left} | {right}"),
    };
    if is_narrow {
        format!("u32({value})")
    } else {
        value
    }
}

fn instruction(mut instruction: Instruction, function: Option<&Placed>) -> String {
    let result = instruction
        .result_mut()
        .copied()
        .filter(|&result| result != ZERO);
    let to = result.map_or(String::new(), |result| format!("{} = ", register(result)));
    match instruction {
        Instruction::Compute(compute) => to + &computation(compute, function),
        Instruction::Special {
            special, operands, ..
        } => {
            let (name, count) = match special {
                Special::Operation(operation) => {
                    (format!("{operation:?}"), operation.operands().len())
                }
                Special::Primitive(primitive) => {
                    (primitive.name().to_owned(), primitive.parameters().len())
                }
                Special::LinkRecord => ("link_record".to_owned(), 2),
                Special::End => ("end".to_owned(), 2),
            };
            format!("{to}{name}({})", operands.map(register)[..count].join(", "))
        }
        Instruction::Load {
            place: source,
            size,
            is_signed,
            ..
        } => format!(
            "{to}{}{}",
            if is_signed { "signed " } else { "" },
            place(source, size)
        ),
        Instruction::Store {
            value,
            place: target,
            size,
        } => format!("{} = {}", place(target, size), register(value)),
        Instruction::Select {
            condition: when,
            chosen,
            addend,
            ..
        } => format!(
            "{}{to}{}",
            condition(when),
            sum(register(chosen), addend.to_string())
        ),
        Instruction::HaltIf(when) => format!("{}jump 0", condition(when)),
        Instruction::Charge(cost) => format!("charge {cost}"),
    }
}
