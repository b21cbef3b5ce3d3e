/* Makes the input of a job that the host has sent as one of a series, for every engine. */
#ifndef HALIOTIS_GPU_SERIES_H
#define HALIOTIS_GPU_SERIES_H

/* Takes the address of the `struct hal_series`, and returns how far the input lies after it. */
HAL_INLINE hal_u64 hal_make_input(hal_u64 address, hal_u32 input_size, hal_u32 index) {
    const struct hal_series series = *hal_global(struct hal_series, address);
    const HAL_GLOBAL hal_u64 *model = hal_global(hal_u64, address + sizeof series);
    const hal_u32 word_count = (input_size + 7) / 8;
    const hal_u64 distance = series.room + 8 * index * word_count;
    HAL_GLOBAL hal_u64 *words = hal_global(hal_u64, address + distance);
    words[0] = series.first_number + index;
#pragma unroll 1
    for (hal_u32 word = 1; word < word_count; word++)
        words[word] = model[word];
#pragma unroll 1
    for (hal_u32 place = 0; place < series.place_count; place++) {
        HAL_GLOBAL unsigned char *text =
            (HAL_GLOBAL unsigned char *)words + model[word_count + place];
        hal_u64 rest = series.first_number + index;
#pragma unroll 1
        for (hal_u32 digit = series.digits; digit > 0; digit--, rest /= 10)
            text[digit - 1] = '0' + rest % 10;
    }
    return distance;
}

/* The job's `input`, given the address that the queue's `input` stands for. */
#define hal_input_of_queued(queued, address)                                                       \
    ((queued).input +                                                                              \
     ((queued).flags & HAL_JOB_IS_OF_SERIES                                                        \
          ? hal_make_input(address, (queued).input_size, (queued).flags >> HAL_JOB_INDEX_SHIFT)    \
          : 0))

#endif
