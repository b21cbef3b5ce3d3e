//! Reads what a guest controls: the input is a job's output log, and then its journal of files.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    haliotis_runner::fuzzing::read_log(input);
    haliotis_runner::fuzzing::read_journal(input);
});
