//! The numbers on which generated code and the runtime agree. The headers in `include/haliotis` and
//! `runtime-cu` define them for C, and the tests below keep the two languages equal.

/// How many arguments travel in registers. The others are passed in the callee's control frame.
pub(crate) const REGISTERS: usize = 6;

/// The size of a control slot in bytes.
pub(crate) const SLOT_SIZE: u32 = 8;

/// How many control slots a setjmp record takes.
pub(crate) const RECORD_SLOTS: u32 = 3;

/// The address of the top of the stack, which is also where static data starts.
pub(crate) const STACK_TOP: u64 = 1 << 30;

/// The stack pointer is always a multiple of this.
pub(crate) const STACK_ALIGNMENT: i64 = 16;

/// The outcome of a job that has aborted.
pub(crate) const OUTCOME_ABORT: u32 = 2;

/// The most bytes that one range check may cover. A GPU clamps only the start of the range, so each
/// job's memory ends in `HAL_WINDOW_SLACK` unused bytes for the rest of it.
pub(crate) const SPAN_LIMIT: i64 = 1024;

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    /// The text of a file, given its path from the root of the repository.
    pub(in crate::ir) fn source(path: &str) -> String {
        std::fs::read_to_string(format!("{}/../{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
    }

    /// The number that follows `prefix` in one of the public headers.
    fn number(header: &str, prefix: &str) -> u64 {
        let text = source(&format!("include/haliotis/{header}"));
        let (_, rest) = text.split_once(prefix).unwrap();
        let digits = rest.split([',', 'u', ' ', '\n']).next().unwrap();
        match digits.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16).unwrap(),
            None => digits.parse().unwrap(),
        }
    }

    #[test]
    fn the_constants_equal_those_of_the_headers() {
        assert_eq!(
            number("context.h", "#define HAL_REGISTERS "),
            REGISTERS as u64
        );
        assert_eq!(number("job.h", "#define HAL_STACK_TOP "), STACK_TOP);
        assert_eq!(
            number("job.h", "HAL_OUTCOME_ABORT = "),
            OUTCOME_ABORT.into()
        );
        // A misaligned load also reads the 8 bytes after its own.
        assert!(number("context.h", "#define HAL_WINDOW_SLACK ") >= SPAN_LIMIT as u64 + 16);
    }

    #[test]
    fn the_runtime_fills_exactly_the_slots_of_a_setjmp_record() {
        let text = source("runtime-cu/shared/primitives.h");
        let (_, body) = text.split_once("#define hal_link_record").unwrap();
        let (body, _) = body.split_once("while (0)").unwrap();
        assert_eq!(body.matches("hal_save(").count(), RECORD_SLOTS as usize);
    }
}
