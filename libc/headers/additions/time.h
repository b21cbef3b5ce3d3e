/* What glibc's time.h has beyond musl's. */
#ifdef __HAL_DEFAULT
time_t timelocal(struct tm *);
int dysize(int);
#endif

#ifdef _GNU_SOURCE
char *strptime_l(const char *, const char *, struct tm *, locale_t);
#endif
