/* Runs a step. Every lane runs the same instructions on its own step, so that it does not matter
 * where in the program its neighbours are. Values are chosen, and not paths. */
#ifndef HALIOTIS_INTERPRETER_EXECUTE_H
#define HALIOTIS_INTERPRETER_EXECUTE_H

#include "interpreter/rare.h"

/* With the turns of a round, this bounds how far a launch overruns its slice. */
#define HAL_STEPS_PER_TURN 16

#define hal_register_of(word, bit, width) hal_register_in(m, step->words[word], bit)
#define hal_get(field) hal_register_of(field)
#define hal_is_set(word, bit, width) (hal_masked(step->words[word], 15u << (bit)) != 0)
#define hal_names_register(field) hal_is_set(field)
#define hal_put(word, bit, width, value) hal_put_register_in(m, step->words[word], bit, value)
/* Register 0 is never written. */
#define hal_set(field, value, condition)                                                           \
    if ((condition) & hal_is_set(field))                                                           \
    hal_put(field, value)
#define hal_is(flag) hal_flag_at(*step, flag)
#define hal_scale(word, bit, width, value)                                                         \
    (hal_masked(step->words[word], 1u << (bit)) * ((value) >> (bit)))
#define hal_scaled(flag, value) hal_scale(flag, value)
#define hal_high(value) ((hal_u32)((value) >> 32))
#define hal_joined(high, low) ((hal_u64)(high) << 32 | (hal_u32)(low))
#define hal_narrowed(value, is_narrow) hal_joined((is_narrow) ? 0 : hal_high(value), value)

HAL_INLINE bool hal_is_special(const struct hal_step_bits *step) {
    return hal_is(HAL_MULTIPLIES) & hal_is(HAL_SUBTRACTS);
}

HAL_INLINE void hal_run_compute(struct hal_machine *m, const struct hal_state *s,
                                struct hal_step_bits *step, bool may_be_special) {
    const hal_u64 left = hal_get(HAL_LEFT);
    const hal_i32 number =
        hal_signed_field(*step, HAL_RIGHT_NUMBER) + hal_scaled(HAL_RIGHT_IS_ADDRESS, HAL_STACK_TOP);
    const hal_u64 right =
        hal_is(HAL_RIGHT_IS_NUMBER) ? (hal_u64)(hal_i64)number : hal_get(HAL_RIGHT);
    const bool is_narrow = hal_is(HAL_RESULT_IS_NARROW), is_signed = hal_is(HAL_LEFT_IS_SIGNED);

    const hal_u32 amount =
        (hal_is(HAL_RIGHT_IS_AMOUNT) ? (hal_u32)right & (is_narrow ? 31 : 63) : step->words[3]) &
        63;
    hal_u64 a = hal_joined(!hal_is(HAL_LEFT_IS_NARROW) ? hal_high(left)
                           : is_signed                 ? (hal_i32)left >> 31
                                                       : 0,
                           left);
    a = !hal_is(HAL_SHIFTS_RIGHT) ? a << amount
        : is_signed               ? (hal_u64)((hal_i64)a >> amount)
                                  : a >> amount;

    const bool multiplies = hal_is(HAL_MULTIPLIES), subtracts = hal_is(HAL_SUBTRACTS);
    const bool ands = hal_is(HAL_ANDS), xors = hal_is(HAL_XORS);
    /* One product and one sum do four operations. */
    const hal_u64 factor = multiplies ? right : (hal_u64)(hal_i64)(subtracts ? -1 : 1);
    const hal_u64 sum = a * factor + (multiplies | hal_is(HAL_RIGHT_IS_AMOUNT) ? 0 : right);
    hal_u64 result = xors ? ands ? a | right : a ^ right : ands ? a & right : sum;
    result = hal_narrowed(result, is_narrow);

    const bool is_special = may_be_special & hal_is_special(step);
    const bool deepens =
        (hal_field(*step, HAL_RESULT_FIELD) == HAL_STACK_REGISTER) &
        ((hal_i32)result < m->stack_low + (hal_i32)(HAL_STACK_TOP + HAL_STACK_MARGIN));
    if (is_special | deepens)
        result = is_special ? hal_run_special(m, s, step, left, right)
                            : hal_check_stack(m, s, step, result);
    hal_set(HAL_RESULT_FIELD, result, true);
}

/* A call saves the next step and the frame in one word. Returns the step that follows unless the
 * last part jumps. */
