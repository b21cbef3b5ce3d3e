/* The texts of --help and --usage, in glibc's layout. */
#include "options.h"
#include "paragraphs.h"
#include <stdlib.h>
#include <string.h>

enum { HEADER_COLUMN = 1, SHORT_COLUMN = 2, LONG_COLUMN = 6, USAGE_COLUMN = 12, DOC_COLUMN = 29 };

weak const char *argp_program_bug_address;

/* A child parser that has a header or a group of its own. */
struct section {
    const struct argp_child *child;
    const struct argp *owner;
    const struct section *parent;
};

/* An option with its aliases, or a header. */
struct item {
    const struct argp_option *first, *end;
    const struct argp *argp;
    const struct section *section;
    int group;
};

struct help {
    struct paragraphs text;
    const struct argp_state *state;
    struct item *items;
    struct section *sections;
    size_t item_count, section_count;
    /* The first option that has each letter. */
    const struct argp_option *owners[128];
    bool has_written, separates_groups, needs_note;
};

#define EACH_SHOWN(option, item)                                                                   \
    for (const struct argp_option *option = (item)->first; option != (item)->end; option++)        \
        if (!(option->flags & OPTION_HIDDEN))

#define PUT(help, ...) put(help, (const char *[]){__VA_ARGS__, NULL})

static void put(struct help *help, const char **texts) {
    for (; *texts; texts++)
        __hal_wrap(&help->text, *texts, strlen(*texts));
}

static void indent(struct help *help, size_t column) {
    for (size_t i = help->text.column; i < column; i++)
        PUT(help, " ");
}

static void end_line(struct help *help) {
    if (help->text.column)
        PUT(help, "\n");
}

/* The filter's results are few, and are not freed. */
static const char *filter(struct help *help, const struct argp *argp, int key, const char *text) {
    return argp->help_filter ? argp->help_filter(key, text, __hal_argp_input(argp, help->state))
                             : text;
}

/* Counts the items and sections, and stores them if there is an array. */
static void collect(struct help *help, const struct argp *argp, const struct section *section) {
    int group = 0;
    for (const struct argp_option *option = argp->options; is_option(option);) {
        group = option->group ?: group + (!option->name && !option->key);
        struct item item = {option, .argp = argp, section, group};
        do
            if (has_letter(option) && !help->owners[option->key])
                help->owners[option->key] = option;
        while (is_option(++option) && option->flags & OPTION_ALIAS);
        item.end = option;
        if (help->items)
            help->items[help->item_count] = item;
        help->item_count++;
    }
    for (const struct argp_child *child = argp->children; child && child->argp; child++) {
        struct section *own = help->items ? &help->sections[help->section_count] : NULL;
        help->section_count++;
        if (own)
            *own = (struct section){child, argp, section};
        collect(help, child->argp, child->header || child->group ? own : section);
    }
}

static bool owns_letter(const struct help *help, const struct argp_option *option) {
    return has_letter(option) && help->owners[option->key] == option;
}

/* Groups go 0, 1, 2 and so on, and then -3, -2, -1. */
static int compare_groups(unsigned left, unsigned right) {
    return (left > right) - (left < right);
}

static int depth_of(const struct section *section) {
    return section ? 1 + depth_of(section->parent) : 0;
}

static int compare_sections(const struct section *left, const struct section *right) {
    int deeper = depth_of(left) - depth_of(right);
    if (deeper)
        return compare_sections(deeper > 0 ? left->parent : left,
                                deeper < 0 ? right->parent : right)
                   ?: deeper;
    if (left == right)
        return 0;
    return compare_sections(left->parent, right->parent)
               ?: compare_groups(left->child->group, right->child->group)
               ?: left < right ? 1
                               : -1;
}

struct sort_key {
    int outer_group, letter;
    bool is_text, has_letter;
    const char *name;
};

static struct sort_key sort_key(const struct help *help, const struct item *item) {
    struct sort_key key = {item->group};
    for (const struct section *section = item->section; section; section = section->parent)
        key.outer_group = section->child->group;
    EACH_SHOWN(option, item) {
        key.letter = key.letter ?: owns_letter(help, option) ? option->key : 0;
        key.name = key.name ?: option->name;
    }
    if (item->first->flags & OPTION_DOC && key.name) {
        key.is_text = key.name[strspn(key.name, " \t\n")] != '-';
        while (*key.name && !isalnum(*key.name))
            key.name++;
    }
    key.has_letter = key.letter;
    key.letter = key.letter ?: key.name ? *key.name : 0;
    return key;
}

