//! The runner reads a job's heap and its journal of files. The guest's libraries write those, and
//! cannot share a source with the runner, so this compares the constants of each side.

use std::fs;

use crate::support::repository;

/// The number that first follows a name in a Rust or C file, which is where it is defined.
fn constant(file: &str, name: &str) -> u64 {
    let text = fs::read_to_string(repository().join(file)).unwrap();
    let is_separator = |letter: char| !letter.is_ascii_alphanumeric() && letter != '_';
    let value_in = |line: &str| {
        let mut words = line.split(is_separator).skip_while(|word| *word != name);
        let number = words.find(|word| word.starts_with(|letter: char| letter.is_ascii_digit()))?;
        match number.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(&digits.replace('_', ""), 16).ok(),
            None => number.parse().ok(),
        }
    };
    let value = text.lines().find_map(value_in);
    value.unwrap_or_else(|| panic!("{file} does not define {name}"))
}

#[test]
fn both_allocators_write_the_headers_that_the_runner_looks_for() {
    let runner = |name| constant("runner/src/job/heap.rs", name);
    for name in ["HEADER", "GRAIN", "LIVE"] {
        assert_eq!(constant("guest/src/heap.rs", name), runner(name), "{name}");
    }
    let libc = |name| constant("libc/guest/heap/heap.h", name);
    assert_eq!(libc("HEADER_SIZE"), runner("HEADER"));
    assert_eq!(libc("LIVE"), runner("LIVE"));
}

#[test]
fn the_c_library_writes_the_journal_that_the_runner_replays() {
    let runner = |name| constant("runner/src/job/journal.rs", name);
    for name in ["NEW_FILE", "LINK", "WRITE", "SHRINK"] {
        assert_eq!(
            constant("libc/guest/files/journal.c", name),
            runner(name),
            "{name}"
        );
    }
    let libc = |name| constant("libc/guest/internal/files.h", name);
    assert_eq!(libc("ROOT_NUMBER"), runner("ROOT"));
    assert_eq!(libc("WORKING_NUMBER"), runner("WORKING_FOLDER"));
}
