/* Passes arguments and results for a job that calls one C function, whose `main` is in
 * `templates/function-driver.c`. The host describes the call in the first of the shared files.
 *
 * A job keeps all that is not shared in one block: a pointer for each argument, the scalars that
 * are the same for all jobs, its row from standard input, and room for results. The row starts with
 * the job's seed. */
#include "runtime.h"
#include <stdlib.h>

struct call {
    hal_u64 argument_count;
    /* The first bytes of the block, up to its row, follow this header in the file. */
    hal_u64 row_start;
    hal_u64 row_size;
    /* The block from here to its end is written to standard output. */
    hal_u64 results_start;
    hal_u64 block_size;
    /* The exit status that tells a return from a call of `exit`. */
    hal_u64 status;
};

/* In the file, a pointer is four times an offset, plus one of these. */
enum base { NO_BASE, BLOCK, SHARED_FILE };

/* These exist only if the program uses the generators. */
extern weak void srandom(unsigned seed);
extern weak void srand48(long seed);

static struct call call;
static char *block;

/* `shared_region` is where that can be read as memory, or 0 if no argument is an array. */
void **__hal_place_arguments(hal_u64 shared_region) {
    hal_u64 file = __hal_shared_word(1 + offsetof(struct hal_file, data_offset) / 8);
    __hal_copy_from_region(&call, SHARED_REGION, file, sizeof call);
    if (!(block = (char *)__hal_grow(call.block_size)))
        abort();
    __hal_copy_from_region(block, SHARED_REGION, file + sizeof call, call.row_start);
    hal_u64 *pointers = (hal_u64 *)block;
    for (hal_u64 index = 0; index < call.argument_count; index++) {
        enum base base = pointers[index] % 4;
        pointers[index] /= 4;
        pointers[index] += base == BLOCK         ? (hal_u64)block
                           : base == SHARED_FILE ? shared_region + file
                                                 : 0;
    }
    return (void **)pointers;
}

never_inline void __hal_read_row(void) {
    hal_u64 *row = (hal_u64 *)(block + call.row_start), first = JOB_FIELD(stdin_offset) / 8;
    for (hal_u64 index = 0, count = call.row_size / 8; index < count; index++)
        row[index] = __hal_input_word(first + index);
    if (srandom)
        srandom(row[0]);
    if (srand48)
        srand48(row[0]);
}

/* Nothing is flushed, so the results are the last bytes of the output. */
_Noreturn void __hal_write_results(void) {
    __hal_emit(HAL_STREAM_STDOUT, block + call.results_start, call.block_size - call.results_start);
    __hal_end(HAL_OUTCOME_EXIT, call.status);
}
