/* What glibc's string.h has beyond musl's, and the two functions that GNU and POSIX define apart.
 */
#ifdef _GNU_SOURCE
char *strerror_r(int, char *, size_t);
void *rawmemchr(const void *, int);
void *memfrob(void *, size_t);
char *strfry(char *);
const char *strerrordesc_np(int);
const char *sigdescr_np(int);
#define strndupa(text, size)                                                                       \
    (__extension__({                                                                               \
        const char *__text = (text);                                                               \
        size_t __size = strnlen(__text, size);                                                     \
        char *__copy = (char *)memcpy(__builtin_alloca(__size + 1), __text, __size);               \
        __copy[__size] = 0;                                                                        \
        __copy;                                                                                    \
    }))
#if !defined basename && !defined __HALIOTIS_LIBC__
char *basename(const char *) __asm__("__gnu_basename");
#endif
#elif defined _POSIX_C_SOURCE || defined _XOPEN_SOURCE || defined _BSD_SOURCE
int strerror_r(int, char *, size_t) __asm__("__xpg_strerror_r");
#endif
