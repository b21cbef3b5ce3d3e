//! What is known of some of the libc's functions and the compiler's builtins, by name.

/// How far a function reaches beyond its arguments. Setting `errno` is not counted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Nothing,
    Reads,
    Writes,
}

pub fn reach(name: &str) -> Reach {
    let is_maths = |name: &str| is_in(MATHS, name);
    if is_in(CONSTANT, name)
        || is_maths(name)
        || name.strip_suffix(['f', 'l']).is_some_and(is_maths)
    {
        Reach::Nothing
    } else if is_in(READING, name) {
        Reach::Reads
    } else {
        Reach::Writes
    }
}

/// The same for a builtin that is not a function of the libc. Nearly all only compute a value.
pub fn builtin_reach(name: &str) -> Reach {
    let writes = ["__sync_", "__hal_yield", "_va_", "_overflow", "jmp", "trap"];
    if writes.iter().any(|part| name.contains(part)) {
        Reach::Writes
    } else {
        Reach::Nothing
    }
}

/// Whether a function is a short loop at most, which calls nothing.
pub fn is_small(name: &str) -> bool {
    is_in(CONSTANT, name) || is_in(SMALL, name) || crate::link::SETJMP.contains(&name)
}

pub fn ends_the_job(name: &str) -> bool {
    is_in(
        "exit _exit _Exit quick_exit abort __assert_fail err errx verr verrx __builtin_trap",
        name,
    )
}

pub fn jumps_away(name: &str) -> bool {
    is_in("longjmp _longjmp siglongjmp", name)
}

/// Whether a program's own definition of this name replaces the libc's for the libc too, as it
/// does with glibc.
pub fn is_interposed(name: &str, is_function: bool) -> bool {
    if is_function {
        is_in(INTERPOSED_FUNCTIONS, name)
    } else {
        is_in(INTERPOSED_VARIABLES, name)
    }
}

/// clang's name for a builtin of gcc's that it lacks. `alloca` is one when it is declared by hand.
pub fn stand_in(name: &str) -> Option<&'static str> {
    match name {
        "alloca" => Some("__builtin_alloca"),
        "__builtin_isinff" | "__builtin_isinfl" => Some("__builtin_isinf_sign"),
        "__builtin_isnanf" | "__builtin_isnanl" => Some("__builtin_isnan"),
        _ => None,
    }
}

const CONSTANT: &str =
    "abs labs llabs div ldiv lldiv isalnum isalpha isascii isblank iscntrl isdigit
    isgraph islower isprint ispunct isspace isupper isxdigit toascii tolower toupper htonl htons
    ntohl ntohs __errno_location __ctype_get_mb_cur_max __fpclassify __fpclassifyf __signbit";

const MATHS: &str = "acos acosh asin asinh atan atan2 atanh cabs cbrt ceil cimag conj copysign cos
    cosh creal erf erfc exp exp2 expm1 fabs fdim floor fma fmax fmin fmod hypot ldexp log log10 log1p
    log2 lround nearbyint pow rint round sin sinh sqrt tan tanh tgamma trunc";

const READING: &str =
    "atof atoi atol atoll bcmp feof ferror fileno ftell getenv index memchr memcmp
    memrchr rindex strcasecmp strchr strcmp strcoll strcspn strerror strlen strncasecmp strncmp
    strnlen strpbrk strrchr strspn strstr wcscmp wcslen";

const SMALL: &str =
    "bcmp ceil ceilf copysign fabs fabsf floor floorf fma memchr memcmp memcpy memmove
    memset rint sqrt sqrtf strchr strcmp strcpy strlen strncmp trunc";

const INTERPOSED_FUNCTIONS: &str =
    "malloc calloc realloc free memalign aligned_alloc posix_memalign valloc malloc_usable_size";

const INTERPOSED_VARIABLES: &str = "optarg opterr optind optopt argp_program_version
    argp_program_version_hook argp_program_bug_address argp_err_exit_status
    obstack_alloc_failed_handler obstack_exit_failure error_print_progname error_one_per_line";

fn is_in(list: &str, name: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == name)
}
