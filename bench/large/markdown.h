/* Markdown documents, each of a shape of its own. Needs generator.h and words.h. */

#define MARKDOWN_SIZE 1500

static void put_markdown_text(struct line *line, unsigned phrases) {
    static const char *const marks[][2] = {{"*", "*"},   {"**", "**"},      {"`", "`"},
                                           {"\"", "\""}, {"[", "](/page)"}, {"", " &amp;"}};
    for (; phrases > 0; phrases--) {
        unsigned kind = below(line, 3 * COUNT(marks));
        put(line, kind < COUNT(marks) ? marks[kind][0] : "");
        put_words(line, 1 + below(line, 6));
        put(line, kind < COUNT(marks) ? marks[kind][1] : "");
        put(line, phrases > 1 ? " " : "\f");
    }
}

/* A form feed stands for a line break. */
static void markdown(struct line *line, long job) {
    static const char *const starts[] = {"", "", "", "- ", "1. ", "> ", "    ", "## "};
    const char *limit = line->end + MARKDOWN_SIZE;
    put_formatted(line, "# Report %ld\f", job);
    while (line->end < limit) {
        const char *start = starts[below(line, COUNT(starts))];
        put(line, "\f");
        for (unsigned left = *start == '#' ? 1 : 1 + below(line, 4); left > 0; left--) {
            put(line, start);
            put_markdown_text(line, 1 + below(line, 4));
        }
    }
}
