/* A longjmp in a program of plain calls, while it returns to its setjmp. */
#ifndef HALIOTIS_JUMP_H
#define HALIOTIS_JUMP_H

struct hal_jump {
    hal_budget budget;
    hal_i32 frame;
    hal_u32 landing;
    hal_u32 value;
};

#endif