static int compare_items(const void *left_item, const void *right_item, void *help) {
    const struct item *left = left_item, *right = right_item;
    struct sort_key a = sort_key(help, left), b = sort_key(help, right);
    bool are_long = !a.has_letter && !b.has_letter && a.name && b.name;
    int order = compare_groups(a.outer_group, b.outer_group);
    order = order ?: compare_sections(left->section, right->section);
    order = order ?: compare_groups(left->group, right->group);
    order = order ?: a.is_text - b.is_text;
    order = order ?: tolower(a.letter) - tolower(b.letter);
    order = order ?: are_long ? strcasecmp(a.name, b.name) : b.letter - a.letter;
    return order ?: a.has_letter - b.has_letter;
}

static void put_argument(struct help *help, const char *name, int flags, bool is_long) {
    if (name && flags & OPTION_ARG_OPTIONAL)
        PUT(help, is_long ? "[=" : "[", name, "]");
    else if (name)
        PUT(help, is_long ? "=" : " ", name);
}

/* Starts a part of the usage that must not be broken. */
static void make_room(struct help *help, size_t size) {
    PUT(help, help->text.column + size >= LINE_WIDTH ? "\n" : " ");
}

/* Lists the letters without arguments, then those with, and then the long names. */
static void put_option_usage(struct help *help) {
    char letters[COUNT(help->owners)] = "";
    for (int round = 0; round < 3; round++) {
        for (struct item *item = help->items; item != help->items + help->item_count; item++) {
            EACH_SHOWN(option, item) {
                const char *argument = option->arg ?: item->first->arg;
                int flags = option->flags | item->first->flags;
                if (flags & OPTION_NO_USAGE ||
                    !(round == 2 ? !!option->name : owns_letter(help, option)))
                    continue;
                if (round == 0 && !argument)
                    letters[strlen(letters)] = option->key;
                if (round == 0 || (round == 1 && !argument))
                    continue;
                bool has_blank = round == 1 && !(flags & OPTION_ARG_OPTIONAL);
                has_blank ? make_room(help, 6 + strlen(argument)) : PUT(help, " ");
                PUT(help, "[-", (char[]){round == 1 ? option->key : '-', 0},
                    round == 1 ? "" : option->name);
                put_argument(help, argument, flags, round == 2);
                PUT(help, "]");
            }
        }
        if (round == 0 && *letters)
            PUT(help, " [-", letters, "]");
    }
}

/* Each line of an `args_doc` is an alternative. `form` numbers the combinations of them, which
 * `forms` counts. Returns what is left of the number for the next parser. */
static size_t put_operands(struct help *help, const struct argp *argp, size_t form, size_t *forms) {
    const char *line = filter(help, argp, ARGP_KEY_HELP_ARGS_DOC, argp->args_doc);
    size_t count = 1;
    if (line) {
        for (const char *next = line; *next; next++)
            count += *next == '\n';
        for (size_t skipped = form % count; skipped; skipped--)
            line = strchr(line, '\n') + 1;
        make_room(help, 1 + strcspn(line, "\n"));
        __hal_wrap(&help->text, line, strcspn(line, "\n"));
    }
    form /= count;
    *forms *= count;
    for (const struct argp_child *child = argp->children; child && child->argp; child++)
        form = put_operands(help, child->argp, form, forms);
    return form;
}

static void put_usage(struct help *help, const struct argp *argp, bool is_short, const char *name) {
    for (size_t form = 0, forms = 1; form < forms; form++) {
        PUT(help, form ? "  or:  " : "Usage: ", name);
        help->text.margin = USAGE_COLUMN;
        if (!is_short && !form)
            put_option_usage(help);
        else if (help->item_count)
            PUT(help, " [OPTION...]");
        forms = 1;
        put_operands(help, argp, form, &forms);
        PUT(help, "\n");
        help->text.margin = 0;
    }
}

static void put_header(struct help *help, const struct argp *argp, const char *header,
                       bool follows) {
    if (!(header = filter(help, argp, ARGP_KEY_HELP_HEADER, header)))
        return;
    help->separates_groups = true;
    help->text.margin = HEADER_COLUMN;
    if (*header)
        PUT(help, follows ? "\n" : "", header, "\n");
    help->text.margin = 0;
}

/* Writes what comes before one of an item's names. */
static void start_name(struct help *help, const struct item *item, const struct item *previous,
                       bool *has_name, size_t column) {
    if (*has_name) {
        PUT(help, ", ");
    } else {
        if (help->separates_groups && previous && previous->group != item->group)
            PUT(help, "\n");
        const struct section *around = previous ? previous->section : NULL;
        while (around && around != item->section)
            around = around->parent;
        const char *header = item->section && !around ? item->section->child->header : NULL;
        if (header && *header)
            put_header(help, item->section->owner, header, previous);
    }
    *has_name = true;
    indent(help, column);
}

