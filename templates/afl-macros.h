/* The macros of AFL++'s persistent mode. The loop runs once, and the test case is standard input,
 * in a block of its own size. Only a source that uses them without a fallback of its own gets this.
 */
#define __AFL_INIT() ((void)0)
#define __AFL_LOOP(count)                                                                          \
    (__extension__({                                                                               \
        static int __hal_rounds;                                                                   \
        __hal_rounds++ == 0;                                                                       \
    }))
#define __AFL_FUZZ_TESTCASE_BUF (__hal_read_test_case(), __hal_test_case)
#define __AFL_FUZZ_TESTCASE_LEN (__hal_read_test_case(), (unsigned)__hal_test_case_size)
#define __AFL_FUZZ_INIT()                                                                          \
    static unsigned char *__hal_test_case;                                                         \
    static unsigned long __hal_test_case_size;                                                     \
    static void __hal_read_test_case(void) {                                                       \
        extern long read(int, void *, unsigned long);                                              \
        long count = !__hal_test_case, room = 512;                                                 \
        if (!count)                                                                                \
            return;                                                                                \
        for (; count > 0; __hal_test_case_size += count > 0 ? count : 0) {                         \
            room *= (long)__hal_test_case_size == room ? 2 : 1;                                    \
            __hal_test_case = __builtin_realloc(__hal_test_case, room);                            \
            count = read(0, __hal_test_case + __hal_test_case_size, room - __hal_test_case_size);  \
        }                                                                                          \
        __hal_test_case = __builtin_realloc(__hal_test_case, __hal_test_case_size ?: 1);           \
    }
