/* longjmp. `lower` expands setjmp in its caller, and leaves a serial at the start of the buffer. */
#include "runtime.h"
#include <setjmp.h>

_Noreturn void longjmp(jmp_buf buffer, int value) {
    hal_u64 serial = buffer->__jb[0];
#ifdef HAL_SANITIZES
    /* Clang's code has not done this if it came here through a pointer. */
    void __asan_handle_no_return(void);
    __asan_handle_no_return();
#endif
    for (;;)
        __hal_unwind(serial, value ? value : 1);
}
weak_alias(longjmp, _longjmp);
