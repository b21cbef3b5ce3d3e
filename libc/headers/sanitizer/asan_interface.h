/* Lets a program's own allocator mark memory as invalid. The functions exist only under
 * `--sanitize address`, and without it the macros do nothing. */
#ifndef SANITIZER_ASAN_INTERFACE_H
#define SANITIZER_ASAN_INTERFACE_H

#include <stddef.h>

void __asan_poison_memory_region(const volatile void *region, size_t size);
void __asan_unpoison_memory_region(const volatile void *region, size_t size);
int __asan_address_is_poisoned(const volatile void *address);
/* The region's first invalid byte, or NULL. */
void *__asan_region_is_poisoned(void *region, size_t size);

#ifdef __SANITIZE_ADDRESS__
#define ASAN_POISON_MEMORY_REGION(region, size) __asan_poison_memory_region(region, size)
#define ASAN_UNPOISON_MEMORY_REGION(region, size) __asan_unpoison_memory_region(region, size)
#else
#define ASAN_POISON_MEMORY_REGION(region, size) ((void)(region), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(region, size) ((void)(region), (void)(size))
#endif

#endif
