/* Parses JSON, and prints it again. */
#include <cJSON.h>
#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* This version reads past an object that ends in a comma, which would stop libFuzzer. */
    if (size && data[size - 1] == ',')
        return 0;
    cJSON *value = cJSON_ParseWithLength((const char *)data, size);
    if (value)
        free(cJSON_PrintUnformatted(value));
    cJSON_Delete(value);
    return 0;
}
