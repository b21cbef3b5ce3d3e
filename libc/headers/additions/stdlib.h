/* What glibc's stdlib.h has beyond musl's. */
#ifndef __COMPAR_FN_T
#define __COMPAR_FN_T
typedef int (*__compar_fn_t)(const void *, const void *);
#endif

#ifdef __HAL_DEFAULT
#include <sys/types.h>

struct random_data {
    int32_t *fptr, *rptr, *state;
    int rand_type, rand_deg, rand_sep;
    int32_t *end_ptr;
};

int random_r(struct random_data *, int32_t *);
int srandom_r(unsigned, struct random_data *);
int initstate_r(unsigned, char *, size_t, struct random_data *);
int setstate_r(char *, struct random_data *);

struct drand48_data {
    unsigned short __x[3], __old_x[3], __c, __init;
    unsigned long long __a;
};

int drand48_r(struct drand48_data *, double *);
int erand48_r(unsigned short[3], struct drand48_data *, double *);
int lrand48_r(struct drand48_data *, long *);
int nrand48_r(unsigned short[3], struct drand48_data *, long *);
int mrand48_r(struct drand48_data *, long *);
int jrand48_r(unsigned short[3], struct drand48_data *, long *);
int srand48_r(long, struct drand48_data *);
int seed48_r(unsigned short[3], struct drand48_data *);
int lcong48_r(unsigned short[7], struct drand48_data *);

unsigned arc4random(void);
void arc4random_buf(void *, size_t);
unsigned arc4random_uniform(unsigned);
int on_exit(void (*)(int, void *), void *);
int rpmatch(const char *);
long long strtoq(const char *, char **, int);
unsigned long long strtouq(const char *, char **, int);
char *ecvt(double, int, int *, int *);
char *fcvt(double, int, int *, int *);
char *gcvt(double, int, char *);
int ecvt_r(double, int, int *, int *, char *, size_t);
int fcvt_r(double, int, int *, int *, char *, size_t);
#endif

#ifdef _GNU_SOURCE
typedef __compar_fn_t comparison_fn_t;
char *canonicalize_file_name(const char *);
long strtol_l(const char *, char **, int, struct __locale_struct *);
long long strtoll_l(const char *, char **, int, struct __locale_struct *);
unsigned long strtoul_l(const char *, char **, int, struct __locale_struct *);
unsigned long long strtoull_l(const char *, char **, int, struct __locale_struct *);
#endif

#if defined _GNU_SOURCE || defined __STDC_WANT_IEC_60559_BFP_EXT__ || __STDC_VERSION__ > 201710L
int strfromd(char *, size_t, const char *, double);
int strfromf(char *, size_t, const char *, float);
int strfroml(char *, size_t, const char *, long double);
#endif
