/* What glibc's pthread.h has beyond musl's. */
#define PTHREAD_MUTEX_RECURSIVE_NP PTHREAD_MUTEX_RECURSIVE
#define PTHREAD_MUTEX_ERRORCHECK_NP PTHREAD_MUTEX_ERRORCHECK

#ifdef _GNU_SOURCE
#define PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP                                                     \
    {                                                                                              \
        {                                                                                          \
            {                                                                                      \
                PTHREAD_MUTEX_RECURSIVE                                                            \
            }                                                                                      \
        }                                                                                          \
    }
#define PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP                                                    \
    {                                                                                              \
        {                                                                                          \
            {                                                                                      \
                PTHREAD_MUTEX_ERRORCHECK                                                           \
            }                                                                                      \
        }                                                                                          \
    }
#define PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP PTHREAD_MUTEX_INITIALIZER
#endif
