/* The bits of the NaN that each operation makes or passes on. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define COUNT(array) (sizeof array / sizeof *array)

/* Zeros, ones, infinities, quiet NaNs of both signs, one with a payload, and a signalling one. */
static volatile union {
    uint64_t bits;
    double value;
} doubles[] = {{0},
               {1ul << 63},
               {0x3fful << 52},
               {0xbfful << 52},
               {0x7fful << 52},
               {0xffful << 52},
               {0x7ff8ul << 48},
               {0xfff8ul << 48},
               {0x7ff9234500000789},
               {0xfff1000000000001}};
static volatile union {
    uint32_t bits;
    float value;
} floats[] = {{0},          {1u << 31},   {0x3f800000}, {0xbf800000}, {0x7f800000},
              {0xff800000}, {0x7fc00000}, {0xffc00000}, {0x7fc12345}, {0xff800001}};

static uint64_t sum;

static void add_bytes(const void *value, size_t size) {
    uint64_t bits = 0;
    memcpy(&bits, value, size);
    sum = (sum ^ bits ^ sum >> 29) * 0x100000001b3;
}

#define CHECK(values, applies, formula)                                                            \
    sum = 0;                                                                                       \
    for (size_t i = 0; i < COUNT(values); i++)                                                     \
        for (size_t j = 0; j < COUNT(values); j++) {                                               \
            __auto_type a = values[i].value;                                                       \
            __auto_type b = values[j].value;                                                       \
            __auto_type result = formula;                                                          \
            if (applies)                                                                           \
                add_bytes(&result, sizeof result);                                                 \
        }                                                                                          \
    printf("%s, %s: %016llx\n", #values, #formula, (unsigned long long)sum)

/* Where two NaNs meet in a sum or a product, the native result depends on the compiler's order. */
#define CHECK_ALL(values, single, other)                                                           \
    CHECK(values, a == a || b == b, a + b);                                                        \
    CHECK(values, a == a || b == b, a * b);                                                        \
    CHECK(values, 1, a - b);                                                                       \
    CHECK(values, 1, a / b);                                                                       \
    CHECK(values, 1, -a);                                                                          \
    CHECK(values, 1, fabs##single(a - b));                                                         \
    CHECK(values, 1, copysign##single(a, a / b));                                                  \
    CHECK(values, 1, sqrt##single(a));                                                             \
    CHECK(values, 1, floor##single(a - b));                                                        \
    CHECK(values, a == a || b == b, fma##single(a, 2, b));                                         \
    CHECK(values, 1, (other)a)

int main(void) {
    CHECK_ALL(doubles, , float);
    CHECK_ALL(floats, f, double);
    double missing = NAN, total = 0;
    for (int day = 0; day < 5; day++)
        total += day == 2 ? missing * doubles[2].value : day;
    printf("%f %f %f\n", total, doubles[0].value / doubles[1].value, fmax(total, 3));
}
