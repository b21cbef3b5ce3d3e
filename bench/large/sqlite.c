/* Runs the statements on standard input in a new database in memory, and prints their rows. */
#include <sqlite3.h>

#include "read_all.h"

static int print_row(void *unused, int count, char **values, char **names) {
    for (int index = 0; index < count; index++)
        printf("%s%c", values[index] ? values[index] : "NULL", index + 1 < count ? '|' : '\n');
    return 0;
}

int main(void) {
    size_t size;
    char *statements = read_all(stdin, &size);
    sqlite3 *database;
    int failed = sqlite3_open(":memory:", &database) != SQLITE_OK ||
                 sqlite3_exec(database, statements, print_row, NULL, NULL) != SQLITE_OK;
    if (failed)
        puts(sqlite3_errmsg(database));
    sqlite3_close(database);
    free(statements);
    return failed;
}
