/* Reading or writing one character is inlined while the buffer allows, because a call would be a
 * trip through the scheduler. */
struct __hal_stream {
    unsigned __flags;
    int __line_end;
    unsigned char *__read, *__read_end;
    void *__close;
    unsigned char *__write_end, *__write;
};

int __uflow(FILE *);
int __overflow(FILE *, int);

#define __HAL_INLINE                                                                               \
    extern __inline__ __attribute__((__gnu_inline__, __always_inline__, __nodebug__))

__HAL_INLINE int __hal_getc(FILE *__file) {
    struct __hal_stream *__s = (struct __hal_stream *)__file;
    return __builtin_expect(__s->__read != __s->__read_end, 1) ? *__s->__read++ : __uflow(__file);
}

__HAL_INLINE int __hal_putc(int __c, FILE *__file) {
    struct __hal_stream *__s = (struct __hal_stream *)__file;
    if (__builtin_expect(__s->__write != __s->__write_end && (__c & 255) != __s->__line_end, 1))
        return *__s->__write++ = (unsigned char)__c;
    return __overflow(__file, __c);
}

#if defined __OPTIMIZE__ && !defined __HALIOTIS_LIBC__
// clang-format off
__HAL_INLINE int getc(FILE *__file) { return __hal_getc(__file); }
__HAL_INLINE int fgetc(FILE *__file) { return __hal_getc(__file); }
__HAL_INLINE int getchar(void) { return __hal_getc(stdin); }
__HAL_INLINE int putc(int __c, FILE *__file) { return __hal_putc(__c, __file); }
__HAL_INLINE int fputc(int __c, FILE *__file) { return __hal_putc(__c, __file); }
__HAL_INLINE int putchar(int __c) { return __hal_putc(__c, stdout); }
// clang-format on
#endif

#ifdef _GNU_SOURCE
int fcloseall(void);
struct obstack;
int obstack_printf(struct obstack *, const char *, ...);
int obstack_vprintf(struct obstack *, const char *, __isoc_va_list);
#endif

#ifdef __HAL_DEFAULT
char *tmpnam_r(char *);
#endif
