/* Compiles POSIX's regular expressions, with GNU's escapes and glibc's errors. Jumps are relative,
 * so the code of a part can be moved or copied. */
#include "pattern.h"
#include <ctype.h>
#include <regex.h>
#include <string.h>

#define LARGEST_PROGRAM (1 << 22)
#define UNBOUNDED (-1)

struct parser {
    const char *next, *end;
    int flags, error;
    bool is_extended;
    int group_count, depth;
    /* The bits of the groups that a back-reference may name here. */
    unsigned closed_groups;
    struct __hal_regex *program;
    int size, capacity;
};

static void parse_alternatives(struct parser *);

/* Keeps the first error, and skips the rest of the pattern. */
static void refuse(struct parser *parser, int error) {
    parser->error = parser->error ?: error;
    parser->next = parser->end;
}

static never_inline void insert(struct parser *parser, int at, enum operation operation, int a,
                                int b) {
    if (parser->size == parser->capacity && !parser->error) {
        parser->capacity = 2 * parser->capacity + 16;
        size_t bytes = sizeof *parser->program + parser->capacity * sizeof(struct instruction);
        void *grown = parser->size < LARGEST_PROGRAM ? realloc(parser->program, bytes) : NULL;
        if (grown)
            parser->program = grown;
        else
            refuse(parser, REG_ESPACE);
    }
    if (parser->error)
        return;
    struct instruction *code = parser->program->code;
    for (int i = parser->size++; i > at; i--)
        code[i] = code[i - 1];
    code[at] = (struct instruction){operation, a, b};
}

static void append(struct parser *parser, enum operation operation, int a, int b) {
    insert(parser, parser->size, operation, a, b);
}

/* The size of the operator if it comes next, or zero. In the basic syntax it has a backslash. */
static int operator_size(const struct parser *parser, char symbol) {
    if (parser->is_extended || symbol == '*')
        return *parser->next == symbol;
    return parser->next[0] == '\\' && parser->next[1] == symbol ? 2 : 0;
}

static bool take_operator(struct parser *parser, char symbol) {
    int size = operator_size(parser, symbol);
    parser->next += size;
    return size;
}

static int take_literal(struct parser *parser) {
    int character = take_character(&parser->next, parser->end);
    return parser->flags & REG_ICASE ? upper_case(character) : character;
}

/* Takes a character of a bracket, or a name between `[:` and `:]`, `[=` and `=]` or `[.` and `.]`.
 * Returns the delimiter, if any. */
static char parse_bracket_item(struct parser *parser, int *value) {
    char delimiter = parser->next[0] == '[' ? parser->next[1] : 0, name[32] = "";
    if (!delimiter || !strchr(":=.", delimiter)) {
        *value = take_literal(parser);
        return 0;
    }
    const char *start = parser->next + 2, *end = strstr(start, (char[]){delimiter, ']', 0});
    if (!end || end - start >= sizeof name) {
        refuse(parser, REG_EBRACK);
        return delimiter;
    }
    memcpy(name, start, end - start);
    bool is_case = !strcmp(name, "upper") || !strcmp(name, "lower");
    if (delimiter == ':')
        *value = wctype(is_case && parser->flags & REG_ICASE ? "alpha" : name);
    else if (end - start == 1)
        *value = parser->flags & REG_ICASE ? upper_case(*name) : *name;
    else
        *value = 0;
    parser->next = end + 2;
    return delimiter;
}

static void parse_bracket(struct parser *parser) {
    bool is_negated = *parser->next == '^';
    parser->next += is_negated;
    if (!*parser->next)
        return refuse(parser, REG_BADPAT);
    int start = parser->size;
    if (is_negated && parser->flags & REG_NEWLINE)
        append(parser, RANGE, '\n', '\n');
    for (bool is_first = true; is_first || *parser->next != ']'; is_first = false) {
        if (!*parser->next)
            return refuse(parser, REG_EBRACK);
        if (!is_first && parser->next[0] == '-' && parser->next[1] != ']')
            return refuse(parser, REG_ERANGE);
        int low = 0;
        char kind = parse_bracket_item(parser, &low);
        int high = low;
        if (kind != ':' && kind != '=' && *parser->next == '-' && parser->next[1] != ']') {
            if (!*++parser->next)
                return refuse(parser, REG_EBRACK);
            char end_kind = parse_bracket_item(parser, &high);
            if (end_kind == ':' || end_kind == '=' || (high && low > high))
                return refuse(parser, REG_ERANGE);
        }
        if (!low || !high)
            return refuse(parser, kind == ':' ? REG_ECTYPE : REG_ECOLLATE);
        append(parser, kind == ':' ? CLASS : RANGE, low, high);
    }
    parser->next++;
    insert(parser, start, SET, parser->size - start, is_negated);
}

