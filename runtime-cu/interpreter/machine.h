/* What a lane keeps in its own registers while it interprets, and how it finds memory. */
#ifndef HALIOTIS_INTERPRETER_MACHINE_H
#define HALIOTIS_INTERPRETER_MACHINE_H

#include "gpu/state.h"
#include "interpreter/step.h"
#include "shared/addresses.h"

/* Addresses are signed distances from HAL_STACK_TOP. A job that has stopped is at step 0. */
struct hal_machine {
    hal_u32 step;
    hal_i32 frame, budget;
    /* The valid range. */
    hal_i32 stack_low, heap_end;
    hal_u64 top;
    hal_registers registers;
    /* These are the same for all lanes. */
    hal_u64 image;
    hal_u32 read_only_size, shared_data_size, tables, steps, step_mask;
};

/* A platform whose registers or steps are not in plain memory defines these itself. */
#ifndef hal_put_register
#define hal_put_register(registers, offset, value) hal_register_at(registers, offset) = (value)
#define hal_step_at(address) (*hal_global(struct hal_step_bits, address))
#endif

/* Of a register whose number is in the low 12 bits of a word, from this bit on. */
#define hal_register_offset(word, bit)                                                             \
    (hal_masked(word, 15u << (bit)) * (8 * HAL_WARP_SIZE >> (bit)))
#define hal_register_in(m, word, bit)                                                              \
    hal_register_at((m)->registers, hal_register_offset(word, bit))
#define hal_put_register_in(m, word, bit, value)                                                   \
    hal_put_register((m)->registers, hal_register_offset(word, bit), value)

/* Whether the guest may read, or write, the aligned bytes at `at`. */
HAL_INLINE bool hal_is_valid(const struct hal_machine *m, hal_i32 at, bool is_store) {
    return (at >= m->stack_low) & (at < m->heap_end) &
           !(is_store & ((hal_u32)at < m->read_only_size));
}

/* Where a valid byte of the guest or of the control stack is. All jobs read one copy of what lies
 * between 0 and `shared_end`, and a window leaves out the first part of that. */
HAL_INLINE hal_u64 hal_locate(const struct hal_machine *m, hal_i32 at, hal_u32 shared_end) {
    hal_i32 skipped = at >= (hal_i32)shared_end ? m->shared_data_size : 0;
#if HAL_INTERLEAVING > 1
    if ((hal_u32)at >= shared_end)
        return hal_cell(m->top, (at - skipped) & ~7) | (at & 7);
#endif
    return hal_advance((hal_u32)at < shared_end ? m->image : m->top, at - skipped, 1);
}

/* The size is a power of two, or 0. */
HAL_INLINE void hal_write_sized(hal_u64 pointer, hal_u32 size, hal_u64 value) {
    if (size & 8)
        hal_write(8, 0, pointer, value);
    if (size & 4)
        hal_write(4, 0, pointer, value);
    if (size & 2)
        hal_write(2, 0, pointer, value);
    if (size & 1)
        hal_write(1, 0, pointer, value);
}

#endif
