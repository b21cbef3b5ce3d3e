/* Linked into a second native build of `verify`, which finds out whether a job differs because the
 * guest's maths functions round otherwise than the host's. Each function here calls the host's, and
 * if it is among the chosen ones, returns what the guest's gives instead. Every definition is weak,
 * so that it hides the host's and gives way to the program's own.
 *
 * The functions whose results are exact, such as sqrt and fmod, need no place here. Those of long
 * doubles can have none, since the guest's long double is another type. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <gnu/lib-names.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define WEAK __attribute__((weak))
#define COUNT(array) (sizeof(array) / sizeof *(array))

struct function {
    const char *name;
    void *host, *guest;
    bool was_looked_up, was_logged;
};

static void *host_library, *guest_library;
/* The names of the chosen functions, each between two commas. If there is none, all are chosen. */
static const char *chosen;
/* The file that gets a line for the first call of each function whose two results differ. */
static const char *log_path;

/* Removes a variable before the program can see it, and returns its value. */
static const char *take(char **variables, const char *prefix) {
    while (*variables && strncmp(*variables, prefix, strlen(prefix)) != 0)
        variables++;
    const char *value = *variables ? *variables + strlen(prefix) : NULL;
    for (; *variables; variables++)
        variables[0] = variables[1];
    return value;
}

__attribute__((constructor(101))) static void start_maths(int argc, char **argv, char **variables) {
    chosen = take(variables, "HALIOTIS_VERIFY_FUNCTIONS=");
    log_path = take(variables, "HALIOTIS_VERIFY_LOG=");
    host_library = dlopen(LIBM_SO, RTLD_NOW);
    /* The guest's functions must call each other, and not the ones below. */
    guest_library = dlopen(take(variables, "HALIOTIS_VERIFY_MATHS="), RTLD_NOW | RTLD_DEEPBIND);
    if (!host_library || !guest_library) {
        fprintf(stderr, "%s\n", dlerror());
        abort();
    }
}

static void look_up(struct function *function) {
    if (function->was_looked_up)
        return;
    char word[32];
    snprintf(word, sizeof word, ",%s,", function->name);
    /* The compiler's own library has the functions whose names start so. */
    void *host = *function->name == '_' ? dlopen(LIBGCC_S_SO, RTLD_NOW) : host_library;
    function->host = dlsym(host, function->name);
    function->guest = !chosen || strstr(chosen, word) ? dlsym(guest_library, function->name) : NULL;
    function->was_looked_up = true;
}

static char *print_number(char *to, const char *before, double _Complex number) {
    to += sprintf(to, "%s%.17g", before, __real__ number);
    return __imag__ number ? to + sprintf(to, "%+.17gi", __imag__ number) : to;
}

static void log_call(const char *name, const double _Complex *arguments, size_t count,
                     double _Complex host, double _Complex guest) {
    char line[512], *end = line + sprintf(line, "%s", name);
    for (size_t index = 0; index < count; index++)
        end = print_number(end, index ? ", " : "(", arguments[index]);
    end = print_number(end, ") is ", host);
    end = print_number(end, " natively and ", guest);
    end += sprintf(end, " in a job\n");
    long descriptor = syscall(SYS_openat, AT_FDCWD, log_path, O_WRONLY | O_APPEND);
    syscall(SYS_write, descriptor, line, end - line);
    syscall(SYS_close, descriptor);
}

/* Replaces the host's `result` by the guest's, and leaves errno as the host's function set it. */
#define REPLACE(function, result, call, ...)                                                       \
    if (function.guest) {                                                                          \
        int error = errno;                                                                         \
        __typeof__(result) ours = call;                                                            \
        if (!function.was_logged && __builtin_memcmp(&ours, &result, sizeof ours) != 0) {          \
            double _Complex shown[] = {__VA_ARGS__};                                               \
            log_call(function.name, shown, COUNT(shown), result, ours);                            \
            function.was_logged = true;                                                            \
        }                                                                                          \
        result = ours;                                                                             \
        errno = error;                                                                             \
    }

