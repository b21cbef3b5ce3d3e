/* Loops that are left in many ways, and that call only now and then. Each runs long enough to be
 * stopped at every depth. */
#include <stdint.h>
#include <stdio.h>

#define APART __attribute__((noinline))

static volatile uint32_t seed = 12345;
static unsigned char text[6000];

static uint32_t mix(uint32_t a, uint32_t b) {
    return (a ^ b) * 2654435761u + (a >> 13);
}

static uint32_t (*volatile rare)(uint32_t, uint32_t) = mix;

/* What follows the calls has a loop of its own, and a way out. */
APART static uint32_t scan(const unsigned char *at, const unsigned char *end) {
    uint32_t sum = 1, lines = 0;
    double mean = 0;
    for (; at < end; at++) {
        if (*at > 250)
            sum = rare(sum, *at);
        else if (*at < 3)
            lines += rare(lines, sum) & 3;
        else if (*at % 2)
            continue;
        for (uint32_t bits = sum & 31; bits; bits &= bits - 1)
            mean = mean / 2 + bits;
        if (sum % 4099 == 0)
            break;
        sum += *at;
    }
    return sum + lines + (uint32_t)mean + (uint32_t)(end - at);
}

/* The call is the first thing in the loop that is not always skipped, and it can end the loop. */
APART static int search(const unsigned char *at, uint32_t key) {
    int steps = 0;
    while (*at % 64 != 7 || rare(key, steps) % 3 != 0)
        at++, steps++;
    return steps;
}

/* Every exit needs other values, and some leave two or three loops at once. */
APART static uint64_t decode(const unsigned char *at, const unsigned char *end, uint32_t state) {
    uint64_t total = 0;
    uint32_t run = 0, distance = 0;
    while (at < end - 40) {
        switch (*at++ % 5) {
        case 0:
            total += state;
            continue;
        case 1:
            for (run = *at % 16; run > 0; run--) {
                for (distance = 1; at[distance] > 40; distance++) {
                    if (distance == 30 && state % 64 == 0)
                        goto too_far;
                    if (distance == 30)
                        goto next;
                    state = state * 33 + at[distance];
                }
                if ((state + run) % 8191 == 0)
                    return total - distance;
            }
            break;
        case 2:
            do
                state = state / (1 + *at % 7) + at[1] * 77777u;
            while (*++at > 100 && at < end - 40);
            if (state % 997 == 0)
                goto stuck;
            /* fall through */
        default:
            total = total * 3 + run;
        }
        total ^= distance;
    next:
        state += (uint32_t)total;
    }
    return total;
too_far:
    return total * run;
stuck:
    return state + (uint64_t)(end - at);
}

int main(void) {
    uint32_t state = seed;
    for (size_t index = 0; index < sizeof text; index++)
        text[index] = (state = mix(state, index)) >> 24;
    for (int start = 0; start < 2400; start += 100) {
        const unsigned char *at = text + start, *end = text + sizeof text;
        printf("%x %d %llx\n", scan(at, end), search(at, start),
               (unsigned long long)decode(at, end, start));
    }
    return 0;
}
