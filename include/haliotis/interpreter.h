/* How a runner gives a program to the interpreter's kernel, which is otherwise launched as
 * `context.h` says. A change to this file needs a new interface.
 *
 * One buffer holds this header, the image, the constants, the targets of jumps and the steps.
 * `hal_launch.image` points to the image. */
#ifndef HALIOTIS_INTERPRETER_H
#define HALIOTIS_INTERPRETER_H

#include "context.h"

struct hal_interpreted {
    /* The first three leave out the shared data. */
    hal_i32 read_only_size;
    hal_i32 image_size;
    hal_i32 static_size;
    hal_u32 shared_data_size;
    hal_u32 maps_files;
    hal_u32 entry_point;
    /* Where the constants end and where the steps start, counted from the image. */
    hal_u32 tables;
    hal_u32 steps;     /* A multiple of 16. */
    hal_u32 step_mask; /* There are this many steps and one more, which is a power of two. */
    hal_u32 padding[7];
};

#endif
