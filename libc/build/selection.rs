//! Chooses the sources of musl and compiler-rt that the guest is built from. What is left out
//! either cannot work in a job or is replaced by a file under `guest/`.

enum Take {
    AllBut(&'static str),
    Only(&'static str),
}

use Take::{AllBut, Only};

/// musl's source folders, with the names of C files.
const MUSL: &[(&str, Take)] = &[
    ("complex", AllBut("")),
    ("conf", Only("confstr fpathconf pathconf")),
    (
        "ctype",
        Only(
            "__ctype_b_loc __ctype_get_mb_cur_max __ctype_tolower_loc __ctype_toupper_loc
             iswalnum iswalpha iswblank iswcntrl iswctype iswdigit iswgraph iswlower iswprint
             iswpunct iswspace iswupper iswxdigit towctrans wcswidth wctrans wcwidth",
        ),
    ),
    ("dirent", AllBut("posix_getdents")),
    (
        "env",
        Only("clearenv getenv putenv secure_getenv unsetenv"),
    ),
    ("exit", Only("at_quick_exit quick_exit")),
    ("fcntl", AllBut("posix_fallocate")),
    ("fenv", AllBut("")),
    ("internal", Only("floatscan intscan procfdname shgetc")),
    (
        "legacy",
        Only("cuserid err euidaccess futimes getdtablesize getpagesize lutimes valloc"),
    ),
    ("linux", Only("flock getdents getrandom utimes")),
    ("locale", AllBut("__lctrans locale_map setlocale strfmon strtod_l")),
    ("malloc", Only("reallocarray")),
    (
        "math",
        AllBut(
            "acos acosh asin asinh atan atan2 atanh ceil ceilf copysign copysignf cos cosh coshf
             coshl expl expm1l fabs fabsf floor floorf fma fmaf fmax fmaxf fmin fminf hypot hypotf
             log10 log10f log10l log1pl log2l logl nearbyint nearbyintf powl rint rintf sin sincos
             sinh sinhl sqrt sqrtf tan tanh tanhf tanhl trunc truncf",
        ),
    ),
    (
        "misc",
        Only(
            "a64l basename dirname ffs ffsl ffsll get_current_dir_name getentropy getsubopt ioctl
             lockf realpath",
        ),
    ),
    ("multibyte", AllBut("")),
    (
        "network",
        Only(
            "gai_strerror htonl htons in6addr_any in6addr_loopback inet_addr inet_aton inet_ntoa
             inet_ntop inet_pton ntohl ntohs",
        ),
    ),
    ("regex", Only("glob")),
    ("search", Only("insque lsearch")),
    (
        "signal",
        Only(
            "psiginfo psignal sigaddset sigandset sigdelset sigemptyset sigfillset sighold
             sigignore siginterrupt sigisemptyset sigismember sigorset sigrelse sigrtmax sigset",
        ),
    ),
    (
        "stat",
        AllBut("__xstat fchmodat fstatat mkfifo mkfifoat mknod mknodat statvfs"),
    ),
    (
        "stdio",
        AllBut(
            "__fdopen __lockfile __overflow __stdio_close __stdio_exit __stdio_read __stdio_seek
             __stdio_write __stdout_write __toread __towrite __uflow fgetc fgets flockfile
             fprintf fputc fputs fputwc fputws ftrylockfile funlockfile fwrite getc getc_unlocked getchar
             getchar_unlocked ofl_add pclose popen printf putc putc_unlocked putchar
             putchar_unlocked puts setvbuf snprintf sprintf stderr stdin stdout vfprintf vfscanf
             vprintf vsnprintf vsprintf vsscanf",
        ),
    ),
    (
        "stdlib",
        AllBut("atoi atol atoll ecvt fcvt gcvt qsort qsort_nr strtod strtol"),
    ),
    (
        "string",
        AllBut(
            "memchr memcmp memcpy memmove memset strchr strcmp strcpy strerror_r strlen strsignal",
        ),
    ),
    ("temp", AllBut("__randname")),
    (
        "termios",
        Only("cfgetospeed cfmakeraw cfsetospeed cfsetspeed tcflush tcgetattr tcsetattr"),
    ),
    (
        "time",
        Only(
            "__month_to_secs __secs_to_tm __tm_to_secs __tz __utc __year_to_secs ctime ctime_r
             difftime ftime getdate gmtime gmtime_r localtime localtime_r timegm
             timespec_get utime",
        ),
    ),
    (
        "unistd",
        Only(
            "access chdir chown close ctermid dup dup2 dup3 fchdir fchown fchownat fdatasync
             fsync ftruncate getcwd isatty lchown link linkat lseek pipe pipe2 pread read
             readlink readlinkat readv renameat rmdir symlink symlinkat truncate ttyname
             ttyname_r unlink unlinkat write writev",
        ),
    ),
];

/// What clang calls for 128-bit integers and floats, complex numbers and half precision.
const BUILTINS: &str = "addtf3 ashlti3 ashrti3 clzti2 comparetf2 ctzti2 divmodti4
    divtc3 divtf3 divti3 extenddftf2 extendhfsf2 extendsftf2 fixdfti fixsfti fixtfdi fixtfsi fixtfti
    fixunsdfti fixunssfti fixunstfdi fixunstfsi fixunstfti floatditf floatsitf floattidf floattisf
    floattitf floatunditf floatunsitf floatuntidf floatuntisf floatuntitf fp_mode int_util lshrti3
    modti3 muldc3 mulodi4 muloti4 mulsc3 multc3 multf3 multi3 powidf2 powisf2 powitf2 subtf3
    truncdfhf2 truncsfhf2 trunctfdf2 trunctfsf2 udivmodti4 udivti3 umodti3";

/// Whether to take a file, given by its path below musl's `src`.
pub fn takes_from_musl(path: &str) -> bool {
    let Some((folder, file)) = path.split_once('/') else {
        return false;
    };
    let take = MUSL.iter().find(|(name, _)| *name == folder);
    match (take, file.strip_suffix(".c")) {
        _ if folder == "include" => true,
        // Subfolders hold the code for particular processors.
        _ if file.contains('/') => false,
        (None, _) => false,
        (Some(_), None) => file.ends_with(".h"),
        (Some((_, AllBut(names))), Some(stem)) => !lists(names, stem),
        (Some((_, Only(names))), Some(stem)) => lists(names, stem),
    }
}

/// Whether to take a file of compiler-rt's builtins.
pub fn takes_from_builtins(file: &str) -> bool {
    file.strip_suffix(".c")
        .is_none_or(|stem| lists(BUILTINS, stem))
}

fn lists(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|listed| listed == name)
}
