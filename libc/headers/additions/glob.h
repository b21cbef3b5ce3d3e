/* What glibc's glob.h has beyond musl's. */
#define GLOB_BRACE 0x400
#define GLOB_NOMAGIC 0x800
#define GLOB_ONLYDIR 0x2000
#define GLOB_ABEND GLOB_ABORTED

#ifdef _GNU_SOURCE
int glob_pattern_p(const char *, int);
#endif
