/* One job of the native loop. */

/* Takes the options that all jobs share, up to a null pointer, and saves the program's globals. */
void prepare_jobs(char **options);

/* Calls the program's `main`, with the line's cells in place of the placeholders. */
void run_job(const char *line, const char *line_end);

/* Ends the process with `errno`'s message, unless the condition holds. */
void require(int condition, const char *what);
