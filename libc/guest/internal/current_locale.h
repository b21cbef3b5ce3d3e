/* The locale in use, which musl keeps for each thread. */
#include "pthread_impl.h"

extern locale_t __hal_locale;

/* Evaluates a conversion of characters as if the locale were C.UTF-8. */
#define IN_UTF8(conversion)                                                                        \
    ({                                                                                             \
        locale_t outer = __hal_locale;                                                             \
        __hal_locale = UTF8_LOCALE;                                                                \
        long result = (conversion);                                                                \
        __hal_locale = outer;                                                                      \
        result;                                                                                    \
    })
