//! Changes a block's instructions so that register allocation needs fewer copies.

use super::code::{FIRST_VALUE, Instruction, Register, STACK, ZERO};

/// Reads the stack pointer's own register in place of a copy, for as long as the two are equal.
pub(super) fn read_stack_directly(instructions: &mut [Instruction], first_temporary: Register) {
    let mut copies = Vec::new();
    for instruction in instructions {
        instruction
            .operands_mut()
            .filter(|value| copies.contains(*value))
            .for_each(|value| *value = STACK);
        match instruction.result_mut().copied() {
            Some(STACK) => copies.clear(),
            Some(result) if result >= first_temporary && instruction.copied() == Some(STACK) => {
                copies.push(result)
            }
            _ => {}
        }
    }
}

/// Moves each sum of a variable and a number down to its first use. Addresses may still count from
/// the variable, and only after them can the sum take over its register.
pub(super) fn delay_increments(instructions: &mut Vec<Instruction>, first_temporary: Register) {
    let mut waiting: Vec<Instruction> = Vec::new();
    for instruction in std::mem::take(instructions) {
        let (operands, result) = (instruction.operands(), instruction.result());
        let is_due = |sum: &mut Instruction| {
            operands.contains(&sum.result().unwrap_or(ZERO))
                || result == sum.operands().first().copied()
        };
        instructions.extend(waiting.extract_if(.., is_due));
        match instruction {
            Instruction::Compute(sum)
                if sum.addend().is_some_and(|addend| addend != 0)
                    && sum.result >= first_temporary
                    && (FIRST_VALUE..first_temporary).contains(&sum.left.register) =>
            {
                waiting.push(instruction)
            }
            _ => instructions.push(instruction),
        }
    }
    instructions.extend(waiting);
}
