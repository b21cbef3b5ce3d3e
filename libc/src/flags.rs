//! The flags for clang and wasm-ld. This file is part of the fingerprint.

use std::ffi::OsString;
use std::path::Path;

/// The target and the features that `lower` takes, and the rules that all guest code follows.
const COMMON: &str = "--target=wasm64-unknown-unknown -mcpu=mvp -msign-ext -mnontrapping-fptoint
    -mmutable-globals -ffp-contract=off -fno-delete-null-pointer-checks -Xclang -disable-red-zone
    -nostdlibinc -include variadic-slots.h";

/// A guest is told that it runs on Linux, and the maths functions set errno as they do there.
/// It is not told of WebAssembly, which programs take to mean a browser or 32-bit pointers.
/// Unlike gcc, clang would turn `pow(2, x)` into `exp2`, whose last bit can differ.
const GUEST: &str = "-fmath-errno -D__linux__ -D__linux -D__gnu_linux__ -D__unix__ -D__unix
    -U__wasm -U__wasm__ -U__wasm64 -U__wasm64__ -U__wasm_mutable_globals__
    -U__wasm_nontrapping_fptoint__ -U__wasm_sign_ext__ -include stdc-predef.h
    -fno-builtin-exp2 -fno-builtin-exp2f";

/// The library has no debug information: that is how its frames are told from the program's.
const LIBRARY: &str = "-O2 -g0 -ffreestanding -fno-strict-aliasing -fno-unroll-loops";

const MUSL: &str = "-std=c99 -D_XOPEN_SOURCE=700 -w";

const OURS: &str = "-std=gnu17 -D_GNU_SOURCE -Werror=implicit-function-declaration";

/// The stack comes first and ends at `HAL_STACK_TOP`, where the read-only data starts.
const LINK: &str = "-mwasm64 --stack-first -z stack-size=1073741824 --entry=_start
    --export=__heap_base --gc-sections";

/// How the sanitizer's build of the library differs: each row's sources, by the start of their paths,
/// with their flags and whether their accesses are checked. The first row that fits counts.
const SANITIZED: &[(&str, &str, bool)] = &[
    // These are given next to no pointers.
    ("builtins/ src/math/ src/complex/ haliotis/math/", "", false),
    (
        "haliotis/coverage/ haliotis/sanitizer/ haliotis/heap/malloc haliotis/heap/mallinfo",
        "-DHAL_SANITIZES",
        false,
    ),
    (
        "haliotis/string/memory haliotis/string/string",
        "-Dmemcpy=__hal_raw_memcpy -Dmemmove=__hal_raw_memmove -Dmemset=__hal_raw_memset
         -Dmemcmp=__hal_raw_memcmp -Dmemchr=__hal_raw_memchr -Dstrlen=__hal_raw_strlen
         -Dstrchr=__hal_raw_strchr -Dstrcmp=__hal_raw_strcmp -Dstrcpy=__hal_raw_strcpy",
        false,
    ),
    // For gcc and clang, musl has these read whole words.
    (
        "src/string/memccpy src/string/stpcpy src/string/stpncpy src/string/strchrnul src/string/strlcpy",
        "-U__GNUC__",
        true,
    ),
    ("haliotis/", "-DHAL_SANITIZES", true),
    ("src/", "", true),
];

/// The further flags of a source in the sanitizer's build, and whether its accesses are checked.
pub(crate) fn sanitized(source: &str) -> (Vec<OsString>, bool) {
    let fits = |paths: &str| paths.split(' ').any(|path| source.starts_with(path));
    let row = SANITIZED.iter().find(|(paths, ..)| fits(paths));
    row.map_or_else(Default::default, |&(_, flags, is_checked)| {
        (split(&[flags]), is_checked)
    })
}

pub(crate) fn guest(sysroot: &Path) -> Vec<OsString> {
    let mut flags = split(&[COMMON, GUEST]);
    flags.extend(["-isystem".into(), sysroot.join("include").into()]);
    flags
}

/// The flags for one of the library's sources, given by its path in the sysroot.
pub(crate) fn library(sysroot: &Path, source: &str) -> Vec<OsString> {
    let internal = ["haliotis/internal", "src/include", "src/internal"].as_slice();
    let (dialect, folders) = match source.split('/').next() {
        Some("haliotis") => (OURS, internal),
        Some("src") => (MUSL, internal),
        _ => ("-w", [].as_slice()),
    };
    let mut flags = split(&[COMMON, LIBRARY, dialect, "-D__HALIOTIS_LIBC__"]);
    for folder in folders.iter().chain(&["include"]) {
        flags.extend(["-isystem".into(), sysroot.join(folder).into()]);
    }
    flags
}

pub(crate) fn link(sysroot: &Path) -> Vec<OsString> {
    let mut flags = split(&[LINK]);
    let mut expanded = OsString::from("--allow-undefined-file=");
    expanded.push(sysroot.join("haliotis/start/expanded.txt"));
    flags.push(expanded);
    flags
}

fn split(groups: &[&str]) -> Vec<OsString> {
    groups
        .iter()
        .flat_map(|group| group.split_whitespace())
        .map(OsString::from)
        .collect()
}
