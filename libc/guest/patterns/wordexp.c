/* The shell's expansion of words: quotes, `~`, `$NAME`, `${NAME}`, splitting and patterns. A
 * command, arithmetic or an operator inside `${}` is refused, and named in the job's result. */
#include "runtime.h"
#include <ctype.h>
#include <glob.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <wordexp.h>

#define BLANKS " \t\n"

struct expander {
    const char *next;
    wordexp_t *words;
    int flags, error;
    /* The word so far, which is null until it has a character or a quote. */
    char *word;
    size_t size;
    bool is_pattern;
};

static void add_bytes(struct expander *expander, const char *bytes, size_t size) {
    char *grown = realloc(expander->word, expander->size + size + 1);
    if (grown)
        *(char *)mempcpy((expander->word = grown) + expander->size, bytes, size) = '\0';
    expander->size += grown ? size : 0;
    expander->error = grown ? expander->error : WRDE_NOSPACE;
}

static void add_word(struct expander *expander, const char *word) {
    wordexp_t *words = expander->words;
    size_t count = words->we_offs + words->we_wordc;
    char **grown = realloc(words->we_wordv, (count + 2) * sizeof *grown);
    words->we_wordv = grown ?: words->we_wordv;
    if (grown && (grown[count] = strdup(word)))
        grown[words->we_offs + ++words->we_wordc] = NULL;
    else
        expander->error = WRDE_NOSPACE;
}

static void end_word(struct expander *expander) {
    glob_t paths = {0};
    if (expander->word && (!expander->is_pattern || glob(expander->word, 0, NULL, &paths)))
        add_word(expander, expander->word);
    for (size_t i = 0; i < paths.gl_pathc; i++)
        add_word(expander, paths.gl_pathv[i]);
    globfree(&paths);
    free(expander->word);
    expander->word = NULL;
    expander->size = expander->is_pattern = 0;
}

static void refuse(struct expander *expander, bool is_command) {
    expander->error = is_command ? WRDE_CMDSUB : WRDE_SYNTAX;
    if (!is_command || !(expander->flags & WRDE_NOCMD))
        __hal_unsupported("wordexp");
}

static void expand_variable(struct expander *expander, bool is_quoted) {
    bool has_braces = *expander->next == '{';
    const char *start = expander->next + has_braces, *end = start;
    while (isalnum(*end) || *end == '_')
        end++;
    if (*start && strchr("(#$*@0123456789", *start))
        return refuse(expander, *start == '(' && start[1] != '(');
    if (has_braces && (end == start || *end != '}'))
        return refuse(expander, false);
    if (end == start)
        return add_bytes(expander, "$", 1);
    expander->next = end + has_braces;
    const char *value = getenv(strndupa(start, end - start));
    if (!value && expander->flags & WRDE_UNDEF)
        expander->error = WRDE_BADVAL;
    for (; value && *value; value++)
        !is_quoted &&strchr(BLANKS, *value) ? end_word(expander) : add_bytes(expander, value, 1);
}

static void expand_home(struct expander *expander) {
    size_t size = strcspn(expander->next, "/:" BLANKS);
    struct passwd *user = size ? getpwnam(strndupa(expander->next, size)) : getpwuid(getuid());
    const char *home = (size ? NULL : getenv("HOME")) ?: user ? user->pw_dir : NULL;
    add_bytes(expander, home ?: "~", strlen(home ?: "~"));
    expander->next += home ? size : 0;
}

static void expand(struct expander *expander) {
    char quote = 0;
    while (*expander->next && !expander->error) {
        char symbol = *expander->next++;
        if (symbol == quote || (!quote && (symbol == '\'' || symbol == '"'))) {
            quote ^= symbol;
            add_bytes(expander, "", 0);
        } else if (quote == '\'') {
            add_bytes(expander, &symbol, 1);
        } else if (symbol == '\\' && (!quote || strchr("$`\"\\\n", *expander->next))) {
            expander->error = *expander->next ? 0 : WRDE_SYNTAX;
            if (*expander->next++ != '\n')
                add_bytes(expander, expander->next - 1, 1);
            expander->next -= !!expander->error;
        } else if (symbol == '$' || symbol == '`') {
            symbol == '$' ? expand_variable(expander, quote) : refuse(expander, true);
        } else if (!quote && strchr("\n|&;<>(){}", symbol)) {
            expander->error = WRDE_BADCHAR;
        } else if (!quote && isblank(symbol)) {
            end_word(expander);
        } else if (!quote && symbol == '~' && !expander->size) {
            expand_home(expander);
        } else {
            expander->is_pattern |= !quote && strchr("*?[", symbol);
            add_bytes(expander, &symbol, 1);
        }
    }
    end_word(expander);
    expander->error = expander->error ?: quote ? WRDE_SYNTAX : 0;
}

void wordfree(wordexp_t *words) {
    while (words->we_wordv && words->we_wordc)
        free(words->we_wordv[words->we_offs + --words->we_wordc]);
    free(words->we_wordv);
    words->we_wordv = NULL;
}

int wordexp(const char *text, wordexp_t *words, int flags) {
    if (flags & WRDE_REUSE)
        wordfree(words);
    if (!(flags & WRDE_APPEND)) {
        size_t reserved = flags & WRDE_DOOFFS ? words->we_offs : 0;
        *words = (wordexp_t){0, calloc(reserved + 1, sizeof(char *)), reserved};
    }
    size_t before = words->we_wordc;
    struct expander expander = {text, words, flags, words->we_wordv ? 0 : WRDE_NOSPACE};
    expand(&expander);
    while (expander.error && words->we_wordc > before) {
        char **last = &words->we_wordv[words->we_offs + --words->we_wordc];
        free(*last);
        *last = NULL;
    }
    return expander.error;
}
