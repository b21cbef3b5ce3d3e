/* What getopt and the parts of argp share. */
#ifndef HAL_OPTIONS_H
#define HAL_OPTIONS_H

#include "runtime.h"
#include <argp.h>

/* What getopt remembers between calls, beside its public variables. */
struct getopt_state {
    /* The short options that remain in the current argument. */
    char *cluster;
    /* The operands that have been passed over, and that wait to be moved behind the options. */
    int operands_start, operands_end;
    /* What the last error was about. glibc shows it in optopt from the first call on. */
    int offender;
    bool has_started;
    enum { PERMUTE, STOP_AT_OPERAND, RETURN_OPERANDS } order;
};

extern struct getopt_state __hal_getopt;

/* The input that a parser gets, or null outside `argp_parse`. */
void *__hal_argp_input(const struct argp *, const struct argp_state *);

/* Writes the help that the flags ask for. The state may be null. */
void __hal_argp_help(const struct argp *, const struct argp_state *, FILE *, unsigned flags,
                     const char *name);

static always_inline bool is_option(const struct argp_option *option) {
    return option && (option->key || option->name || option->doc || option->group);
}

static always_inline bool has_letter(const struct argp_option *option) {
    return !(option->flags & OPTION_DOC) && isprint(option->key);
}

#endif
