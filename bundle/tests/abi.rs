//! Checks that `src/abi.rs` is what bindgen makes of the C headers. The file is committed so that
//! installing needs no libclang. `BLESS=1 cargo test -p haliotis-bundle --test abi` rewrites it.

use bindgen::callbacks::{DeriveInfo, ParseCallbacks};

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
        .header(format!("{folder}/include/haliotis/context.h"))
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

/// The code in stored bundles was compiled against this interface. Before you change the checksum,
/// raise `bundle::FORMAT` and keep the runner serving the old one.
#[test]
fn the_interface_is_that_of_bundle_format_one() {
    let mirror = include_str!("../src/abi.rs").replace(&format!(", {}", AS_BYTES.join(", ")), "");
    assert_eq!(crc32fast::hash(mirror.as_bytes()), 0x9808_8ed0);
}
