/* The checks that clang's AddressSanitizer calls. The build appends them to each instrumented
 * source, and then inlines them, so they must suit every dialect of C. shadow.h explains the map.
 */

/* The map can move during any call, even one that the compiler has found to leave memory alone
 * before it added the checks. */
extern signed char *volatile __hal_shadow;
extern volatile unsigned long __hal_covered_start, __hal_covered_size;

void __hal_cover_stack(unsigned long address);
void __hal_check_range(const void *start, unsigned long size, int is_write);
void *__hal_raw_memset(void *to, int byte, unsigned long size);
__attribute__((__noreturn__, __cold__)) void __hal_report_access(unsigned long address,
                                                                 unsigned long size, int is_write);

#define HELPER                                                                                     \
    static __attribute__((__always_inline__, __nodebug__, __no_sanitize__("address", "coverage")))
#define CALLED_BY_CLANG __attribute__((__used__)) HELPER

/* Checks the first so many bytes of an access, which lie in one granule. An address that the map
 * does not cover reads some other byte of the job's memory, which is then ignored. */
HELPER void __hal_check_granule(unsigned long address, int count, unsigned long start,
                                unsigned long size, int is_write) {
    signed char valid = __hal_shadow[address >> 3];
    if (__builtin_expect(valid != 0, 0) && (int)(address & 7) + count > valid &&
        address - __hal_covered_start < __hal_covered_size)
        __hal_report_access(start, size, is_write);
}

/* No gap between two objects is shorter than 16 bytes, so a short access is valid if its ends are.
 */
HELPER void __hal_check_unaligned(unsigned long address, unsigned long size, int is_write) {
    if (size - 1 >= 16) {
        __hal_check_range((const void *)address, size, is_write);
        return;
    }
    __hal_check_granule(address, 1, address, size, is_write);
    __hal_check_granule(address + size - 1, 1, address, size, is_write);
}

#define ALIGNED(name, size, is_write)                                                              \
    CALLED_BY_CLANG void __asan_##name##size(unsigned long address) {                              \
        __hal_check_granule(address, size, address, size, is_write);                               \
    }

#define ACCESSES(name, is_write)                                                                   \
    ALIGNED(name, 1, is_write)                                                                     \
    ALIGNED(name, 2, is_write)                                                                     \
    ALIGNED(name, 4, is_write)                                                                     \
    ALIGNED(name, 8, is_write)                                                                     \
    CALLED_BY_CLANG void __asan_##name##16(unsigned long address) {                                \
        __hal_check_unaligned(address, 16, is_write);                                              \
    }                                                                                              \
    CALLED_BY_CLANG void __asan_##name##N(unsigned long address, unsigned long size) {             \
        __hal_check_unaligned(address, size, is_write);                                            \
    }

ACCESSES(load, 0)
ACCESSES(store, 1)

/* A frame's lowest granules are marked first. The stores are volatile so that they do not become a
 * call of memset, which checks its target. */
#define MARK_FRAME(code)                                                                           \
    CALLED_BY_CLANG void __asan_set_shadow_##code(unsigned long granule, unsigned long count) {    \
        volatile signed char *next;                                                                \
        if (0x##code == 0xf1 && __builtin_expect(granule << 3 < __hal_covered_start, 0))           \
            __hal_cover_stack(granule << 3);                                                       \
        next = __hal_shadow + granule;                                                             \
        if (count > 16)                                                                            \
            __hal_raw_memset((void *)next, 0x##code, count);                                       \
        else                                                                                       \
            while (count--)                                                                        \
                *next++ = (signed char)0x##code;                                                   \
    }

MARK_FRAME(00)
MARK_FRAME(01)
MARK_FRAME(02)
MARK_FRAME(03)
MARK_FRAME(04)
MARK_FRAME(05)
MARK_FRAME(06)
MARK_FRAME(07)
MARK_FRAME(f1)
MARK_FRAME(f2)
MARK_FRAME(f3)
MARK_FRAME(f8)
