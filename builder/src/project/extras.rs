//! What a build adds to the program's own code: checks, counters and the fuzzer's parts.

use super::Sanitizer;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Extras {
    pub checks_memory: bool,
    /// This needs the other checks too.
    pub checks_leaks: bool,
    pub counting: Counting,
}

/// What a job tells of the path that it took.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Counting {
    #[default]
    Nothing,
    EdgesAndLines,
    /// It also makes its own input, and tells of its edges only if some are new.
    NewEdges,
    Comparisons,
}

impl Extras {
    pub fn for_fuzzing(checks_leaks: bool) -> Self {
        Self {
            checks_memory: true,
            checks_leaks,
            counting: Counting::NewEdges,
        }
    }

    pub fn for_tracing() -> Self {
        Self {
            counting: Counting::Comparisons,
            ..Self::default()
        }
    }

    pub(super) fn of(sanitizer: Sanitizer) -> Self {
        Self {
            checks_memory: true,
            checks_leaks: sanitizer == Sanitizer::Leak,
            ..Self::default()
        }
    }

    /// These, with the checks of the others.
    pub(super) fn and(self, other: Self) -> Self {
        Self {
            checks_memory: self.checks_memory || other.checks_memory,
            checks_leaks: self.checks_leaks || other.checks_leaks,
            ..self
        }
    }
}
