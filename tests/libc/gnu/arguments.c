/* argp: the order of its calls, its errors, and its help. */
#define _GNU_SOURCE
#include "../sweep.h"
#include <argp.h>
#include <stdlib.h>

static error_t parse(int key, char *argument, struct argp_state *state) {
    note("%s: key %x %s, next %d, number %u", (char *)state->input, key, argument ?: "-",
         state->next, state->arg_num);
    if (key == ARGP_KEY_INIT && *(char *)state->input == 'p') {
        state->child_inputs[0] = "child";
        state->out_stream = stderr;
    }
    if (key == 'o' && *argument == 'x')
        argp_error(state, "bad %s", argument);
    return key == ARGP_KEY_ARGS || (key == ARGP_KEY_ARG && state->arg_num) ? ARGP_ERR_UNKNOWN : 0;
}

static const struct argp child = {
    (const struct argp_option[]){{"depth", 'd', "N", 0, "How deep to go"}, {0}}, parse};

static const struct argp parent = {
    (const struct argp_option[]){
        {"verbose", 'v', 0, 0, "Say more"},
        {"quiet", 'q', 0, 0, "Say less"},
        {"silent", 's', 0, OPTION_ALIAS},
        {"Verify", 'V' + 256, 0, OPTION_HIDDEN},
        {0, 0, 0, 0, "Where the results go:"},
        {"output", 'o', "FILE", 0,
         "Write to FILE, whose name may be so long that this sentence takes a second line"},
        {"colour-of-the-margins", 300, "WHEN", OPTION_ARG_OPTIONAL, "Use colour\nor do not"},
        {0, 'x', "N", OPTION_ARG_OPTIONAL, "Repeat"},
        {"NAME", 0, 0, OPTION_DOC | OPTION_NO_USAGE, "What to read"},
        {0}},
    parse, "NAME...\n-x PATTERN", "Reads things.\vThat is all.",
    (const struct argp_child[]){{&child, 0, "Searching:"}, {0}}};

const char *argp_program_version = "tool 1.0";
const char *argp_program_bug_address = "the authors";

void sweep_argp(void) {
    static char *const words[] = {"-v",  "-qs",    "-o",      "-ox", "--out=f", "--ver",
                                  "-x3", "--col",  "-d",      "-z",  "--",      "one",
                                  "two", "--help", "--usage", "-V",  "-?"};
    static const int modes[] = {0, 0, ARGP_IN_ORDER, ARGP_NO_ARGS, ARGP_NO_HELP, ARGP_NO_ERRS};
    FILE *real_stderr = stderr;
    for (int round = 0; round < 40 * SCALE; round++) {
        char *arguments[8] = {"bin/tool"}, *messages;
        size_t size;
        int count = 1 + below(4), end = -1, mode = modes[below(COUNT(modes))];
        for (int i = 1; i < count; i++)
            note("word %s", arguments[i] = words[below(COUNT(words))]);
        stderr = open_memstream(&messages, &size);
        int error = argp_parse(&parent, count, arguments, mode | ARGP_NO_EXIT,
                               below(2) ? &end : NULL, "parent");
        fclose(stderr);
        note("mode %d: %d %d %s", mode, error, end, messages);
        free(messages);
    }
    stderr = real_stderr;
    argp_help(&parent, stdout, ARGP_HELP_USAGE | ARGP_HELP_LONG | ARGP_HELP_DOC, "tool");
    finish("argp");
}
