/* The machine that the interpreter implements, and the encoding of its steps.
 *
 * It has 16 registers of 64 bits. Register 0 is always zero, and register 1 is the guest's stack
 * pointer. A step uses its fuel, and then runs three parts in order. Each sees what the one before
 * has written.
 *
 *     compute   result = shift(extend(left)) OPERATOR right, or one special operation
 *     access    data = memory[base + offset * size], or the reverse
 *     last      if (compared RELATION other) target = source + addend
 *
 * A last part whose target is register 0 jumps. A step of zeros does nothing. Any bits at all are
 * safe to run, since every address and every jump is checked when it is used.
 *
 * The layout serves NVIDIA's instructions: a register's number in the low 12 bits of a word becomes
 * an address with one mask, and the flags of one byte become predicates together. */
#ifndef HALIOTIS_INTERPRETER_STEP_H
#define HALIOTIS_INTERPRETER_STEP_H

#define HAL_MACHINE_REGISTERS 16
#define HAL_STACK_REGISTER 1
#define HAL_RESULT_REGISTER 2 /* Of a call. */

struct __attribute__((aligned(16))) hal_step_bits {
    hal_u32 words[4];
};

/* Each field is a word, its first bit and its width. The numbers that end the first three words are
 * signed. */
#define HAL_RESULT_FIELD 0, 0, 4
#define HAL_LEFT 0, 4, 4
#define HAL_RIGHT 0, 8, 4
#define HAL_RIGHT_NUMBER 0, 8, 24
#define HAL_THIRD 0, 12, 4 /* These two are of a special operation. */
#define HAL_SPECIAL_NUMBER 0, 16, 8
#define HAL_AMOUNT 3, 0, 6
#define HAL_RIGHT_IS_NUMBER 3, 6, 1
#define HAL_RIGHT_IS_ADDRESS 3, 7, 1 /* The number counts from HAL_STACK_TOP. */
#define HAL_LEFT_IS_NARROW 3, 8, 1
#define HAL_LEFT_IS_SIGNED 3, 9, 1 /* Both when it is extended and when it is shifted. */
#define HAL_SHIFTS_RIGHT 3, 10, 1
#define HAL_RIGHT_IS_AMOUNT 3, 11, 1
/* With none of these four, it adds. The first two together make it special, and the last two an or.
 */
#define HAL_MULTIPLIES 3, 12, 1
#define HAL_SUBTRACTS 3, 13, 1
#define HAL_ANDS 3, 14, 1
#define HAL_XORS 3, 15, 1
#define HAL_RESULT_IS_NARROW 2, 18, 1

#define HAL_DATA 2, 0, 4
#define HAL_BASE 2, 4, 4
#define HAL_SIZE_LOG 2, 16, 2
#define HAL_OFFSET 2, 20, 12
#define HAL_ACCESSES 3, 16, 1 /* The guest's memory, unless the next flag is set too. */
#define HAL_IS_INTERNAL                                                                            \
    3, 17, 1 /* Alone, it accesses the frame, and with the last flag the tables. */
#define HAL_IS_STORE 3, 18, 1
/* It makes a load signed. In the frame, it makes a store a call and a load a return. */
#define HAL_IS_MARKED 3, 19, 1

#define HAL_COMPARED 1, 0, 4
#define HAL_TARGET 1, 4, 4
#define HAL_SOURCE 1, 8, 4
#define HAL_ADDEND 1, 12, 20
#define HAL_OTHER 2, 8, 4
#define HAL_OTHER_NUMBER 2, 8, 8 /* One more than the number. */
#define HAL_SUM_IS_NARROW 2, 19, 1
#define HAL_IF_LESS 3, 20, 1
#define HAL_IF_EQUAL 3, 21, 1
#define HAL_IS_NEGATED 3, 22, 1
#define HAL_COMPARES_NARROW 3, 23, 1
#define HAL_OTHER_IS_NUMBER 3, 24, 1
#define HAL_COMPARES_SIGNED 3, 25, 1

#define HAL_STEP_FUEL 3, 26, 6

#define hal_bits_at(step, word, bit, width) ((step).words[word] >> (bit) & ((1u << (width)) - 1))
#define hal_number_at(step, word, bit, width) ((hal_i32)(step).words[word] >> (bit))
#define hal_flag_at(step, word, bit, width) (hal_masked((step).words[word], 1u << (bit)) != 0)
#define hal_field(step, field) hal_bits_at(step, field)
#define hal_signed_field(step, field) hal_number_at(step, field)
#define hal_has(step, field) hal_flag_at(step, field)

/* The operations of `program.h` continue these numbers. */
enum hal_special {
    HAL_INPUT_SIZE,
    HAL_INPUT_WORD,
    HAL_INPUT_BITS,
    HAL_RESUME_POINT,
    HAL_SNAPSHOT_WORD,
    HAL_SHARED_WORD,
    HAL_FILES_ADDRESS,
    HAL_OUTPUT,
    HAL_GROW,
    HAL_FUEL,
    HAL_SET_STACK,
    HAL_UNWIND,
    HAL_ARM_RECORD,
    HAL_SELECT_RECORD,
    HAL_UNLINK_RECORD,
    HAL_LINK_RECORD,
    HAL_END,
};

/* A step that only jumps. */
HAL_INLINE struct hal_step_bits hal_jump_to(hal_u32 target) {
    struct hal_step_bits step = {{0, target << 12, 0, 1u << 22}};
    return step;
}

#endif
