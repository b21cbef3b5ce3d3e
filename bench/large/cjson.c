/* Parses the JSON on standard input, and prints it again without spaces. */
#include <cJSON.h>

#include "read_all.h"

int main(void) {
    size_t size;
    char *text = read_all(stdin, &size);
    cJSON *value = cJSON_ParseWithLength(text, size);
    if (!value) {
        fprintf(stderr, "cjson: an error at byte %td\n", cJSON_GetErrorPtr() - text);
        return 1;
    }
    char *printed = cJSON_PrintUnformatted(value);
    puts(printed);
    free(printed);
    cJSON_Delete(value);
    free(text);
    return 0;
}
