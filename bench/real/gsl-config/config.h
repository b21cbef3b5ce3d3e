/* What GSL's ODE solver needs of the config.h that `configure` would write. */
#define HAVE_INLINE 1
#define GSL_COERCE_DBL(value) (value)
#define RETURN_IF_NULL(pointer)                                                                    \
    if (!(pointer))                                                                                \
    return
