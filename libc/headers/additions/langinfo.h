/* What glibc's langinfo.h has beyond musl's. */
#ifdef _GNU_SOURCE
#define DECIMAL_POINT RADIXCHAR
#define THOUSANDS_SEP THOUSEP
#endif
