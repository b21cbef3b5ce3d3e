/* The shell's patterns, with backslashes inside brackets and the groups of FNM_EXTMATCH. */
#include "pattern.h"
#include <fnmatch.h>
#include <string.h>

struct span {
    const char *next, *end;
};

struct subject {
    const char *start;
    int flags;
};

enum verdict { DIFFERS, MATCHES, IS_UNCLOSED };

static bool match(const struct subject *, struct span pattern, struct span text);

static int fold(int character, int flags) {
    return flags & FNM_CASEFOLD && character > 0 ? (int)towlower(character) : character;
}

/* Takes a character, which may be escaped. A last backslash gives zero, which matches nothing. */
static int take_literal(struct span *pattern, int flags) {
    if (*pattern->next == '\\' && !(flags & FNM_NOESCAPE) && ++pattern->next == pattern->end)
        return 0;
    return fold(take_character(&pattern->next, pattern->end), flags);
}

/* As `take_literal`, but it also reads `[.x.]` and `[=x=]`. */
static int take_member(struct span *pattern, int flags) {
    const char *at = pattern->next;
    if (pattern->end - at < 5 || at[0] != '[' || !strchr(".=", at[1]) || at[3] != at[1] ||
        at[4] != ']')
        return take_literal(pattern, flags);
    pattern->next += 5;
    return fold(at[2], flags);
}

/* Takes a bracket, whose `[` has been taken already. */
static enum verdict match_bracket(struct span *pattern, int character, int flags) {
    bool is_negated = pattern->next != pattern->end && strchr("!^", *pattern->next), is_in = false;
    pattern->next += is_negated;
    for (const char *first = pattern->next; pattern->next != pattern->end;) {
        const char *at = pattern->next;
        if (*at == ']' && at != first) {
            pattern->next++;
            return is_in != is_negated ? MATCHES : DIFFERS;
        }
        char name[16] = "";
        size_t size =
            at[0] == '[' && at[1] == ':' ? strspn(at + 2, "abcdefghijklmnopqrstuvwxy") : 0;
        if (size && !strncmp(at + 2 + size, ":]", 2)) {
            wctype_t class = wctype(memcpy(name, at + 2, smaller(size, sizeof name - 1)));
            if (!class && !is_in)
                return DIFFERS;
            is_in |= character > 0 && iswctype(character, class);
            pattern->next += size + 4;
            continue;
        }
        int low = take_member(pattern, flags), high = low, folded = fold(character, flags);
        if (pattern->end - pattern->next >= 2 && *pattern->next == '-' && pattern->next[1] != ']') {
            pattern->next++;
            high = take_member(pattern, flags);
        }
        is_in |= folded >= low && folded <= high;
    }
    return IS_UNCLOSED;
}

/* Whether only a literal can match the text's next character. */
static bool needs_literal(const struct subject *subject, const char *next) {
    bool is_path = subject->flags & FNM_PATHNAME;
    bool starts_name = next == subject->start || (is_path && next[-1] == '/');
    return (is_path && *next == '/') ||
           (subject->flags & FNM_PERIOD && starts_name && *next == '.');
}

/* Takes one character from the text, and what stands for it from the pattern. */
static bool match_one(const struct subject *subject, struct span *pattern, struct span *text) {
    bool is_special = needs_literal(subject, text->next);
    int character = take_character(&text->next, text->end);
    struct span rest = {pattern->next + 1, pattern->end};
    enum verdict verdict = *pattern->next == '?'   ? MATCHES
                           : *pattern->next == '[' ? match_bracket(&rest, character, subject->flags)
                                                   : IS_UNCLOSED;
    if (verdict == IS_UNCLOSED)
        return take_literal(pattern, subject->flags) == fold(character, subject->flags);
    *pattern = rest;
    return verdict == MATCHES && !is_special;
}

static bool starts_group(struct span pattern) {
    return pattern.end - pattern.next >= 2 && pattern.next[1] == '(' &&
           strchr("?*+@!", *pattern.next);
}

/* The `)`, or with `stops_at_bar` the `|`, that ends this level of a group. Null if there is none.
 */
static const char *end_of_level(struct span pattern, bool stops_at_bar) {
    for (int depth = 0; pattern.next != pattern.end;) {
        depth += starts_group(pattern);
        char symbol = *pattern.next++;
        if ((symbol == '|' && stops_at_bar && !depth) || (symbol == ')' && !depth--))
            return pattern.next - 1;
        if (symbol == '[')
            match_bracket(&pattern, 0, FNM_NOESCAPE);
    }
    return NULL;
}

/* Matches a pattern that starts with a group, such as `+(a|b)`, which ends at `close`. */
static bool match_group(const struct subject *subject, struct span pattern, const char *close,
                        struct span text) {
    char kind = *pattern.next;
    struct span rest = {close + 1, pattern.end};
    if ((kind == '?' || kind == '*') && match(subject, rest, text))
        return true;
    for (const char *cut = text.next; cut <= text.end; cut++) {
        bool is_listed = false;
        for (const char *next = pattern.next + 2, *end; next <= close; next = end + 1) {
            end = end_of_level((struct span){next, pattern.end}, true);
            is_listed |= match(subject, (struct span){next, end}, (struct span){text.next, cut});
        }
        if (is_listed == (kind == '!'))
            continue;
        struct span after = {cut, text.end};
        bool can_repeat = (kind == '*' || kind == '+') && cut != text.next;
        if (match(subject, rest, after) || (can_repeat && match(subject, pattern, after)))
            return true;
    }
    return false;
}

/* After a mismatch, only the latest star needs to take one more character. */
static bool match(const struct subject *subject, struct span pattern, struct span text) {
    const char *after_star = NULL, *star_end = NULL, *close;
    for (;;) {
        if (pattern.next == pattern.end) {
            if (text.next == text.end || (subject->flags & FNM_LEADING_DIR && *text.next == '/'))
                return true;
        } else if (subject->flags & FNM_EXTMATCH && starts_group(pattern) &&
                   (close = end_of_level((struct span){pattern.next + 2, pattern.end}, false))) {
            if (match_group(subject, pattern, close, text))
                return true;
        } else if (*pattern.next == '*') {
            if (text.next == text.end || *text.next != '.' || !needs_literal(subject, text.next)) {
                after_star = ++pattern.next;
                star_end = text.next;
                continue;
            }
        } else if (text.next != text.end && match_one(subject, &pattern, &text)) {
            continue;
        }
        if (!after_star || star_end == text.end || needs_literal(subject, star_end))
            return false;
        take_character(&star_end, text.end);
        pattern.next = after_star;
        text.next = star_end;
    }
}

int fnmatch(const char *pattern, const char *text, int flags) {
    return match(&(struct subject){text, flags}, (struct span){pattern, strchr(pattern, '\0')},
                 (struct span){text, strchr(text, '\0')})
               ? 0
               : FNM_NOMATCH;
}
