/* The rest of `opencl/platform.cl` for NVIDIA's OpenCL, which has no sub-groups but takes PTX. */
#ifdef HAL_PTX

/* An instruction holds the near part of a distance. */
#define HAL_NEAR(offset) (HAL_DISTANCE(offset) % (1 << 22))
#define HAL_PLACE(offset, cell)                                                                    \
    "l"((cell) + (HAL_DISTANCE(offset) - HAL_NEAR(offset))), "n"((hal_i32)HAL_NEAR(offset))

#define hal_read(size, offset, cell)                                                               \
    ({                                                                                             \
        hal_u64 loaded;                                                                            \
        __asm__ volatile("ld.global.u%3 %0, [%1+%2];"                                              \
                         : "=l"(loaded)                                                            \
                         : HAL_PLACE(offset, cell), "n"(8 * size));                                \
        loaded;                                                                                    \
    })
#define hal_write(size, offset, cell, value)                                                       \
    __asm__ volatile("st.global.u%3 [%1+%2], %0;" ::"l"((hal_u64)(value)),                         \
                     HAL_PLACE(offset, cell), "n"(8 * size))

HAL_INLINE hal_u32 hal_opaque(hal_u32 value) {
    __asm__ volatile("" : "+r"(value));
    return value;
}

HAL_INLINE hal_u32 hal_clock(hal_u32 work) {
    __asm__ volatile("mov.u32 %0, %%globaltimer_lo;" : "=r"(work));
    return work;
}

#define HAL_RECONVERGES 1
#define hal_lane_count() HAL_WARP_SIZE
#define hal_lane() ((hal_u32)get_local_id(0) % HAL_WARP_SIZE)
#define hal_any(condition) (hal_ballot(condition) != 0)
#define hal_warp_barrier() __asm__ volatile("bar.warp.sync -1;" ::: "memory")

HAL_INLINE hal_u32 hal_ballot(hal_u32 vote) {
    __asm__ volatile("{ .reg .pred yes; setp.ne.u32 yes, %0, 0; vote.sync.ballot.b32 %0, yes, -1; }"
                     : "+r"(vote)::"memory");
    return vote;
}

HAL_INLINE hal_u32 hal_shuffle(hal_u32 value, hal_u32 lane) {
    __asm__ volatile("shfl.sync.idx.b32 %0, %0, %1, 31, -1;" : "+r"(value) : "r"(lane) : "memory");
    return value;
}

HAL_INLINE hal_u64 hal_broadcast(hal_u64 value, hal_u32 lane) {
    return upsample(hal_shuffle(value >> 32, lane), hal_shuffle(value, lane));
}

HAL_INLINE hal_u32 hal_warp_minimum(hal_u32 value) {
#if HAL_PTX >= 80
    __asm__ volatile("redux.sync.min.u32 %0, %0, -1;" : "+r"(value));
#else
    for (hal_u32 distance = HAL_WARP_SIZE / 2; distance > 0; distance /= 2)
        value = min(value, hal_shuffle(value, hal_lane() ^ distance));
#endif
    return value;
}

/* The assembler fuses any product with a sum, unless it names its rounding. */
#define hal_multiply(type, a, b) hal_multiply_##type(a, b)
HAL_INLINE float hal_multiply_float(float a, float b) {
    __asm__("mul.rn.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}
HAL_INLINE double hal_multiply_double(double a, double b) {
    __asm__("mul.rn.f64 %0, %0, %1;" : "+d"(a) : "d"(b));
    return a;
}

#endif
