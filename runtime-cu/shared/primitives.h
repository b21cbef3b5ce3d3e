/* The primitives that are the same for every device and engine.
 *
 * The including file supplies the rest. `hal_now` names the job's `budget` of fuel and its `frame`
 * on the control stack. A macro that can end the job takes the site of the
 * guest's instruction as its last argument. */
#ifndef HALIOTIS_SHARED_PRIMITIVES_H
#define HALIOTIS_SHARED_PRIMITIVES_H

#include "shared/operations.h"

#define hal_charge(cost) hal_now.budget -= (cost)

#define hal_fuel(result, site) result = hal_job()->fuel - (hal_u64)(hal_i64)hal_now.budget
#define hal_get_stack(result, site) result = (hal_u32)hal_stack_pointer() + HAL_STACK_TOP
#define hal_restore_stack(value, site)                                                             \
    hal_stack_pointer() = (hal_i32)((hal_u32)(value) - HAL_STACK_TOP)
#define hal_guard_division(faults, site) hal_require(!(faults), HAL_OUTCOME_DIVIDE_BY_ZERO, site)

HAL_INLINE hal_u64 hal_region_word(hal_u64 region, hal_u64 size, hal_u64 index) {
    return index < (size + 7) / 8 ? hal_words(region)[index] : 0;
}

#ifndef hal_beyond_input
#define hal_beyond_input(index, mask, site) 0
#endif
#define hal_input_bits(result, index, mask, site)                                                  \
    result = (index) < (hal_job()->input_size + 7) / 8                                             \
                 ? hal_words(hal_job_input())[index] & (mask)                                      \
                 : hal_beyond_input(index, mask, site)
#define hal_input_word(result, index, site) hal_input_bits(result, index, ~(hal_u64)0, site)
#define hal_shared_word(result, index, site)                                                       \
    result = hal_region_word(hal_batch()->shared, hal_batch()->shared_size, index)

/* On a GPU the snapshot's record follows the shared region. */
#ifndef hal_record_word
#define hal_record_word(index)                                                                     \
    hal_region_word(hal_batch()->shared + hal_snapshot()->record_offset,                           \
                    hal_snapshot()->record_size, index)
#endif
#define hal_snapshot_word(result, index, site) result = hal_record_word(index)
#define hal_resume_point(result, index, site)                                                      \
    result = hal_resumes() ? (hal_u32)hal_record_word(index) : 0

#define hal_shared_address(result, site) result = HAL_SHARED_ADDRESS

/* What an entry counts towards the output limit. An empty one costs a byte, so that the limit
 * bounds the log too. */
HAL_INLINE hal_u32 hal_entry_cost(hal_u64 entry) {
    hal_u32 count = entry >> HAL_ENTRY_COUNT_SHIFT & HAL_ENTRY_BYTES;
    return count ? count : 1;
}

/* Memory above the break is already zero: whoever starts a job cleans up after the last one. */
#define hal_grow(result, size, site)                                                               \
    do {                                                                                           \
        HAL_GLOBAL struct hal_job *job = hal_job();                                                \
        hal_u64 wanted = (size);                                                                   \
        hal_u32 end = job->heap_end;                                                               \
        if (wanted > ((hal_batch()->heap_limit - (end - HAL_STATIC_SIZE)) & ~15u)) {               \
            job->out_of_memory = 1;                                                                \
            result = 0;                                                                            \
        } else {                                                                                   \
            hal_u32 new_end = end + (((hal_u32)wanted + 15) & ~15u);                               \
            hal_move_break(end, new_end);                                                          \
            job->heap_end = new_end;                                                               \
            result = (hal_u64)end + HAL_STACK_TOP + HAL_SHARED_DATA_SIZE;                          \
        }                                                                                          \
    } while (0)

/* A setjmp record is three control slots: a serial, which is 0 until its setjmp has run; the next
 * older record; and the point to land at, with the record's distance from its frame. */
#define hal_select_record(slot, site) hal_job()->newest_record = hal_now.frame - 8 * (hal_i32)(slot)
#define hal_unlink_record(slot, site)                                                              \
    hal_job()->newest_record = (hal_i32)hal_slot((hal_i32)(slot) + 1)

#define hal_link_record(slot, landing)                                                             \
    do {                                                                                           \
        hal_save(slot, 0);                                                                         \
        hal_save(slot + 1, (hal_u32)hal_job()->newest_record);                                     \
        hal_save(slot + 2, (hal_u64)(8 * (slot)) << 32 | (landing));                               \
        hal_select_record(slot, 0);                                                                \
    } while (0)

#define hal_arm_record(result, slot, site)                                                         \
    do {                                                                                           \
        result = hal_slot((hal_i32)(slot));                                                        \
        if (result == 0)                                                                           \
            hal_save(slot, result = ++hal_job()->last_serial);                                     \
    } while (0)

#define hal_unwind(serial, value, site)                                                            \
    do {                                                                                           \
        hal_i32 record = hal_job()->newest_record;                                                 \
        hal_require(record != 0, HAL_OUTCOME_TRAP, site);                                          \
        hal_charge(4);                                                                             \
        if (hal_control(record) != 0 && hal_control(record) == (serial)) {                         \
            hal_u64 landing = hal_control(record - 16);                                            \
            hal_jump(record + (hal_i32)(landing >> 32), (hal_u32)landing, value);                  \
        }                                                                                          \
        hal_job()->newest_record = (hal_i32)hal_control(record - 8);                               \
    } while (0)

#endif
