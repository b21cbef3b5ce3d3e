/* Cells as text. */
#include "vm.h"

#include <stdlib.h>
#include <string.h>

int parse_type(const char *text, enum type *type) {
    static const char *const names[] = {"i32", "f32", "f64"};
    for (*type = I32; *type <= F64; ++*type)
        if (strcmp(text, names[*type]) == 0)
            return 1;
    return 0;
}

int parse_cell(const char *text, enum type type, union cell *cell) {
    char *end;
    cell->bits = 0;
    if (type == I32) {
        long number = strtol(text, &end, 10);
        if (number < INT32_MIN || number > INT32_MAX)
            return 0;
        cell->i32 = (int32_t)number;
    } else if (type == F32) {
        cell->f32 = strtof(text, &end);
    } else {
        cell->f64 = strtod(text, &end);
    }
    return end != text && *end == '\0';
}

/* A float gets enough digits to be read back exactly. */
void print_cell(union cell cell, enum type type) {
    if (type == I32)
        printf("%d\n", cell.i32);
    else
        printf("%.*g\n", type == F32 ? 9 : 17, type == F32 ? cell.f32 : cell.f64);
}
