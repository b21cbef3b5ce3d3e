/* What glibc's search.h has beyond musl's. */
#ifndef __COMPAR_FN_T
#define __COMPAR_FN_T
typedef int (*__compar_fn_t)(const void *, const void *);
#endif

typedef void (*__action_fn_t)(const void *, VISIT, int);

#ifdef _GNU_SOURCE
typedef void (*__free_fn_t)(void *);
void twalk_r(const void *, void (*)(const void *, VISIT, void *), void *);
#endif