HAL_INLINE hal_u32 hal_run_access(struct hal_machine *m, const struct hal_state *s,
                                  struct hal_step_bits *step) {
    const hal_u32 size = 1u << hal_field(*step, HAL_SIZE_LOG), next = m->step + 1;
    const bool is_internal = hal_is(HAL_IS_INTERNAL), accesses = hal_is(HAL_ACCESSES) | is_internal;
    const bool in_frame = is_internal & !hal_is(HAL_ACCESSES);
    const bool is_store = hal_is(HAL_IS_STORE), is_marked = hal_is(HAL_IS_MARKED),
               links = is_internal & is_marked;
    const hal_u64 base = hal_get(HAL_BASE);
    const hal_i32 offset = hal_signed_field(*step, HAL_OFFSET) * (hal_i32)size;
    const hal_i32 at = (hal_u32)base + offset +
                       (in_frame      ? (hal_u32)m->frame
                        : is_internal ? m->tables
                                      : -HAL_STACK_TOP);

    /* The control stack is below the guest's, and the tables follow the shared image. */
    const hal_i32 lowest = is_internal ? hal_launch_of(s)->control_floor : m->stack_low;
    const hal_i32 end = is_internal ? (hal_i32)m->steps : m->heap_end;
    const hal_u32 shared_end = is_internal ? m->steps : m->read_only_size;
    const bool is_usual = (at >= lowest) & (at < end) &
                          ((hal_high(base) | (at & (size - 1))) == 0) &
                          !(is_store & ((hal_u32)at < shared_end));
    const hal_u64 pointer = hal_locate(m, at, shared_end);
    const hal_u64 stored = links ? hal_joined((hal_u32)m->frame, next) : hal_get(HAL_DATA);
    const bool loads = accesses & !is_store;
    hal_u64 word = 0;
    if (is_usual & loads)
        word = hal_read(8, 0, pointer & -8ul);
    hal_write_sized(pointer, is_usual & is_store ? size : 0, stored);
    hal_u32 above = -8 * (size + at);
    if (accesses & !is_usual) {
        word = hal_access_slowly(m, s, step, base + (hal_i64)offset, size, stored);
        above = -8 * size;
    }
    const hal_u64 raised = word << (above & 63);
    const hal_u32 unused = -8 * size & 63;
    hal_set(HAL_DATA, is_marked ? (hal_u64)((hal_i64)raised >> unused) : raised >> unused, loads);
    m->frame = !links ? m->frame : is_store ? at : (hal_i32)hal_high(word);
    return links & !is_store ? (hal_u32)word : next;
}

HAL_INLINE void hal_run_last(struct hal_machine *m, const struct hal_step_bits *step,
                             hal_u32 next) {
    const hal_u64 compared = hal_get(HAL_COMPARED);
    const hal_u64 other = hal_is(HAL_OTHER_IS_NUMBER)
                              ? (hal_u64)(hal_i64)(hal_i32)(hal_field(*step, HAL_OTHER_NUMBER) - 1)
                              : hal_get(HAL_OTHER);
    /* A narrow comparison has the low words in place of the high ones. */
    const bool is_narrow = hal_is(HAL_COMPARES_NARROW);
    const hal_u32 sign = hal_scaled(HAL_COMPARES_SIGNED, 1u << 31);
    const hal_u64 first =
        hal_joined((is_narrow ? (hal_u32)compared : hal_high(compared)) ^ sign, compared);
    const hal_u64 second = hal_joined((is_narrow ? (hal_u32)other : hal_high(other)) ^ sign, other);
    const bool holds = (((first < second) & hal_is(HAL_IF_LESS)) |
                        ((first == second) & hal_is(HAL_IF_EQUAL))) != hal_is(HAL_IS_NEGATED);
    const hal_u64 sum = hal_get(HAL_SOURCE) + (hal_i64)hal_signed_field(*step, HAL_ADDEND);
    hal_set(HAL_TARGET, hal_narrowed(sum, hal_is(HAL_SUM_IS_NARROW)), holds);
    m->step = (holds & !hal_names_register(HAL_TARGET) ? (hal_u32)sum : next) & m->step_mask;
}

#define hal_next_step(m) hal_step_at((m)->image + ((m)->steps + 16 * (m)->step))

HAL_INLINE void hal_run_step(struct hal_machine *m, const struct hal_state *s,
                             struct hal_step_bits step, bool may_be_special) {
    m->budget -= hal_field(step, HAL_STEP_FUEL);
    hal_run_compute(m, s, &step, may_be_special);
    hal_run_last(m, &step, hal_run_access(m, s, &step));
}

HAL_INLINE void hal_run_turn(struct hal_machine *m, const struct hal_state *s) {
#pragma unroll 1
    for (hal_u32 count = 0; count < HAL_STEPS_PER_TURN; count++) {
        struct hal_step_bits step = hal_next_step(m);
#ifdef hal_runs_every_branch
        /* There the special operations cost their time in every pass of the loop that holds them.
         */
#pragma unroll 1
        for (; hal_runs_every_branch() && count + 1 < HAL_STEPS_PER_TURN &&
               !hal_any(hal_is_special(&step));
             count++, step = hal_next_step(m))
            hal_run_step(m, s, step, false);
#endif
        hal_run_step(m, s, step, true);
    }
}

/* The machine of the lane's job, at a step and a frame. */
HAL_INLINE struct hal_machine hal_machine_at(const struct hal_state *s, hal_u32 step,
                                             hal_i32 frame) {
    struct hal_machine m = {step, frame, s->progress.budget, s->progress.stack_low};
    m.shared_data_size = hal_program.shared_data_size;
    m.read_only_size = hal_program.read_only_size + m.shared_data_size;
    m.heap_end = hal_job()->heap_end + m.shared_data_size;
    m.tables = hal_program.tables, m.steps = hal_program.steps, m.step_mask = hal_program.step_mask;
    m.image = hal_launch_of(s)->image, m.top = s->top, m.registers = hal_registers_of(s);
    return m;
}

#endif
