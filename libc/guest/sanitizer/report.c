/* Names a memory error as AddressSanitizer does, finds its object, and ends the job. */
#include "shadow.h"

/* A frame starts with this word, and a pointer to a text that lists its variables. */
#define FRAME_MAGIC 0x41b58ab3
/* How far above an address of the heap a block is looked for. */
#define SEARCH_DISTANCE 4096
#define LONGEST_NAME 80

struct object {
    uintptr_t start;
    size_t size;
    const char *name;
    const struct block *block;
};

/* Keeps the nearer of two objects, or on a tie the first. */
static void consider(struct object *best, struct object other, uintptr_t address) {
    const struct object *pair[] = {best, &other};
    size_t distances[2];
    for (int index = 0; index < 2; index++) {
        uintptr_t start = pair[index]->start, end = start + pair[index]->size;
        distances[index] = address < start ? start - address : larger(address + 1, end) - end;
    }
    if (distances[1] < distances[0])
        *best = other;
}

static void consider_block(struct object *best, const struct block *block, uintptr_t address) {
    if (block)
        consider(best, (struct object){payload_of_block(block), block->size, "", block}, address);
}

static size_t next_number(const char **text) {
    size_t number = 0;
    for (; **text >= '0' && **text <= '9'; ++*text)
        number = 10 * number + **text - '0';
    *text += **text == ' ';
    return number;
}

/* The text holds their number, and then the offset, size, length of name and name of each. */
static void consider_variables(struct object *best, uintptr_t address) {
    uintptr_t frame = address & -GRANULE;
    while (is_covered(frame) &&
           (shadow_of(frame) != FRAME_START || shadow_of(frame - GRANULE) == FRAME_START)) {
        bool is_below_frame =
            shadow_of(frame - GRANULE) == FRAME_END && shadow_of(frame) != FRAME_END;
        if (is_below_frame)
            return;
        frame -= GRANULE;
    }
    if (!is_covered(frame) || *(const hal_u64 *)frame != FRAME_MAGIC)
        return;
    const char *text = ((const char **)frame)[1];
    for (size_t count = next_number(&text); count--;) {
        size_t offset = next_number(&text), size = next_number(&text), length = next_number(&text);
        consider(best, (struct object){frame + offset, size, text}, address);
        text += length + 1;
    }
}

static struct object alloca_block(uintptr_t address) {
    uintptr_t start = address & -GRANULE;
    while (shadow_of(start) == ALLOCA_START)
        start += GRANULE;
    while (is_covered(start) && shadow_of(start - GRANULE) != ALLOCA_START)
        start -= GRANULE;
    return (struct object){start, __hal_first_invalid(start, HAL_STACK_TOP) - start, ""};
}

static struct object nearest_object(uintptr_t address) {
    struct object best = {.name = ""};
    signed char code = shadow_of(address) > 0 ? shadow_of(address + GRANULE) : shadow_of(address);
    if (!is_covered(address))
        return best;
    if (code == ALLOCA_START || code == ALLOCA_END)
        return alloca_block(address);
    if (address < HAL_STACK_TOP) {
        consider_variables(&best, address);
    } else if (address < (uintptr_t)__heap_base) {
        for (const struct globals *list = __hal_globals; list; list = list->next)
            for (const struct global *it = list->all; it < list->all + list->count; it++)
                consider(&best, (struct object){it->start, it->size, it->name}, address);
    } else {
        consider_block(&best, block_below(address), address);
        for (uintptr_t above = address & -16; above < address + SEARCH_DISTANCE; above += 16)
            consider_block(&best, block_at(above), address);
    }
    return best;
}

static const char *kind_of(uintptr_t invalid) {
    switch (shadow_of(invalid) > 0 ? shadow_of(invalid + GRANULE) : shadow_of(invalid)) {
    case HEAP_GAP:
    case HEAP_HEADER:
        return "heap-buffer-overflow";
    case HEAP_FREED:
        return "heap-use-after-free";
    case FRAME_START:
        return "stack-buffer-underflow";
    case FRAME_GAP:
    case FRAME_END:
        return "stack-buffer-overflow";
    case OUT_OF_SCOPE:
        return "stack-use-after-scope";
    case ALLOCA_START:
    case ALLOCA_END:
        return "dynamic-stack-buffer-overflow";
    case GLOBAL_GAP:
        return "global-buffer-overflow";
    default:
        return "use-after-poison";
    }
}

/* A variable's name ends at the colon before its line, or at a space. */
static void emit_name(const char *name) {
    size_t length = 0;
    while (length < LONGEST_NAME && name[length] && name[length] != ':' &&
           (name[length] != ' ' || name[0] == '<'))
        length++;
    __hal_emit_unchecked(HAL_STREAM_MEMORY_ERROR, name, length);
    __hal_emit_unchecked(HAL_STREAM_MEMORY_ERROR, "", 1);
}

never_inline _Noreturn void __hal_report(const char *kind, struct hal_memory_error error,
                                         const char *object_name) {
    __hal_emit_unchecked(HAL_STREAM_MEMORY_ERROR, &error, sizeof error);
    emit_name(kind);
    emit_name(object_name);
    __hal_end(HAL_OUTCOME_MEMORY_ERROR, 0);
}

never_inline _Noreturn void __hal_report_near_object(const char *kind,
                                                     struct hal_memory_error error) {
    struct object object = nearest_object(error.address);
    error.object_start = object.start, error.object_size = object.size;
    if (object.block)
        error.allocated_at = object.block->allocated_at, error.freed_at = object.block->freed_at;
    __hal_report(kind, error, object.name);
}

never_inline _Noreturn void __hal_report_access(uintptr_t address, size_t size, int is_write) {
    bool is_negative = (long)size < 0;
    uintptr_t invalid = is_negative ? address : __hal_first_invalid(address, size) ?: address;
    struct hal_memory_error error = {invalid, size, is_write ? HAL_ACCESS_WRITE : HAL_ACCESS_READ};
    __hal_report_near_object(is_negative ? "negative-size-param" : kind_of(invalid), error);
}
