/* getopt and getopt_long, with GNU's reordering of operands and its messages. */
#include "options.h"
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A long option that is not one, where a short one may be meant. */
#define TRY_SHORT (-2)

/* A program may define these itself. */
weak char *optarg;
weak int optind = 1, opterr = 1, optopt = '?';

struct getopt_state __hal_getopt;
#define state __hal_getopt

struct call {
    int count;
    char **arguments;
    const char *letters;
    const struct option *options;
    int *option_index;
    bool takes_single_dash;
};

#define COMPLAIN(call, format, ...)                                                                \
    if (opterr && *(call)->letters != ':')                                                         \
    fprintf(stderr, "%s: " format, (call)->arguments[0], __VA_ARGS__)

static bool is_operand(const char *argument) {
    return argument[0] != '-' || !argument[1];
}

/* Moves the options that were read since the waiting operands to before those operands. */
static void move_operands(char **arguments) {
    for (; state.operands_end < optind; state.operands_start++, state.operands_end++) {
        char *option = arguments[state.operands_end];
        for (int i = state.operands_end; i > state.operands_start; i--)
            arguments[i] = arguments[i - 1];
        arguments[state.operands_start] = option;
    }
}

/* Steps to the next argument that needs an answer, and says whether there is one. */
static bool find_next(const struct call *call) {
    state.operands_end = smaller(state.operands_end, optind);
    state.operands_start = smaller(state.operands_start, optind);
    move_operands(call->arguments);
    while (state.order == PERMUTE && optind < call->count && is_operand(call->arguments[optind]))
        state.operands_end = ++optind;
    if (optind < call->count && !strcmp(call->arguments[optind], "--")) {
        optind++;
        move_operands(call->arguments);
        state.operands_end = optind = call->count;
    }
    if (optind < call->count)
        return true;
    optind = state.operands_start;
    return false;
}

static bool differ(const struct call *call, const struct option *a, const struct option *b) {
    return call->takes_single_dash || a->has_arg != b->has_arg || a->flag != b->flag ||
           a->val != b->val;
}

/* The option with this name, or else the first that starts with it. */
static const struct option *find_long(const struct call *call, const char *name, size_t size,
                                      bool *is_ambiguous) {
    const struct option *found = NULL;
    for (const struct option *option = call->options; option->name; option++) {
        if (strncmp(option->name, name, size))
            continue;
        if (!option->name[size]) {
            *is_ambiguous = false;
            return option;
        }
        *is_ambiguous |= found && differ(call, found, option);
        found = found ? found : option;
    }
    return found;
}

static void list_possibilities(const struct call *call, const char *dashes, const char *name,
                               size_t size, const struct option *first) {
    fprintf(stderr, "%s: option '%s%s' is ambiguous; possibilities:", call->arguments[0], dashes,
            name);
    for (const struct option *option = first; option->name; option++)
        if (!strncmp(option->name, name, size) && (option == first || differ(call, first, option)))
            fprintf(stderr, " '%s%s'", dashes, option->name);
    fputc('\n', stderr);
}

static int read_long(const struct call *call, const char *dashes, char *name) {
    size_t size = strcspn(name, "=");
    bool is_ambiguous = false;
    const struct option *option = find_long(call, name, size, &is_ambiguous);
    if (!option && !dashes[1] && strchr(call->letters, *name))
        return TRY_SHORT;
    optind++;
    if (!option || is_ambiguous) {
        if (!option) {
            COMPLAIN(call, "unrecognized option '%s%s'\n", dashes, name);
        } else if (opterr && *call->letters != ':') {
            list_possibilities(call, dashes, name, size, option);
        }
        state.offender = 0;
        return '?';
    }
    if (name[size] && option->has_arg == no_argument) {
        COMPLAIN(call, "option '%s%s' doesn't allow an argument\n", dashes, option->name);
        state.offender = option->val;
        return '?';
    }
    if (name[size]) {
        optarg = name + size + 1;
    } else if (option->has_arg == required_argument) {
        if (optind >= call->count) {
            COMPLAIN(call, "option '%s%s' requires an argument\n", dashes, option->name);
            state.offender = option->val;
            return *call->letters == ':' ? ':' : '?';
        }
        optarg = call->arguments[optind++];
    }
    if (call->option_index)
        *call->option_index = option - call->options;
    if (!option->flag)
        return option->val;
    *option->flag = option->val;
    return 0;
}

static int read_short(const struct call *call) {
    char letter = *state.cluster++;
    const char *known = letter == ':' || letter == ';' ? NULL : strchr(call->letters, letter);
    optind += !*state.cluster;
    if (!known) {
        COMPLAIN(call, "invalid option -- '%c'\n", letter);
        state.offender = letter;
        return '?';
    }
    if (known[1] != ':')
        return letter;
    if (*state.cluster) {
        optarg = state.cluster;
        optind++;
    } else if (known[2] != ':' && optind < call->count) {
        optarg = call->arguments[optind++];
    } else if (known[2] != ':') {
        COMPLAIN(call, "option requires an argument -- '%c'\n", letter);
        state.offender = letter;
        letter = *call->letters == ':' ? ':' : '?';
    }
    state.cluster = NULL;
    return letter;
}

static int read_option(struct call *call) {
    char prefix = *call->letters;
    call->letters += prefix == '+' || prefix == '-';
    if (!optind || !state.has_started) {
        state.has_started = true;
        state.operands_start = state.operands_end = optind = optind ? optind : 1;
        state.cluster = NULL;
        state.order = prefix == '-'                                ? RETURN_OPERANDS
                      : prefix == '+' || getenv("POSIXLY_CORRECT") ? STOP_AT_OPERAND
                                                                   : PERMUTE;
    }
    if (state.cluster && *state.cluster)
        return read_short(call);
    if (optind > call->count || !find_next(call))
        return -1;
    char *argument = call->arguments[optind];
    if (is_operand(argument)) {
        if (state.order == STOP_AT_OPERAND)
            return -1;
        optarg = call->arguments[optind++];
        return 1;
    }
    if (call->options && argument[1] == '-')
        return read_long(call, "--", argument + 2);
    if (call->options && call->takes_single_dash &&
        (argument[2] || !strchr(call->letters, argument[1]))) {
        int result = read_long(call, "-", argument + 1);
        if (result != TRY_SHORT)
            return result;
    }
    state.cluster = argument + 1;
    return read_short(call);
}

static int next_option(struct call call) {
    optarg = NULL;
    int result = call.count < 1 ? -1 : read_option(&call);
    optopt = state.offender;
    return result;
}

int getopt(int count, char *const *arguments, const char *letters) {
    return next_option((struct call){count, (char **)arguments, letters});
}

int getopt_long(int count, char *const *arguments, const char *letters,
                const struct option *options, int *index) {
    return next_option((struct call){count, (char **)arguments, letters, options, index});
}

int getopt_long_only(int count, char *const *arguments, const char *letters,
                     const struct option *options, int *index) {
    return next_option((struct call){count, (char **)arguments, letters, options, index, true});
}
