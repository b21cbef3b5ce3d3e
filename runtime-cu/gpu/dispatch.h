/* Joins a program's units to the kernels, which are the same for every program. */
#include "gpu/unit.h"

/* With HAL_INTERPRETS_COLD_CODE, `cuda/cold_unit.cu` stands in for the first units. */
#ifdef HAL_INTERPRETS_COLD_CODE
HAL_TABLE hal_u32 hal_cold_functions[] = {HAL_COLD_FUNCTIONS};
#define HAL_OWN_COLD_ROOM HAL_COLD_ROOM
#define HAL_COMPILED_UNITS HAL_UNITS
#else
#define HAL_OWN_COLD_ROOM 0
#define HAL_COMPILED_UNITS(X) HAL_COLD_UNITS(X) HAL_UNITS(X)
#endif

HAL_CONSTANT struct hal_program hal_program = {HAL_READ_ONLY_SIZE,   HAL_IMAGE_SIZE,
                                               HAL_STATIC_SIZE,      HAL_ENTRY_POINT,
                                               HAL_SHARED_DATA_SIZE, HAL_OWN_COLD_ROOM};
HAL_TABLE hal_u32 hal_function_points[] = {HAL_FUNCTION_POINTS};

#define HAL_DECLARE_UNIT(index, end) HAL_UNIT(index);
HAL_COMPILED_UNITS(HAL_DECLARE_UNIT)

HAL_CALLED hal_u32 hal_run_round(struct hal_state *state) {
    hal_assume_private(state);
    struct hal_turn turn = {hal_next_point(state, HAL_ROUND_TURNS), HAL_ROUND_TURNS};
    while (turn.point != 0 && turn.remaining != 0) {
#ifdef HAL_INTERPRETS_COLD_CODE
        if (turn.point < sizeof hal_cold_functions / sizeof *hal_cold_functions) {
            if (state->progress.point == turn.point)
                hal_interpret_cold(state, hal_cold_functions[turn.point]);
            turn.point = hal_next_point(state, --turn.remaining);
            continue;
        }
#endif
#define HAL_TRY_UNIT(index, end)                                                                   \
    if (turn.point < (end))                                                                        \
        turn = hal_unit_##index(state, turn);                                                      \
    else
        HAL_COMPILED_UNITS(HAL_TRY_UNIT)
        turn.point = 0;
    }
    hal_warp_barrier();
    return HAL_ROUND_TURNS - turn.remaining;
}
