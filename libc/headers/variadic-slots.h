/* Reads variadic arguments from 8-byte slots, as on x86-64, so that an argument of the wrong width
 * does not shift the rest. Every source of a program and of the library starts with this file.
 *
 * A value of up to 8 bytes takes one slot, and one of up to 16 takes two, with no gap before them.
 * A larger value is copied, and its slot holds the address. prep's `repair/variadic.rs` rewrites
 * each call to match. The macro's use of its own name is clang's builtin. */
#define __builtin_va_arg(list, ...)                                                                \
    __extension__({                                                                                \
        typedef __typeof__(__VA_ARGS__) __attribute__((__may_alias__)) __hal_type;                 \
        typedef __int128 __attribute__((__aligned__(8))) __hal_two_slots;                          \
        typedef __typeof__(*__builtin_choose_expr(sizeof(__hal_type) > 8 &&                        \
                                                      sizeof(__hal_type) <= 16,                    \
                                                  (__hal_two_slots *)0, (long *)0)) __hal_slots;   \
        __hal_slots __hal_read __attribute__((__aligned__(16))) =                                  \
            __builtin_va_arg(list, __hal_slots);                                                   \
        *(__hal_type *)(sizeof(__hal_type) > 16 ? (void *)(long)__hal_read : (void *)&__hal_read); \
    })
