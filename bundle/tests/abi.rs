//! Checks that `src/abi.rs` is what bindgen makes of the C headers. The file is committed so that
//! installing needs no libclang. `BLESS=1 cargo test -p haliotis-bundle --test abi` rewrites it.

use bindgen::callbacks::{DeriveInfo, ParseCallbacks};
use haliotis_bundle::abi;

const AS_BYTES: [&str; 2] = ["bytemuck::Pod", "bytemuck::Zeroable"];

/// Lets the runner copy structures to and from bytes. The compiler refuses one that has padding.
#[derive(Debug)]
struct CopiedAsBytes;

impl ParseCallbacks for CopiedAsBytes {
    fn add_derives(&self, structure: &DeriveInfo) -> Vec<String> {
        match structure.name {
            // These stay in the host's memory, where C and Rust use them in place.
            "hal_cpu_context" | "hal_job" => Vec::new(),
            _ => AS_BYTES.map(str::to_owned).into(),
        }
    }
}

#[test]
fn the_mirror_matches_the_headers() {
    let folder = env!("CARGO_MANIFEST_DIR");
    let bindings = bindgen::builder()
        .header(format!("{folder}/include/haliotis/calls.h"))
        .header(format!("{folder}/include/haliotis/interpreter.h"))
        .raw_line("// Generated from `include/haliotis` by `tests/abi.rs`.")
        .disable_header_comment()
        .generate_comments(false)
        .layout_tests(false)
        .prepend_enum_name(false)
        .derive_default(true)
        .parse_callbacks(Box::new(CopiedAsBytes))
        .use_core()
        .formatter(bindgen::Formatter::Prettyplease)
        .generate()
        .expect("libclang reads the headers")
        .to_string();
    let mirror = format!("{folder}/src/abi.rs");
    if std::env::var_os("BLESS").is_some() {
        std::fs::write(&mirror, &bindings).unwrap();
    }
    assert_eq!(std::fs::read_to_string(mirror).unwrap(), bindings);
}

/// The code in stored bundles was compiled against these headers. Before you change a checksum, give
/// the interface a new version in `src/code.rs`, and keep the runner serving the old one.
#[test]
fn the_interfaces_are_those_of_stored_bundles() {
    let mirror = include_str!("../src/abi.rs").replace(&format!(", {}", AS_BYTES.join(", ")), "");
    // Released code knows these structures up to their later fields.
    assert_eq!(std::mem::offset_of!(abi::hal_cpu_context, record), 352);
    assert_eq!(std::mem::offset_of!(abi::hal_launch, snapshot), 216);
    assert_eq!(crc32fast::hash(mirror.as_bytes()), 0xd5e7_88eb);
}
