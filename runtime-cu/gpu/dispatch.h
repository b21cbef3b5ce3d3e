/* Joins a program's units to the kernels, which are the same for every program. */
#include "gpu/unit.h"

HAL_CONSTANT struct hal_program hal_program = {HAL_READ_ONLY_SIZE, HAL_IMAGE_SIZE, HAL_STATIC_SIZE,
                                               HAL_ENTRY_POINT, HAL_SHARED_DATA_SIZE};
HAL_TABLE hal_u32 hal_function_points[] = {HAL_FUNCTION_POINTS};

#define HAL_DECLARE_UNIT(index, end) HAL_UNIT(index);
HAL_UNITS(HAL_DECLARE_UNIT)

HAL_CALLED hal_u32 hal_run_round(struct hal_state *state) {
    hal_assume_private(state);
    struct hal_turn turn = {hal_next_point(state), HAL_ROUND_TURNS};
    while (turn.point != 0 && turn.remaining != 0) {
#define HAL_TRY_UNIT(index, end)                                                                   \
    if (turn.point < (end))                                                                        \
        turn = hal_unit_##index(state, turn);                                                      \
    else
        HAL_UNITS(HAL_TRY_UNIT)
        turn.point = 0;
    }
    hal_warp_barrier();
    return HAL_ROUND_TURNS - turn.remaining;
}
