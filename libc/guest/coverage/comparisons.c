/* Writes the operands of a job's comparisons, for the fuzzer. Each is a byte for its size, and its
 * bytes. Clang calls the functions for numbers, and the linker wraps those of the library. */
#include "runtime.h"
#include <ctype.h>
#include <string.h>

#define LONGEST_OPERAND 32
#define MOST_PAIRS 2048
#define MOST_CASES 64
#define REMEMBERED_LOADS 4

extern char __heap_base[];

/* A bit for each hash of a pair that has been written. */
static hal_u64 seen[1024];
static unsigned pairs;

/* The addresses of the last bytes that the program has loaded. */
static const unsigned char *loaded[REMEMBERED_LOADS];
static unsigned loads;

static never_inline void note(const void *left, size_t left_size, const void *right,
                              size_t right_size) {
    const unsigned char *operands[] = {left, right};
    unsigned char sizes[] = {smaller(left_size, LONGEST_OPERAND),
                             smaller(right_size, LONGEST_OPERAND)};
    hal_u64 hash = sizes[0];
    for (int side = 0; side < 2; side++)
        for (size_t index = 0; index < sizes[side]; index++)
            hash = (hash ^ operands[side][index]) * 0x9e3779b97f4a7c15 + 1;
    hal_u64 *word = seen + (hash >> 54), bit = 1ull << (hash >> 48 & 63);
    if (*word & bit || pairs == MOST_PAIRS)
        return;
    *word |= bit, pairs++;
    for (int side = 0; side < 2; side++) {
        __hal_emit(HAL_STREAM_COVERAGE, sizes + side, 1);
        __hal_emit(HAL_STREAM_COVERAGE, operands[side], sizes[side]);
    }
}

/* A small value that C has widened is in the input as it was before. */
static void note_numbers(hal_u64 left, hal_u64 right) {
    size_t size = (left | right) >> 32 ? 8 : (left | right) >> 16 ? 4 : (left | right) >> 8 ? 2 : 1;
    if (left != right)
        note(&left, size, &right, size);
}

void __sanitizer_cov_load1(const unsigned char *address) {
    loaded[loads++ % REMEMBERED_LOADS] = address;
}

void __sanitizer_cov_load2(const void *address) {}
void __sanitizer_cov_load4(const void *address) {}
void __sanitizer_cov_load8(const void *address) {}
void __sanitizer_cov_load16(const void *address) {}

/* Where a byte with this value was last loaded from, or null. */
static const unsigned char *source_of(hal_u64 value) {
    for (unsigned age = 1; age <= smaller(loads, REMEMBERED_LOADS); age++) {
        const unsigned char *address = loaded[(loads - age) % REMEMBERED_LOADS];
        if (*address == value)
            return address;
    }
    return NULL;
}

/* Many parsers compare a word with a keyword in a loop of their own. If these differing bytes come
 * from such a loop, this notes both texts whole. A keyword is a short string in static data. */
static void note_keyword(hal_u64 found, hal_u64 wanted) {
    const unsigned char *keyword = wanted > ' ' && wanted <= '~' ? source_of(wanted) : NULL;
    if ((uintptr_t)keyword < HAL_STACK_TOP || (const char *)keyword >= __heap_base)
        return;
    const unsigned char *word = source_of(found);
    if (!word || found == wanted)
        return;
    size_t matched = 0;
    for (; matched < LONGEST_OPERAND && isgraph(keyword[-1]) && keyword[-1] == word[-1]; matched++)
        keyword--, word--;
    size_t keyword_size = matched, word_size = matched;
    while (keyword_size < LONGEST_OPERAND && isgraph(keyword[keyword_size]))
        keyword_size++;
    while (word_size < LONGEST_OPERAND && isalnum(word[word_size]))
        word_size++;
    if (!keyword[keyword_size])
        note(word, word_size ?: 1, keyword, keyword_size);
}

static void note_variables(hal_u64 left, hal_u64 right) {
    note_numbers(left, right);
    note_keyword(left, right);
}

#define COMPARISON(size, type)                                                                     \
    void __sanitizer_cov_trace_cmp##size(type left, type right) {                                  \
        note_variables(left, right);                                                               \
        note_variables(right, left);                                                               \
    }                                                                                              \
    void __sanitizer_cov_trace_const_cmp##size(type constant, type value) {                        \
        note_numbers(value, constant);                                                             \
    }

COMPARISON(1, uint8_t)
COMPARISON(2, uint16_t)
COMPARISON(4, uint32_t)
COMPARISON(8, hal_u64)

/* The list holds the number of cases, their width, and their values. */
void __sanitizer_cov_trace_switch(hal_u64 value, const hal_u64 *cases) {
    for (size_t index = 0; index < smaller(cases[0], MOST_CASES); index++)
        note_numbers(value, cases[2 + index]);
}

static int note_if_different(int order, const void *left, size_t left_size, const void *right,
                             size_t right_size) {
    if (order) {
        note(left, left_size, right, right_size);
        note(right, right_size, left, left_size);
    }
    return order;
}

static int note_texts(int order, const char *left, const char *right, size_t most) {
    most = smaller(most, LONGEST_OPERAND);
    return note_if_different(order, left, strnlen(left, most), right, strnlen(right, most));
}

#define WRAP(name, parameters, result)                                                             \
    __typeof__(name) __real_##name;                                                                \
    __attribute__((visibility("hidden"))) int __wrap_##name parameters {                           \
        return result;                                                                             \
    }

WRAP(memcmp, (const void *a, const void *b, size_t size),
     note_if_different(__real_memcmp(a, b, size), a, size, b, size))
WRAP(strcmp, (const char *a, const char *b), note_texts(__real_strcmp(a, b), a, b, -1))
WRAP(strcasecmp, (const char *a, const char *b), note_texts(__real_strcasecmp(a, b), a, b, -1))
WRAP(strncmp, (const char *a, const char *b, size_t size),
     note_texts(__real_strncmp(a, b, size), a, b, size))
WRAP(strncasecmp, (const char *a, const char *b, size_t size),
     note_texts(__real_strncasecmp(a, b, size), a, b, size))

__typeof__(strstr) __real_strstr;

char *__wrap_strstr(const char *text, const char *wanted) {
    char *found = __real_strstr(text, wanted);
    note_texts(!found, text, wanted, strlen(wanted));
    return found;
}