/* Returns whether the escape can be repeated, which an anchor cannot. */
static bool parse_escape(struct parser *parser) {
    char letter = *parser->next;
    if (!letter) {
        refuse(parser, REG_EESCAPE);
    } else if (letter >= '1' && letter <= '9') {
        parser->next++;
        if (!(parser->closed_groups >> (letter - '0') & 1))
            refuse(parser, REG_ESUBREG);
        append(parser, BACK_REFERENCE, letter - '0', 0);
    } else if (strchr("wWsS", letter)) {
        bool is_word = tolower(*parser->next++) == 'w';
        append(parser, SET, 1 + is_word, !!isupper(letter));
        append(parser, CLASS, wctype(is_word ? "alnum" : "space"), 0);
        if (is_word)
            append(parser, RANGE, '_', '_');
    } else if (strchr("bB<>`'", letter)) {
        append(parser, ANCHOR, *parser->next++, 0);
        return false;
    } else {
        /* As in glibc, REG_ICASE does not fold an escaped ASCII letter. */
        append(parser, CHARACTER, letter > 0 ? *parser->next++ : take_literal(parser), 0);
    }
    return true;
}

static void parse_group(struct parser *parser) {
    int group = ++parser->group_count;
    append(parser, SAVE, 2 * group, 0);
    parser->depth++;
    parse_alternatives(parser);
    parser->depth--;
    if (!take_operator(parser, ')'))
        refuse(parser, REG_EPAREN);
    append(parser, SAVE, 2 * group + 1, 0);
    parser->closed_groups |= group <= 9 ? 1 << group : 0;
}

static bool ends_branch(const struct parser *parser) {
    return !*parser->next || operator_size(parser, '|') ||
           ((parser->depth || !parser->is_extended) && operator_size(parser, ')'));
}

/* Returns whether the atom can be repeated. */
static bool parse_atom(struct parser *parser, bool starts_branch) {
    char first = *parser->next;
    if (operator_size(parser, '{') || (parser->is_extended && strchr("*+?", first))) {
        refuse(parser, REG_BADRPT);
    } else if (take_operator(parser, '(')) {
        parse_group(parser);
    } else if (first == '\\' || first == '[') {
        parser->next++;
        return first == '\\' ? parse_escape(parser) : (parse_bracket(parser), true);
    } else if (first == '.') {
        parser->next++;
        bool excludes_newline = parser->flags & REG_NEWLINE;
        append(parser, SET, 1 + excludes_newline, true);
        append(parser, RANGE, 0, 0);
        if (excludes_newline)
            append(parser, RANGE, '\n', '\n');
    } else {
        int character = take_literal(parser);
        bool is_anchor = (first == '^' && (parser->is_extended || starts_branch)) ||
                         (first == '$' && (parser->is_extended || ends_branch(parser)));
        append(parser, is_anchor ? ANCHOR : CHARACTER, character, 0);
        return !is_anchor;
    }
    return true;
}

static int take_count(struct parser *parser, int if_absent) {
    int count = isdigit(*parser->next) ? 0 : if_absent;
    while (isdigit(*parser->next))
        count = smaller(count * 10 + *parser->next++ - '0', RE_DUP_MAX + 1);
    return count;
}

static void parse_interval(struct parser *parser, int *least, int *most) {
    const char *start = parser->next;
    *most = *least = take_count(parser, 0);
    if (*parser->next == ',') {
        parser->next++;
        *most = take_count(parser, UNBOUNDED);
    }
    if (parser->next == start || !take_operator(parser, '}')) {
        bool has_end =
            strpbrk(parser->next, ",") || strstr(parser->next, &"\\}"[parser->is_extended]);
        refuse(parser, has_end ? REG_BADBR : REG_EBRACE);
    } else if (*most != UNBOUNDED && *least > *most) {
        refuse(parser, REG_BADBR);
    } else if (*least > RE_DUP_MAX || *most > RE_DUP_MAX) {
        refuse(parser, REG_ESIZE);
    }
}

