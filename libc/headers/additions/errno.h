/* What glibc's errno.h has beyond musl's. */
#if defined _GNU_SOURCE && !defined __error_t_defined
#define __error_t_defined 1
typedef int error_t;
#endif
