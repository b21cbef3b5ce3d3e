/* What glibc's math.h has beyond musl's. The classes are tested with comparisons, since looking at
 * the bits of a NaN takes a job off the GPU, and they give gcc's values. */
#undef fpclassify
#undef isfinite
#undef isinf
#undef isnan
#undef isnormal
#define fpclassify(x) __builtin_fpclassify(FP_NAN, FP_INFINITE, FP_NORMAL, FP_SUBNORMAL, FP_ZERO, x)
#define isfinite(x) __builtin_isfinite(x)
#define isinf(x) __builtin_isinf_sign(x)
#define isnan(x) __builtin_isnan(x)
#define isnormal(x) __builtin_isnormal(x)

#undef math_errhandling
#define math_errhandling MATH_ERRNO

#ifdef __HAL_DEFAULT
double gamma(double);
float gammaf(float);
int isinff(float);
int isnanf(float);
int isinfl(long double);
int isnanl(long double);
int finitel(long double);
#endif

#ifdef _GNU_SOURCE
#define M_El 2.718281828459045235360287471352662498L
#define M_LN10l 2.302585092994045684017991454684364208L
#define M_LN2l 0.693147180559945309417232121458176568L
#define M_PIl 3.141592653589793238462643383279502884L
#define M_PI_2l (M_PIl / 2)
#define M_PI_4l (M_PIl / 4)
#define M_SQRT2l 1.414213562373095048801688724209698079L
#define M_SQRT1_2l (M_SQRT2l / 2)
#define M_LOG2El (1 / M_LN2l)
#define M_LOG10El (1 / M_LN10l)
#define M_1_PIl (1 / M_PIl)
#define M_2_PIl (2 / M_PIl)
#define M_2_SQRTPIl 1.128379167095512573896158903121545172L
#define M_Ef ((float)M_E)
#define M_LOG2Ef ((float)M_LOG2E)
#define M_LOG10Ef ((float)M_LOG10E)
#define M_LN2f ((float)M_LN2)
#define M_LN10f ((float)M_LN10)
#define M_PIf ((float)M_PI)
#define M_PI_2f ((float)M_PI_2)
#define M_PI_4f ((float)M_PI_4)
#define M_1_PIf ((float)M_1_PI)
#define M_2_PIf ((float)M_2_PI)
#define M_2_SQRTPIf ((float)M_2_SQRTPI)
#define M_SQRT2f ((float)M_SQRT2)
#define M_SQRT1_2f ((float)M_SQRT1_2)
#ifndef MAXFLOAT
#define MAXFLOAT __FLT_MAX__
#endif

#define iszero(x) ((x) == 0)
#define issubnormal(x) (fpclassify(x) == FP_SUBNORMAL)

double roundeven(double);
float roundevenf(float);
double nextup(double);
float nextupf(float);
double nextdown(double);
float nextdownf(float);
double fmaximum(double, double);
float fmaximumf(float, float);
double fminimum(double, double);
float fminimumf(float, float);
double fmaximum_num(double, double);
float fmaximum_numf(float, float);
double fminimum_num(double, double);
float fminimum_numf(float, float);
double fmaxmag(double, double);
float fmaxmagf(float, float);
double fminmag(double, double);
float fminmagf(float, float);
#endif
