/* The ways in which a job ends itself. */
#include "runtime.h"
#include "stdio_impl.h"
#include <stdlib.h>
#include <unistd.h>

/* Each of these exists only if the program links something that gives it work. */
extern weak void __hal_run_exit_handlers(int status);
extern weak void __hal_flush_opened_streams(void);
extern weak void __hal_write_back_mappings(void);
extern weak void __hal_raise_abort(void);
extern weak FILE __stdout_FILE, __stderr_FILE;
extern weak size_t __stdio_write(FILE *, const unsigned char *, size_t);

#ifdef HAL_SANITIZES
extern weak void __hal_check_leaks(void);
bool __hal_main_has_returned;
#endif

static always_inline void flush(FILE *stream) {
    if (stream && stream->wpos != stream->wbase)
        __stdio_write(stream, NULL, 0);
}

_Noreturn void exit(int status) {
    if (__hal_run_exit_handlers)
        __hal_run_exit_handlers(status);
    if (__hal_flush_opened_streams)
        __hal_flush_opened_streams();
    flush(&__stderr_FILE);
    flush(&__stdout_FILE);
    if (__hal_write_back_mappings)
        __hal_write_back_mappings();
#ifdef HAL_SANITIZES
    if (__hal_check_leaks && __hal_main_has_returned)
        __hal_check_leaks();
#endif
    __hal_end(HAL_OUTCOME_EXIT, status & 255);
}

_Noreturn void _Exit(int status) {
    __hal_end(HAL_OUTCOME_EXIT, status & 255);
}
weak_alias(_Exit, _exit);

_Noreturn void abort(void) {
    if (__hal_raise_abort)
        __hal_raise_abort();
    __hal_end(HAL_OUTCOME_ABORT, 134);
}
