/* argp's parsing of a command line, on top of getopt, and its reports of errors. */
#include "options.h"
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sysexits.h>

/* getopt returns this plus the index of a long option. */
#define FIRST_LONG 256
#define USAGE_KEY (-3)
#define UNKNOWN ARGP_ERR_UNKNOWN

weak const char *argp_program_version;
weak void (*argp_program_version_hook)(FILE *, struct argp_state *);
weak error_t argp_err_exit_status = EX_USAGE;

/* One `struct argp` of the tree. The array of them has each parent before its children. */
struct group {
    const struct argp *argp;
    void *input, **input_from_parent, **child_inputs, *hook;
    unsigned operand_count;
};

struct target {
    struct group *group;
    int key;
};

struct parser {
    struct argp_state state;
    struct group *groups, *groups_end;
    void **next_input;
    /* getopt's tables, and who takes each of their options. */
    char *letters;
    struct option *options;
    struct target *targets;
    size_t option_count;
    struct getopt_state getopt;
    bool seeks_options;
};

static error_t parse_standard(int key, char *argument, struct argp_state *state) {
    if (key == '?' || key == USAGE_KEY) {
        argp_state_help(state, state->out_stream,
                        key == '?' ? ARGP_HELP_STD_HELP : ARGP_HELP_USAGE | ARGP_HELP_EXIT_OK);
        return 0;
    }
    if (key != 'V')
        return UNKNOWN;
    if (argp_program_version_hook)
        argp_program_version_hook(state->out_stream, state);
    else
        fprintf(state->out_stream, "%s\n", argp_program_version);
    if (!(state->flags & ARGP_NO_EXIT))
        exit(0);
    return 0;
}

static const struct argp help_argp = {
    (const struct argp_option[]){{"help", '?', .doc = "Give this help list", .group = -1},
                                 {"usage", USAGE_KEY, .doc = "Give a short usage message"},
                                 {0}},
    parse_standard};

static const struct argp version_argp = {
    (const struct argp_option[]){{"version", 'V', .doc = "Print program version", .group = -1},
                                 {0}},
    parse_standard};

/* The number of parsers and options in a tree, which bounds the size of every table. */
static size_t count_parts(const struct argp *argp) {
    size_t count = 1;
    for (const struct argp_option *option = argp->options; is_option(option); option++)
        count++;
    for (const struct argp_child *child = argp->children; child && child->argp; child++)
        count += count_parts(child->argp);
    return count;
}

static void add_option(struct parser *parser, struct group *group, const struct argp_option *option,
                       const struct argp_option *original) {
    int colons = !original->arg ? 0 : original->flags & OPTION_ARG_OPTIONAL ? 2 : 1;
    if (has_letter(option) && !parser->targets[option->key].group) {
        parser->targets[option->key] = (struct target){group, option->key};
        strncat(parser->letters, (char[]){option->key, ':', ':'}, 1 + colons);
    }
    if (!option->name)
        return;
    for (size_t i = 0; i < parser->option_count; i++)
        if (!strcmp(parser->options[i].name, option->name))
            return;
    int value = FIRST_LONG + parser->option_count;
    parser->options[parser->option_count++] = (struct option){option->name, colons, NULL, value};
    parser->targets[value] = (struct target){group, option->key ?: original->key};
}

static void add_group(struct parser *parser, const struct argp *argp, void **input) {
    struct group *group = parser->groups_end++;
    *group = (struct group){argp, .input_from_parent = input, .child_inputs = parser->next_input};
    const struct argp_option *original = argp->options;
    for (const struct argp_option *option = original; is_option(option); option++) {
        original = option->flags & OPTION_ALIAS ? original : option;
        if (!(original->flags & OPTION_DOC))
            add_option(parser, group, option, original);
    }
    size_t count = 0;
    while (argp->children && argp->children[count].argp)
        count++;
    parser->next_input += count;
    for (size_t i = 0; i < count; i++)
        add_group(parser, argp->children[i].argp, &group->child_inputs[i]);
}

static error_t call(struct parser *parser, struct group *group, int key, char *argument) {
    if (!group->argp->parser)
        return UNKNOWN;
    struct argp_state *state = &parser->state;
    state->input = group->input;
    state->child_inputs = group->child_inputs;
    state->hook = group->hook;
    state->arg_num = group->operand_count;
    error_t error = group->argp->parser(key, argument, state);
    group->hook = state->hook;
    return error;
}

