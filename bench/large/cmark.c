/* Prints the Markdown on standard input as HTML. A job is one line, so a form feed stands for each
 * of the document's own line breaks. */
#include <cmark.h>

#include "read_all.h"

int main(void) {
    size_t size;
    char *text = read_all(stdin, &size);
    for (size_t at = 0; at < size; at++)
        if (text[at] == '\f')
            text[at] = '\n';
    char *html = cmark_markdown_to_html(text, size, CMARK_OPT_SMART);
    fputs(html, stdout);
    free(html);
    free(text);
    return 0;
}