/* Repeats the code from `start` on. The SPLITs for the optional copies come before them all, and
 * each skips one copy fewer than the last, so that the most copies are tried first. */
static void repeat(struct parser *parser, int start, int least, int most) {
    int size = parser->size - start, copies = most == UNBOUNDED ? larger(least, 1) : most;
    for (long i = 0; i < (copies - 1L) * size && !parser->error; i++) {
        struct instruction copy = parser->program->code[start + i];
        append(parser, copy.operation, copy.a, copy.b);
    }
    if (!copies)
        parser->size = start;
    if (most == UNBOUNDED)
        append(parser, SPLIT, -size, 1);
    int optional = copies - least, first = start + least * size;
    for (int i = 0; i < optional; i++)
        append(parser, SPLIT, 0, 0);
    if (parser->error || !optional)
        return;
    struct instruction *code = parser->program->code + first;
    memmove(code + optional, code, (parser->size - first - optional) * sizeof *code);
    for (int i = 0; i < optional; i++) {
        int skip = (optional - i) * (size + 1) + (most == UNBOUNDED);
        code[i] = (struct instruction){SPLIT, 1, skip};
    }
}

static void parse_repetitions(struct parser *parser, int start) {
    for (;;) {
        int least = 0, most = UNBOUNDED;
        if (take_operator(parser, '+'))
            least = 1;
        else if (take_operator(parser, '?'))
            most = 1;
        else if (take_operator(parser, '{'))
            parse_interval(parser, &least, &most);
        else if (!take_operator(parser, '*'))
            return;
        if (!parser->is_extended && (operator_size(parser, '*') || operator_size(parser, '{')))
            refuse(parser, REG_BADRPT);
        if (!parser->error)
            repeat(parser, start, least, most);
    }
}

static void parse_alternatives(struct parser *parser) {
    unsigned closed_before = parser->closed_groups, closed_in_any = 0;
    /* The jumps to the end form a list through their distances, until the end is known. */
    int last_jump = -1;
    for (bool is_first = true;; is_first = false) {
        int branch = parser->size;
        parser->closed_groups = closed_before;
        for (const char *first = parser->next; !ends_branch(parser);) {
            int atom = parser->size;
            if (parse_atom(parser, parser->next == first))
                parse_repetitions(parser, atom);
        }
        closed_in_any |= parser->closed_groups;
        if (!take_operator(parser, '|'))
            break;
        /* As in glibc, an empty first alternative is tried last. */
        int size = parser->size - branch;
        bool waits = is_first && !size;
        insert(parser, branch, SPLIT, waits ? 2 : 1, waits ? 1 : size + 2);
        append(parser, JUMP, last_jump, 0);
        last_jump = parser->size - 1;
    }
    parser->closed_groups = closed_in_any;
    while (last_jump >= 0 && !parser->error) {
        int *distance = &parser->program->code[last_jump].a, earlier = *distance;
        *distance = parser->size - last_jump;
        last_jump = earlier;
    }
}

int regcomp(regex_t *regex, const char *pattern, int flags) {
    struct parser parser = {pattern, pattern + strlen(pattern), flags,
                            .is_extended = flags & REG_EXTENDED};
    parse_alternatives(&parser);
    if (*parser.next)
        refuse(&parser, REG_EPAREN);
    append(&parser, MATCH, 0, 0);
    *regex = (regex_t){parser.program, .re_nsub = parser.group_count};
    if (parser.error) {
        regfree(regex);
        return parser.error;
    }
    struct __hal_regex *program = parser.program;
    *program = (struct __hal_regex){flags};
    for (struct instruction *next = program->code; next->operation != MATCH; next++) {
        if (next->operation == SPLIT)
            next->number = program->split_count++;
        program->has_back_references |= next->operation == BACK_REFERENCE;
    }
    return 0;
}

void regfree(regex_t *regex) {
    free(regex->__program);
    regex->__program = NULL;
}