/* Tells every parser of an event, until one fails. Children hear of an ending first. */
static error_t announce(struct parser *parser, int key) {
    bool is_ending = key == ARGP_KEY_END || key == ARGP_KEY_SUCCESS || key == ARGP_KEY_FINI;
    for (long i = 0; i < parser->groups_end - parser->groups; i++) {
        struct group *group = is_ending ? parser->groups_end - 1 - i : parser->groups + i;
        if (key == ARGP_KEY_INIT) {
            group->input = *group->input_from_parent;
            if (!group->argp->parser && group->argp->children)
                *group->child_inputs = group->input;
        }
        if (key == ARGP_KEY_NO_ARGS && group->operand_count)
            continue;
        error_t error = call(parser, group, key, NULL);
        if (error && error != UNKNOWN && key != ARGP_KEY_ERROR && key != ARGP_KEY_FINI)
            return error;
    }
    return 0;
}

/* Calls getopt with our own state, so that a parser can itself use getopt or argp. */
static int next_option(struct parser *parser, char **argument) {
    struct argp_state *state = &parser->state;
    struct getopt_state outer = __hal_getopt;
    int index = optind, reports = opterr, offender = optopt;
    char *outer_argument = optarg;
    __hal_getopt = parser->getopt;
    __hal_getopt.offender = -1;
    optind = state->next;
    opterr = !(state->flags & ARGP_NO_ERRS);
    int result = (state->flags & ARGP_LONG_ONLY ? getopt_long_only : getopt_long)(
        state->argc, state->argv, parser->letters, parser->options, NULL);
    state->next = optind;
    *argument = optarg;
    parser->getopt = __hal_getopt;
    __hal_getopt = outer;
    optind = index, opterr = reports, optopt = offender, optarg = outer_argument;
    return result;
}

/* Offers the operand before `state.next` to each parser in turn. */
static error_t give_operand(struct parser *parser) {
    struct argp_state *state = &parser->state;
    int index = state->next - 1;
    for (struct group *group = parser->groups; group != parser->groups_end; group++) {
        state->next = index + 1;
        error_t error = call(parser, group, ARGP_KEY_ARG, state->argv[index]);
        if (error == UNKNOWN) {
            state->next = index;
            if (!(error = call(parser, group, ARGP_KEY_ARGS, NULL)))
                state->next = state->argc;
        }
        if (!error && state->next > index)
            group->operand_count += state->next - index;
        else if (!error)
            parser->seeks_options = true;
        if (error != UNKNOWN)
            return error;
    }
    return UNKNOWN;
}

static error_t give_option(struct parser *parser, int value, char *argument) {
    struct target target = parser->targets[value];
    error_t error = call(parser, target.group, target.key, argument);
    if (error == UNKNOWN)
        argp_error(&parser->state, "-%s%s: (PROGRAM ERROR) Option should have been recognized!?",
                   value < FIRST_LONG ? (char[]){value, 0} : "-",
                   value < FIRST_LONG ? "" : parser->options[value - FIRST_LONG].name);
    return error;
}

/* Stops at the end, at an error, or at an operand that no parser takes. */
static error_t read_arguments(struct parser *parser) {
    struct argp_state *state = &parser->state;
    for (error_t error = 0;;) {
        int value = -1;
        char *argument;
        if (state->next < state->quoted)
            state->quoted = 0;
        if (parser->seeks_options && !state->quoted) {
            value = next_option(parser, &argument);
            if (parser->getopt.offender != -1)
                return UNKNOWN;
            parser->seeks_options = value != -1;
            if (value == -1 && state->next > 1 && !strcmp(state->argv[state->next - 1], "--"))
                state->quoted = state->next;
        }
        if (value == -1 && (state->next >= state->argc || state->flags & ARGP_NO_ARGS))
            return 0;
        state->next += value == -1;
        if ((error = value <= 1 ? give_operand(parser) : give_option(parser, value, argument)))
            return value <= 1 && error == UNKNOWN ? 0 : error;
    }
}

static error_t finish(struct parser *parser, error_t error, int *end) {
    struct argp_state *state = &parser->state;
    if (!error && end)
        *end = state->next;
    if (!error && state->next == state->argc) {
        error = announce(parser, ARGP_KEY_NO_ARGS) ?: announce(parser, ARGP_KEY_END);
    } else if (!error && !end) {
        argp_failure(state, 0, 0, "Too many arguments");
        error = UNKNOWN;
    }
    if (error == UNKNOWN)
        argp_state_help(state, state->err_stream, ARGP_HELP_STD_ERR);
    error = announce(parser, error ? ARGP_KEY_ERROR : ARGP_KEY_SUCCESS) ?: error;
    announce(parser, ARGP_KEY_FINI);
    return error == UNKNOWN ? EINVAL : error;
}

