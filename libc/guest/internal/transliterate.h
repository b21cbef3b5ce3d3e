/* ASCII spellings for characters that an encoding lacks. */
#ifndef HAL_TRANSLITERATE_H
#define HAL_TRANSLITERATE_H

#include <stdbool.h>

#define SPELLING_SIZE 8

/* Stores the spelling that glibc's C or C.UTF-8 locale has, or a question mark. */
void __hal_transliterate(unsigned character, bool is_utf8_locale, char spelling[SPELLING_SIZE]);

#endif
