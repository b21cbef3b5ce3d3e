//! Reads a resume record, and then the same lines as a results file.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| haliotis_batch::fuzzing::read_record(input));
