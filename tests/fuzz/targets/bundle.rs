//! Reads a bundle. The input is its format, in one byte, and its payload. The checksum is always right.
#![no_main]

use haliotis_bundle::Bundle;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [format, payload @ ..] = input else {
        return;
    };
    let checksum = crc32fast::hash(payload).to_le_bytes();
    let file = [&b"HALIOTIS"[..], &[*format, 0, 0, 0], &checksum, payload].concat();
    let Ok(bundle) = Bundle::from_bytes(&file) else {
        return;
    };
    let _ = bundle.cpu_code();
    // A few bytes can stand for gigabytes of zeros, which are slow to write.
    let code: usize = bundle.code.iter().map(|code| code.bytes.len()).sum();
    if code + bundle.image.len() + bundle.origin.module.len() < 1 << 16 {
        let again = Bundle::from_bytes(&bundle.to_bytes()).expect("what was written can be read");
        assert!(again.identity().is_same_program(&bundle.identity()));
        assert_eq!(again.to_bytes(), bundle.to_bytes());
    }
});