/* The last arguments are those that the log shows. */
#define DEFINE(type, name, parameters, arguments, ...)                                             \
    static struct function name##_function = {#name};                                              \
    WEAK type name parameters {                                                                    \
        look_up(&name##_function);                                                                 \
        type result = ((type(*) parameters)name##_function.host)arguments;                         \
        REPLACE(name##_function, result, ((type(*) parameters)name##_function.guest)arguments,     \
                __VA_ARGS__)                                                                       \
        return result;                                                                             \
    }

#define UNARY(type, name) DEFINE(type, name, (type x), (x), x)
#define BINARY(type, name) DEFINE(type, name, (type x, type y), (x, y), x, y)
#define WITH_ORDER(type, name) DEFINE(type, name, (int n, type x), (n, x), n, x)
#define OF_COMPLEX(type, name) DEFINE(type, name, (type _Complex z), (z), z)
#define COMPLEX_UNARY(type, name) UNARY(type _Complex, name)
#define COMPLEX_BINARY(type, name) BINARY(type _Complex, name)
#define COMPLEX_DIVISION(type, name)                                                               \
    DEFINE(type _Complex, name, (type a, type b, type c, type d), (a, b, c, d),                    \
           __builtin_complex(a, b), __builtin_complex(c, d))
#define BOTH_PRECISIONS(form, name) form(double, name) form(float, name##f)

/* clang-format off */
#define FUNCTIONS(X)                                                                               \
    X(UNARY, acos) X(UNARY, acosh) X(UNARY, asin) X(UNARY, asinh) X(UNARY, atan) X(UNARY, atanh)   \
    X(UNARY, cbrt) X(UNARY, cos) X(UNARY, cosh) X(UNARY, erf) X(UNARY, erfc) X(UNARY, exp)         \
    X(UNARY, exp10) X(UNARY, exp2) X(UNARY, expm1) X(UNARY, gamma) X(UNARY, j0) X(UNARY, j1)       \
    X(UNARY, lgamma) X(UNARY, log) X(UNARY, log10) X(UNARY, log1p) X(UNARY, log2) X(UNARY, sin)    \
    X(UNARY, sinh) X(UNARY, tan) X(UNARY, tanh) X(UNARY, tgamma) X(UNARY, y0) X(UNARY, y1)         \
    X(BINARY, atan2) X(BINARY, hypot) X(BINARY, pow) X(WITH_ORDER, jn) X(WITH_ORDER, yn)           \
    X(OF_COMPLEX, cabs) X(OF_COMPLEX, carg) X(COMPLEX_BINARY, cpow)                                \
    X(COMPLEX_UNARY, cacos) X(COMPLEX_UNARY, cacosh) X(COMPLEX_UNARY, casin)                       \
    X(COMPLEX_UNARY, casinh) X(COMPLEX_UNARY, catan) X(COMPLEX_UNARY, catanh)                      \
    X(COMPLEX_UNARY, ccos) X(COMPLEX_UNARY, ccosh) X(COMPLEX_UNARY, cexp) X(COMPLEX_UNARY, clog)   \
    X(COMPLEX_UNARY, csin) X(COMPLEX_UNARY, csinh) X(COMPLEX_UNARY, csqrt) X(COMPLEX_UNARY, ctan)  \
    X(COMPLEX_UNARY, ctanh)

FUNCTIONS(BOTH_PRECISIONS)
DEFINE(double, lgamma_r, (double x, int *sign), (x, sign), x)
DEFINE(float, lgammaf_r, (float x, int *sign), (x, sign), x)
COMPLEX_DIVISION(double, __divdc3)
COMPLEX_DIVISION(float, __divsc3)
/* clang-format on */

/* gcc joins a program's calls of sin and cos into one of sincos, so it counts as those two. */
#define SINE_AND_COSINE(type, name, sin, cos)                                                      \
    WEAK void name(type x, type *sine, type *cosine) {                                             \
        static struct function both = {#name};                                                     \
        look_up(&both);                                                                            \
        look_up(&sin##_function);                                                                  \
        look_up(&cos##_function);                                                                  \
        ((void (*)(type, type *, type *))both.host)(x, sine, cosine);                              \
        REPLACE(sin##_function, *sine, ((type(*)(type))sin##_function.guest)(x), x)                \
        REPLACE(cos##_function, *cosine, ((type(*)(type))cos##_function.guest)(x), x)              \
    }

SINE_AND_COSINE(double, sincos, sin, cos)
SINE_AND_COSINE(float, sincosf, sinf, cosf)
