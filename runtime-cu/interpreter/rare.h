/* All that a step seldom does: special operations, growing the stack, and unusual accesses.
 *
 * A warp waits while some of its lanes are here. The functions that take the step may replace the
 * rest of it by a jump, and do so to stop the job. */
#ifndef HALIOTIS_INTERPRETER_RARE_H
#define HALIOTIS_INTERPRETER_RARE_H

#include "interpreter/primitives.h"
#include "program.h"

/* Sound code has stored to a setjmp record before it comes here, so only damaged code is clamped.
 */
HAL_INLINE hal_u64 hal_control_cell(const struct hal_machine *m, const struct hal_state *s,
                                    hal_i32 at) {
    return hal_cell(
        m->top, min(max(at & -8, hal_launch_of(s)->control_floor), hal_launch_of(s)->control_top));
}

/* Checks a value for the stack pointer, and makes the memory above it valid. */
HAL_INLINE hal_u64 hal_check_stack(struct hal_machine *m, const struct hal_state *s,
                                   struct hal_step_bits *step, hal_u64 pointer) {
    hal_u64 depth = HAL_STACK_TOP - pointer;
    hal_i32 low = (-(hal_u32)depth - HAL_STACK_MARGIN) & -HAL_STACK_STEP;
    hal_require(depth <= hal_batch()->stack_limit && depth % 16 == 0, 0, 0);
    if (low < m->stack_low) {
        if (low <= hal_launch_of(s)->stack_floor)
            hal_leave(HAL_HANDBACK_NEEDS_STACK, HAL_STACK_STEP - low);
        m->stack_low = low;
    }
    return pointer;
}

#define hal_as_hal_u32(bits) ((hal_u32)(bits))
#define hal_as_hal_u64(bits) (bits)
#define hal_as_float(bits) F32ReinterpretI32((hal_u32)(bits))
#define hal_as_double(bits) F64ReinterpretI64(bits)
#define hal_from_hal_u32(value) ((hal_u32)(value))
#define hal_from_hal_u64(value) (value)
#define hal_from_float I32ReinterpretF32
#define hal_from_double I64ReinterpretF64

#define HAL_APPLY_UNARY(name, as) name(as(a))
#define HAL_APPLY_BINARY(name, as) name(as(a), as(b))
#define HAL_APPLY_TERNARY(name, as)                                                                \
    name(as(a), as(b), as(hal_register_in(m, hal_field(*step, HAL_THIRD), 0)))
/* A job whose division faults is stopped by another instruction, which may come a little later. */
#define HAL_APPLY_DIVISION(name, as)                                                               \
    name(as(a), hal_would_fault(as(a), as(b), as(~0ul), #name) ? 1 : as(b))
#define hal_would_fault(a, b, ones, name)                                                          \
    (b == 0 || (name[6] == 'S' && b == ones && a == (ones ^ ones >> 1)))

HAL_INLINE hal_u64 hal_run_special(struct hal_machine *m, const struct hal_state *s,
                                   struct hal_step_bits *step, hal_u64 a, hal_u64 b) {
    hal_u64 result = 0;
    switch (hal_field(*step, HAL_SPECIAL_NUMBER)) {
#define HAL_CASE(number, name, shape, operand_type, result_type)                                   \
    case number:                                                                                   \
        return hal_from_##result_type(HAL_APPLY_##shape(name, hal_as_##operand_type));
        HAL_OPERATIONS(HAL_CASE)
    case HAL_INPUT_SIZE:
        return hal_job()->input_size;
    case HAL_INPUT_WORD:
        hal_input_word(result, a, 0);
        break;
    case HAL_INPUT_BITS:
        hal_input_bits(result, a, b, 0);
        break;
    case HAL_RESUME_POINT:
        hal_resume_point(result, a, 0);
        break;
    case HAL_SNAPSHOT_WORD:
        hal_snapshot_word(result, a, 0);
        break;
    case HAL_SHARED_WORD:
        hal_shared_word(result, a, 0);
        break;
    case HAL_FILES_ADDRESS:
        return HAL_SHARED_ADDRESS;
    case HAL_OUTPUT:
        if (hal_record_of(s)->log_count == hal_launch_of(s)->log_capacity)
            hal_leave(HAL_HANDBACK_NEEDS_LOG, 0);
        hal_words(hal_log_at(s, hal_opaque(s->place)))[hal_record_of(s)->log_count++] = a;
        hal_require((hal_record_of(s)->output_room -= hal_entry_cost(a)) >= 0, 0, 0);
        break;
    case HAL_GROW:
        hal_grow(result, a, 0);
        break;
    case HAL_FUEL:
        hal_fuel(result, 0);
        break;
    case HAL_SET_STACK:
        return hal_check_stack(m, s, step, a);
    case HAL_UNWIND:
        hal_unwind(a, (hal_u32)b, 0);
        break;
    case HAL_ARM_RECORD:
        hal_arm_record(result, a, 0);
        break;
    case HAL_SELECT_RECORD:
        hal_select_record(a, 0);
        break;
    case HAL_UNLINK_RECORD:
        hal_unlink_record(a, 0);
        break;
    case HAL_LINK_RECORD:
        hal_link_record(a, (hal_u32)b);
        break;
    default:
        /* A guest can name any outcome, also one that would mean something else to the runner. */
        hal_leave((hal_u32)a == HAL_OUTCOME_EXIT ? (hal_u32)HAL_OUTCOME_EXIT : HAL_HANDBACK_REPLAY,
                  b);
    }
    return result;
}

/* Where the guest's byte is, or 0 if it has no such byte. */
HAL_INLINE hal_u64 hal_find_byte(const struct hal_machine *m, const struct hal_state *s,
                                 hal_u64 address, bool is_store) {
    hal_i32 at = (hal_u32)address - HAL_STACK_TOP;
    if (address >> 32 == 0 && hal_is_valid(m, at, is_store))
        return hal_locate(m, at, m->read_only_size);
    hal_u64 in_files = address - HAL_SHARED_ADDRESS;
    return hal_program.maps_files && !is_store && in_files < hal_batch()->shared_size
               ? hal_batch()->shared + in_files
               : 0;
}

/* An access that is misaligned, in a mapped file or at fault. A load returns its bytes in the
 * lowest bits. */
HAL_INLINE hal_u64 hal_access_slowly(const struct hal_machine *m, const struct hal_state *s,
                                     struct hal_step_bits *step, hal_u64 address, hal_u32 size,
                                     hal_u64 value) {
    bool is_store = hal_has(*step, HAL_IS_STORE);
    if (hal_has(*step, HAL_IS_INTERNAL))
        hal_leave(HAL_HANDBACK_NEEDS_CONTROL, 0);
    hal_u64 first = hal_find_byte(m, s, address, is_store),
            last = hal_find_byte(m, s, address + size - 1, is_store);
    hal_require(first != 0 && last != 0, 0, 0);
    hal_u32 skipped = first % 8;
    if (!is_store)
        return hal_read(8, 0, first & -8ul) >> 8 * skipped | hal_read(8, 0, last & -8ul)
                                                                 << 1 << (63 - 8 * skipped);
#pragma unroll 1
    for (hal_u32 index = 0; index < size; index++, value >>= 8)
        hal_write(1, 0, skipped + index < 8 ? first + index : last - (size - 1 - index), value);
    return 0;
}

#endif
