/* What glibc's dirent.h has beyond musl's. */
#ifdef __HAL_DEFAULT
#include <limits.h>
#define MAXNAMLEN 255
#endif

#if defined _GNU_SOURCE && !defined __HALIOTIS_LIBC__
#undef getdents64
int getdents64(int, void *, size_t) __asm__("getdents");
#endif
