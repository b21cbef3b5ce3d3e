/* Programs can name these, but no exception is ever flagged and fesetround refuses the modes. */
#ifndef __HALIOTIS_LIBC__
#define FE_INVALID 1
#define FE_DIVBYZERO 4
#define FE_OVERFLOW 8
#define FE_UNDERFLOW 16
#define FE_INEXACT 32
#undef FE_ALL_EXCEPT
#define FE_ALL_EXCEPT 61
#define FE_DOWNWARD 0x400
#define FE_UPWARD 0x800
#define FE_TOWARDZERO 0xc00
#endif

#ifdef _GNU_SOURCE
int feenableexcept(int);
int fedisableexcept(int);
int fegetexcept(void);
#endif
