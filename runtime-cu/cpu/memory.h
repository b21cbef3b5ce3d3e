/* A guest's loads and stores on the CPU. They check nothing: `lower` puts guards before them. */
#ifndef HALIOTIS_CPU_MEMORY_H
#define HALIOTIS_CPU_MEMORY_H

#include "cpu/state.h"
#include "shared/addresses.h"

typedef unsigned char hal_bytes_1;
typedef unsigned short __attribute__((aligned(1))) hal_bytes_2;
typedef hal_u32 __attribute__((aligned(1))) hal_bytes_4;
typedef hal_u64 __attribute__((aligned(1))) hal_bytes_8;

#define hal_memory(address, size) (*(hal_bytes_##size *)((char *)state + (address)))
#define hal_check_range(base, address, span, alignment, site) base = (address)
#define hal_check_offset(base, pointer, offset, ...) base = (pointer) + (offset)
#define hal_load(result, address, offset, size, ...) result = hal_memory((address) + (offset), size)
#define hal_store(value, address, offset, size, ...)                                               \
    hal_memory((address) + (offset), size) = (value)
#define hal_load_proven hal_load
#define hal_store_proven hal_store
#define hal_load_static(result, offset, size) hal_load(result, HAL_STACK_TOP, offset, size)
#define hal_store_static(value, offset, size) hal_store(value, HAL_STACK_TOP, offset, size)

/* The tests are assembly. Written in C, their parts are moved out of loops, where they take the
 * registers that the guest's own values need. */
#define hal_exceeds(address, constraint, limit)                                                    \
    ({                                                                                             \
        hal_u64 distance;                                                                          \
        _Bool exceeds;                                                                             \
        __asm__("lea %2, %0; cmp %3, %0"                                                           \
                : "=&r"(distance), "=@ccae"(exceeds)                                               \
                : "m"(((char *)s.minus_low)[address]), constraint(limit));                         \
        exceeds;                                                                                   \
    })

#define hal_is_invalid(address, size)                                                              \
    __builtin_choose_expr(                                                                         \
        (size) <= HAL_TABULATED_SIZES,                                                             \
        hal_exceeds(address, "m", state->starts[((size) - 1) % HAL_TABULATED_SIZES]),              \
        hal_exceeds(address, "r", hal_starts(state, size)))

#define hal_is_mapped(address, size)                                                               \
    (HAL_MAPS_FILES && (address) >> 32 == 1 &&                                                     \
     (address) - HAL_SHARED_ADDRESS + (size) <= state->context->batch.shared_size)

#define hal_is_unreadable(address, size)                                                           \
    (hal_unlikely(hal_is_invalid(address, size)) && !hal_is_mapped(address, size))

/* This is only asked of bytes that are readable. */
#define hal_is_unwritable(address, size)                                                           \
    ({                                                                                             \
        hal_u32 distance;                                                                          \
        _Bool overlaps;                                                                            \
        __asm__("lea %2, %0; cmp %3, %0"                                                           \
                : "=r"(distance), "=@ccb"(overlaps)                                                \
                : "m"(*(char *)((address) + ((size) - 1) - HAL_STACK_TOP)),                        \
                  "i"(HAL_READ_ONLY_SIZE + (size) - 1));                                           \
        (HAL_READ_ONLY_SIZE && hal_unlikely(overlaps)) || (HAL_MAPS_FILES && (address) >> 32);     \
    })

#define hal_guard_access(fails, site) hal_require(!(fails), HAL_OUTCOME_SEGFAULT, site)

#define hal_guard_group(fails, base, ...)                                                          \
    if (hal_unlikely(fails)) {                                                                     \
        static const struct hal_access members[] = {__VA_ARGS__, {0}};                             \
        hal_stop_at_fault(state, s.budget, s.frame, members, base);                                \
    }

#endif
