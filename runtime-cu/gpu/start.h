/* The state that a job starts in, for every engine: the batch's snapshot, or the program's image.
 */
#ifndef HALIOTIS_GPU_START_H
#define HALIOTIS_GPU_START_H

struct hal_start {
    /* A window's bytes from `data_start` to `data_end` are copied from around this address. */
    hal_u64 top;
    hal_i32 data_start, data_end;
    hal_i32 stack_low;
    hal_u32 heap_end;
};

/* The macros use a variable `resumes`. This is a field of the snapshot, or what stands for it.
 * Choosing between whole structures would make nvcc 13 loop for ever. */
#define hal_resumed(field, otherwise) (resumes ? hal_snapshot()->field : (otherwise))

#define hal_start_of(launch, image, image_size, static_size)                                       \
    {resumes ? (launch)->batch.shared + hal_snapshot()->top_offset : (image),                      \
     hal_resumed(stack_low, 0), hal_resumed(data_end, image_size),                                 \
     hal_resumed(stack_low, -HAL_STACK_STEP), hal_resumed(heap_end, static_size)}

/* Fills in what a new job takes from its start. */
#define hal_begin_job(job, start)                                                                  \
    do {                                                                                           \
        (job).heap_end = (start).heap_end;                                                         \
        (job).out_of_memory = hal_resumed(out_of_memory, 0);                                       \
        (job).last_serial = hal_resumed(last_serial, 0);                                           \
        (job).fuel = hal_resumed(fuel, 0) + HAL_BUDGET;                                            \
    } while (0)

#endif
