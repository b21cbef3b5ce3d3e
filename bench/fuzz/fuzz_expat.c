/* Parses XML with namespaces. */
#include <expat.h>
#include <stdint.h>

static void count_element(void *count, const char *name, const char **attributes) {
    ++*(int *)count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int count = 0;
    XML_Parser parser = XML_ParserCreateNS(NULL, '|');
    /* Expat would take the salt from the clock. */
    XML_SetHashSalt(parser, 1);
    XML_SetUserData(parser, &count);
    XML_SetStartElementHandler(parser, count_element);
    XML_Parse(parser, (const char *)data, size, 1);
    XML_ParserFree(parser);
    return 0;
}
