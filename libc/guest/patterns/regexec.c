/* Finds the leftmost and longest match of a regular expression. Of the ways to make that match, the
 * groups show the first in the order of the pattern, as glibc's do.
 *
 * The matcher backtracks, but never takes one SPLIT twice at one position, so its time is linear in
 * the text. With back-references that shortcut would be wrong, and only empty loops are cut. */
#include "pattern.h"
#include <regex.h>
#include <string.h>

/* Something to do on the way back: try an instruction at a position, or restore a slot. */
struct step {
    /* The instruction's index, or the slot's with its bits inverted. */
    int target;
    int position;
};

struct matcher {
    const struct __hal_regex *program;
    const char *text;
    int size, flags;
    bool needs_positions, is_out_of_memory;
    /* The slots of the groups. With back-references, the last position of each SPLIT follows. */
    int *slots, *best_slots, group_slots, best_end;
    struct step *steps;
    size_t step_count, step_capacity;
    /* A bit for each SPLIT at each position from `first_position`, cleared as far as is needed. */
    uint64_t *visits;
    size_t cleared_words, visit_capacity;
    int first_position;
};

/* Gives an array of 8-byte items room for more than `count`. */
static never_inline bool grow(struct matcher *matcher, void *array, size_t *capacity,
                              size_t count) {
    void *grown = realloc(*(void **)array, 8 * (*capacity = 2 * count + 32));
    if (grown)
        *(void **)array = grown;
    matcher->is_out_of_memory |= !grown;
    return grown;
}

static always_inline bool push(struct matcher *matcher, int target, int position) {
    if (matcher->step_count == matcher->step_capacity &&
        !grow(matcher, &matcher->steps, &matcher->step_capacity, matcher->step_count))
        return false;
    matcher->steps[matcher->step_count++] = (struct step){target, position};
    return true;
}

static always_inline bool save(struct matcher *matcher, int slot, int position) {
    int old = matcher->slots[slot];
    matcher->slots[slot] = position;
    return push(matcher, ~slot, old);
}

/* Notes a SPLIT at a position, and says whether it is worth taking. */
static always_inline bool visit(struct matcher *matcher, int split, int position) {
    if (matcher->program->has_back_references) {
        int slot = matcher->group_slots + split;
        return matcher->slots[slot] != position && save(matcher, slot, position);
    }
    size_t row = position - matcher->first_position;
    size_t bit = row * matcher->program->split_count + split, word = bit / 64;
    if (word >= matcher->visit_capacity &&
        !grow(matcher, &matcher->visits, &matcher->visit_capacity, word))
        return false;
    while (matcher->cleared_words <= word)
        matcher->visits[matcher->cleared_words++] = 0;
    uint64_t before = matcher->visits[word];
    return (matcher->visits[word] |= 1ull << bit % 64) != before;
}

static always_inline int take(const struct matcher *matcher, int *position) {
    const char *next = matcher->text + *position;
    int character = take_character(&next, matcher->text + matcher->size);
    *position = next - matcher->text;
    return matcher->program->flags & REG_ICASE ? upper_case(character) : character;
}

static bool is_word_at(const struct matcher *matcher, int position) {
    if (position < 0 || position >= matcher->size)
        return false;
    while (position && (matcher->text[position] & 0xc0) == 0x80 && MB_CUR_MAX > 1)
        position--;
    int character = take(matcher, &position);
    return character == '_' || (character > 0 && iswalnum(character));
}

static bool is_at_anchor(const struct matcher *matcher, int anchor, int position) {
    bool has_lines = matcher->program->flags & REG_NEWLINE, is_end = position == matcher->size;
    if (anchor == '^')
        return position ? has_lines && matcher->text[position - 1] == '\n'
                        : !(matcher->flags & REG_NOTBOL);
    if (anchor == '$')
        return is_end ? !(matcher->flags & REG_NOTEOL)
                      : has_lines && matcher->text[position] == '\n';
    if (anchor == '`' || anchor == '\'')
        return anchor == '`' ? !position : is_end;
    int change = is_word_at(matcher, position) - is_word_at(matcher, position - 1);
    return anchor == '<' ? change > 0 : anchor == '>' ? change < 0 : !change == (anchor == 'B');
}