error_t argp_parse(const struct argp *argp, int count, char **arguments, unsigned flags, int *end,
                   void *input) {
    bool has_version = argp_program_version || argp_program_version_hook;
    struct argp_child children[] = {
        {argp}, {&help_argp}, {has_version ? &version_argp : NULL}, {0}};
    struct argp with_help = {.children = children + !argp};
    argp = !(flags & ARGP_NO_HELP) ? &with_help : argp ?: &(struct argp){0};

    size_t size = count_parts(argp) + 1;
    struct group groups[size];
    void *inputs[size];
    char letters[3 * size];
    struct option options[size];
    struct target targets[FIRST_LONG + size];
    memset(inputs, 0, sizeof inputs);
    memset(options, 0, sizeof options);
    memset(targets, 0, sizeof targets);
    strcpy(letters, flags & ARGP_IN_ORDER ? "-" : flags & ARGP_NO_ARGS ? "+" : "");
    struct parser parser = {{argp, count, arguments, .flags = flags, .err_stream = stderr,
                             .out_stream = stdout, .pstate = &parser},
                            groups,
                            groups,
                            inputs,
                            letters,
                            options,
                            targets,
                            .seeks_options = true};
    add_group(&parser, argp, &input);
    error_t error = announce(&parser, ARGP_KEY_INIT);
    if (error)
        return error;

    char *name = count && arguments[0] ? arguments[0] : program_invocation_short_name;
    if (flags & ARGP_PARSE_ARGV0 && flags & ARGP_NO_ERRS) {
        /* getopt skips the first argument, and needs it only for its messages. */
        parser.state.argv--;
        parser.state.argc++;
        name = program_invocation_short_name;
    }
    parser.state.name = strrchr(name, '/') ? strrchr(name, '/') + 1 : name;
    return finish(&parser, read_arguments(&parser), end);
}

void *__hal_argp_input(const struct argp *argp, const struct argp_state *state) {
    struct parser *parser = state ? state->pstate : NULL;
    for (size_t i = 0; parser && parser->groups + i != parser->groups_end; i++)
        if (parser->groups[i].argp == argp)
            return parser->groups[i].input;
    return NULL;
}

static const char *name_in(const struct argp_state *state) {
    return state ? state->name : program_invocation_short_name;
}

static bool has_flag(const struct argp_state *state, unsigned flag) {
    return state && state->flags & flag;
}

void argp_help(const struct argp *argp, FILE *stream, unsigned flags, char *name) {
    if (stream)
        __hal_argp_help(argp, NULL, stream, flags, name);
}

void argp_state_help(const struct argp_state *state, FILE *stream, unsigned flags) {
    if (!stream || has_flag(state, ARGP_NO_ERRS))
        return;
    __hal_argp_help(state ? state->root_argp : &(struct argp){0}, state, stream, flags,
                    name_in(state));
    if (flags & (ARGP_HELP_EXIT_ERR | ARGP_HELP_EXIT_OK) && !has_flag(state, ARGP_NO_EXIT))
        exit(flags & ARGP_HELP_EXIT_ERR ? argp_err_exit_status : 0);
}

void argp_usage(const struct argp_state *state) {
    argp_state_help(state, stderr, ARGP_HELP_STD_USAGE);
}

/* Returns the stream, or null if errors are not to be reported. */
static FILE *report(const struct argp_state *state, int number, const char *format, va_list list) {
    FILE *stream = state ? state->err_stream : stderr;
    if (!stream || has_flag(state, ARGP_NO_ERRS))
        return NULL;
    fprintf(stream, format ? "%s: " : "%s", name_in(state));
    if (format)
        vfprintf(stream, format, list);
    fprintf(stream, number ? ": %s\n" : "\n", strerror(number));
    return stream;
}

void argp_error(const struct argp_state *state, const char *format, ...) {
    va_list list;
    va_start(list, format);
    argp_state_help(state, report(state, 0, format, list), ARGP_HELP_STD_ERR);
}

void argp_failure(const struct argp_state *state, int status, int number, const char *format, ...) {
    va_list list;
    va_start(list, format);
    if (report(state, number, format, list) && status && !has_flag(state, ARGP_NO_EXIT))
        exit(status);
}
