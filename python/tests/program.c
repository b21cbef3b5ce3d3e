/* Copies its standard input, and prints its arguments, the variable V and the file `in`. Some first
 * arguments make it do more. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void copy(FILE *file) {
    for (int byte; file && (byte = getc(file)) != EOF;)
        putchar(byte);
}

int main(int argc, char **argv) {
    copy(stdin);
    for (int index = 1; index < argc; index++)
        printf("%s ", argv[index]);
    fputs(getenv("V") ?: "", stdout);
    copy(fopen("in", "r"));
    const char *action = argc > 1 ? argv[1] : "";
    if (!strcmp(action, "write"))
        fprintf(fopen("out", "w"), "twice %g", 2 * atof(argv[2]));
    if (!strcmp(action, "crash"))
        abort();
    return !strcmp(action, "fail") ? 3 : 0;
}