static always_inline bool is_in_set(const struct instruction *set, int character) {
    if (character < 0)
        return false;
    for (const struct instruction *item = set + 1; item <= set + set->a; item++)
        if (item->operation == CLASS ? iswctype(character, item->a)
                                     : character >= item->a && character <= item->b)
            return !set->b;
    return set->b;
}

static bool take_again(const struct matcher *matcher, int group, int *position) {
    int from = matcher->slots[2 * group], end = matcher->slots[2 * group + 1];
    while (from < end)
        if (*position == matcher->size || take(matcher, &from) != take(matcher, position))
            return false;
    return end >= 0;
}

/* Runs from an instruction until it fails or matches. Returns whether the search is over. */
static always_inline bool follow(struct matcher *matcher, int index, int position) {
    for (bool goes_on = true; goes_on; index++) {
        const struct instruction *now = &matcher->program->code[index];
        switch (now->operation) {
        case CHARACTER:
            goes_on = position < matcher->size && take(matcher, &position) == now->a;
            break;
        case SET:
            goes_on = position < matcher->size && is_in_set(now, take(matcher, &position));
            index += now->a;
            break;
        case BACK_REFERENCE:
            goes_on = take_again(matcher, now->a, &position);
            break;
        case ANCHOR:
            goes_on = is_at_anchor(matcher, now->a, position);
            break;
        case SAVE:
            goes_on = save(matcher, now->a, position);
            break;
        case SPLIT:
            goes_on =
                visit(matcher, now->number, position) && push(matcher, index + now->b, position);
            /* falls through */
        case JUMP:
            index += now->a - 1;
            break;
        default:
            if (position <= matcher->best_end)
                return false;
            matcher->best_end = position;
            for (int i = 2; i < matcher->group_slots; i++)
                matcher->best_slots[i] = matcher->slots[i];
            return position == matcher->size || !matcher->needs_positions;
        }
    }
    return matcher->is_out_of_memory;
}

/* Returns where the match starts, or -1. */
static int search(struct matcher *matcher, int start) {
    for (;; take(matcher, &start)) {
        /* What failed from an earlier start fails again, but visits behind this one are of no use.
         */
        size_t passed = start - matcher->first_position;
        if (passed * matcher->program->split_count >= 64 * matcher->cleared_words) {
            matcher->first_position = start;
            matcher->cleared_words = 0;
        }
        for (struct step step = {0, start};; step = matcher->steps[--matcher->step_count]) {
            if (step.target < 0)
                matcher->slots[~step.target] = step.position;
            else if (follow(matcher, step.target, step.position))
                return start;
            if (!matcher->step_count)
                break;
        }
        if (matcher->best_end >= 0 || start >= matcher->size)
            return matcher->best_end >= 0 ? start : -1;
    }
}

int regexec(const regex_t *regex, const char *text, size_t count, regmatch_t *matches, int flags) {
    const struct __hal_regex *program = regex->__program;
    if (flags & ~(REG_NOTBOL | REG_NOTEOL | REG_STARTEND))
        return REG_BADPAT;
    if (!program)
        return REG_NOMATCH;
    regmatch_t range = flags & REG_STARTEND ? *matches : (regmatch_t){0, strlen(text)};
    count = program->flags & REG_NOSUB ? 0 : count;

    int group_slots = 2 * (regex->re_nsub + 1);
    int slots[group_slots + (program->has_back_references ? program->split_count : 0)];
    int best[group_slots];
    memset(slots, -1, sizeof slots);
    struct matcher matcher = {program,        text, range.rm_eo, flags,         count > 0,
                              .slots = slots, best, group_slots, .best_end = -1};
    best[0] = search(&matcher, range.rm_so);
    best[1] = matcher.best_end;
    free(matcher.steps);
    free(matcher.visits);
    if (matcher.is_out_of_memory || best[0] < 0)
        return matcher.is_out_of_memory ? REG_ESPACE : REG_NOMATCH;
    for (size_t i = 0; i < count; i++)
        matches[i] =
            i <= regex->re_nsub ? (regmatch_t){best[2 * i], best[2 * i + 1]} : (regmatch_t){-1, -1};
    return 0;
}
