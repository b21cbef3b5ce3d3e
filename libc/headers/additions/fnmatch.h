/* What glibc's fnmatch.h has beyond musl's. */
#define FNM_EXTMATCH 0x20