/* Returns whether the item is shown. */
static bool put_item(struct help *help, const struct item *item, const struct item *previous) {
    const struct argp_option *first = item->first;
    bool has_name = false, has_long_name = false, is_text = first->flags & OPTION_DOC;
    EACH_SHOWN(option, item) {
        has_long_name |= option->name && !is_text;
    }
    EACH_SHOWN(option, item) {
        if (!owns_letter(help, option))
            continue;
        start_name(help, item, previous, &has_name, SHORT_COLUMN);
        PUT(help, (char[]){'-', option->key, 0});
        put_argument(help, has_long_name ? NULL : first->arg, first->flags, false);
        help->needs_note |= has_long_name && first->arg;
    }
    EACH_SHOWN(option, item) {
        if (!option->name)
            continue;
        start_name(help, item, previous, &has_name, is_text ? SHORT_COLUMN : LONG_COLUMN);
        PUT(help, is_text ? "" : "--", option->name);
        put_argument(help, is_text ? NULL : first->arg, first->flags, true);
    }
    if (!has_name) {
        bool is_header = !has_letter(first) && !first->name;
        if (is_header)
            put_header(help, item->argp, first->doc, previous);
        return is_header;
    }
    const char *doc = filter(help, item->argp, first->key, first->doc);
    help->text.margin = DOC_COLUMN;
    if (doc && *doc) {
        size_t column = help->text.column;
        column > DOC_COLUMN + 3 ? PUT(help, "\n")
                                : indent(help, column < DOC_COLUMN ? DOC_COLUMN : column + 3);
        PUT(help, doc);
    }
    PUT(help, "\n");
    help->text.margin = 0;
    return true;
}

static void put_paragraph(struct help *help, const char *text, bool is_apart) {
    if (!text)
        return;
    PUT(help, is_apart ? "\n" : "", text);
    end_line(help);
    help->has_written = true;
}

static void put_items(struct help *help, const struct argp *argp) {
    static const char note[] = "Mandatory or optional arguments to long options are also mandatory "
                               "or optional for any corresponding short options.";
    PUT(help, help->has_written ? "\n" : "");
    help->has_written = true;
    const struct item *previous = NULL;
    for (struct item *item = help->items; item != help->items + help->item_count; item++)
        previous = put_item(help, item, previous) ? item : previous;
    if (help->needs_note)
        put_paragraph(help, filter(help, argp, ARGP_KEY_HELP_DUP_ARGS_NOTE, note), true);
}

/* A vertical tab parts a `doc`. Only the first text before one is shown, and every text after. */
static bool put_doc(struct help *help, const struct argp *argp, bool is_after) {
    const char *text = argp->doc, *tab = text ? strchr(text, '\v') : NULL;
    char before[tab ? tab - text + 1 : 1];
    strlcpy(before, tab ? text : "", sizeof before);
    text = is_after ? tab ? tab + 1 : NULL : tab ? before : text;
    text = filter(help, argp, is_after ? ARGP_KEY_HELP_POST_DOC : ARGP_KEY_HELP_PRE_DOC, text);
    put_paragraph(help, text, is_after && help->has_written);
    if (is_after)
        put_paragraph(help, filter(help, argp, ARGP_KEY_HELP_EXTRA, NULL), help->has_written);
    bool is_done = text && !is_after;
    for (const struct argp_child *child = argp->children; child && child->argp && !is_done; child++)
        is_done = put_doc(help, child->argp, is_after);
    return is_done;
}

void __hal_argp_help(const struct argp *argp, const struct argp_state *state, FILE *stream,
                     unsigned flags, const char *name) {
    struct help counts = {0};
    collect(&counts, argp, NULL);
    struct item items[counts.item_count + 1];
    struct section sections[counts.section_count + 1];
    struct help help = {{stream}, state, items, sections};
    collect(&help, argp, NULL);
    qsort_r(items, help.item_count, sizeof *items, compare_items, &help);

    if ((help.has_written = flags & (ARGP_HELP_USAGE | ARGP_HELP_SHORT_USAGE)))
        put_usage(&help, argp, flags & ARGP_HELP_SHORT_USAGE, name);
    if (flags & ARGP_HELP_PRE_DOC)
        put_doc(&help, argp, false);
    if (flags & ARGP_HELP_SEE) {
        PUT(&help, "Try `", name, " --help' or `", name, " --usage' for more information.\n");
        help.has_written = true;
    }
    if (flags & ARGP_HELP_LONG && help.item_count)
        put_items(&help, argp);
    if (flags & ARGP_HELP_POST_DOC)
        put_doc(&help, argp, true);
    if (flags & ARGP_HELP_BUG_ADDR && argp_program_bug_address)
        PUT(&help, help.has_written ? "\n" : "", "Report bugs to ", argp_program_bug_address,
            ".\n");
}
