/* What glibc's limits.h has beyond musl's. */
#ifdef __HAL_DEFAULT
#define MAX_CANON 255
#define MAX_INPUT 255
#endif

#ifdef _GNU_SOURCE
#undef LONG_LONG_MIN
#undef LONG_LONG_MAX
#undef ULONG_LONG_MAX
#define LONG_LONG_MIN LLONG_MIN
#define LONG_LONG_MAX LLONG_MAX
#define ULONG_LONG_MAX ULLONG_MAX
#endif
