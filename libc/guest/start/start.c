/* The entry point: copies the arguments and environment out of the job's input, and runs main. */
#include "runtime.h"
#include <stdlib.h>

weak int errno;
char **__environ;
char *__progname_full;
weak_alias(__environ, environ);
weak_alias(__environ, _environ);
weak_alias(__progname_full, program_invocation_name);

/* prep adds this to the program. It calls main, whatever form that has. */
int __hal_main(int, char **, char **);

void __wasm_call_ctors(void);

/* Sets the program's short name, in the programs that use it. */
extern weak void __hal_set_short_name(void);

/* Strings that fit this much room get it whole, so that the stack's addresses do not depend on
 * their lengths. */
#define USUAL_ROOM 256

static char **pointers, *strings;
static hal_u32 copied_pointers, copied_bytes;

/* Fills in so many of the pointers, which are those of the arguments and then of the environment.
 * `lower` calls this before main uses `argv`. */
never_inline void __hal_need_arguments(hal_u32 count) {
    hal_u32 argument_count = JOB_FIELD(argument_count), index = copied_pointers, at = copied_bytes;
    count = smaller(count, argument_count + 1 + JOB_FIELD(environment_count));
    for (; index < count; index++) {
        if (index == argument_count)
            continue;
        pointers[index] = strings + at;
        for (char byte = 1; byte; at++) {
            unsigned shift = at % 8 * 8;
            hal_u64 word = sizeof(struct hal_job_header) / 8 + at / 8;
            strings[at] = byte = __hal_input_bits(word, 255ull << shift) >> shift;
        }
    }
    copied_pointers = index, copied_bytes = at;
}

void _start(void) {
    size_t argument_count = JOB_FIELD(argument_count),
           environment_count = JOB_FIELD(environment_count);
    size_t pointer_count = argument_count + environment_count + 2;
    size_t room = JOB_BITS(strings_size, -USUAL_ROOM) ? JOB_FIELD(strings_size) : USUAL_ROOM;

    /* They live on the stack, as they do natively, so they count against no heap limit. */
    pointers = __builtin_alloca(8 * pointer_count + room);
    strings = (char *)(pointers + pointer_count);
    pointers[argument_count] = pointers[pointer_count - 1] = NULL;
    __hal_need_arguments(environment_count ? -1 : 1);
    __environ = pointers + argument_count + 1;
    __progname_full = pointers[0];
    if (__hal_set_short_name)
        __hal_set_short_name();
    __wasm_call_ctors();
    int status = __hal_main(argument_count, pointers, __environ);
#ifdef HAL_SANITIZES
    extern bool __hal_main_has_returned;
    __hal_main_has_returned = true;
#endif
    exit(status);
}
