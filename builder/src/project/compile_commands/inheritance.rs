//! Makes up the flags of a source that the database does not list, such as a library's harness.
//!
//! It must see the library's headers as the library does, so it gets what any entry has. Where the
//! entries disagree, the most usual value wins and a warning names it.

use std::collections::HashSet;
use std::ffi::OsString;

use super::command::Compilation;
use crate::project::flags::{self, Flags, SEARCH_FLAGS};
use crate::project::some_of;

/// Values in the order of their first mention, each with the number of entries that have it.
struct Counts<T>(Vec<(T, usize)>);

/// `given` are the flags of the command line, which decide what the entries leave open.
pub fn flags_of(compilations: &[Compilation], given: &Flags, warnings: &mut Vec<String>) -> Flags {
    let (mut preprocessor, mut language) = (Counts(Vec::new()), Counts(Vec::new()));
    for compilation in compilations {
        preprocessor.add_all(preprocessor_flags(compilation));
        language.add_all(language_flags(compilation));
    }
    let mut inherited = Flags {
        openmp: compilations.iter().find_map(|one| one.flags.openmp),
        ..Flags::default()
    };
    let mut disputed = Vec::new();
    for (pair @ (flag, value), count) in preprocessor.most_usual(subject) {
        let is_settled = || {
            given
                .preprocessor
                .iter()
                .any(|given| subject(given) == subject(pair))
        };
        if *count < compilations.len() && !SEARCH_FLAGS.contains(flag) && !is_settled() {
            disputed.push(format!("{flag} {}", value.display()));
        }
        inherited.preprocessor.push(pair.clone());
    }
    for (flag, count) in language.most_usual(|flag| flag.replace("-fno-", "-f")) {
        if *count < compilations.len() && !flag.starts_with("-std=") {
            disputed.push(flag.clone());
        }
        inherited.language.push(flag.clone());
    }
    if !disputed.is_empty() {
        warnings.push(format!(
            "a source that the database does not list gets {}, which only some entries have; \
             flags on the command line override them",
            some_of(disputed, 8)
        ));
    }
    inherited
}

/// Of a macro's mentions only the last one counts.
fn preprocessor_flags(compilation: &Compilation) -> Vec<(&'static str, OsString)> {
    let mut all = Vec::new();
    for pair in compilation.portable_flags().preprocessor {
        if flags::is_macro(pair.0) {
            all.retain(|earlier| subject(earlier) != subject(&pair));
        }
        all.push(pair);
    }
    // An entry that renames its own `main` must not rename the program's.
    all.retain(|pair| subject(pair) != ("-D", "main".into()));
    all
}

/// A dialect older than the default would only refuse newer code, so it is not handed on.
fn language_flags(compilation: &Compilation) -> Vec<String> {
    let all = compilation.flags.language.iter();
    let (dialects, options): (Vec<_>, Vec<_>) = all.partition(|flag| flag.starts_with("-std="));
    let newer = dialects
        .last()
        .filter(|flag| flag.contains('2') && !flag.contains(':'));
    let options = options
        .into_iter()
        .filter(|flag| !flag.starts_with("-fmacro-prefix-map"));
    options.chain(newer.copied()).cloned().collect()
}

/// What a flag is about. A `-D` and a `-U` of one name are about the same.
fn subject((flag, value): &(&'static str, OsString)) -> (&'static str, OsString) {
    match flags::is_macro(flag) {
        true => ("-D", flags::macro_name(&value.to_string_lossy()).into()),
        false => (flag, value.clone()),
    }
}

impl<T: PartialEq> Counts<T> {
    fn add_all(&mut self, values: Vec<T>) {
        let mut counted = HashSet::new();
        for value in values {
            let index = self.0.iter().position(|(known, _)| *known == value);
            let index = index.unwrap_or_else(|| {
                self.0.push((value, 0));
                self.0.len() - 1
            });
            self.0[index].1 += usize::from(counted.insert(index));
        }
    }

    /// For each subject, the first of its most usual values.
    fn most_usual<S: PartialEq>(&self, subject: impl Fn(&T) -> S) -> Vec<&(T, usize)> {
        let mut best: Vec<(S, &(T, usize))> = Vec::new();
        for counted in &self.0 {
            let about = subject(&counted.0);
            match best.iter_mut().find(|(known, _)| *known == about) {
                Some((_, rival)) if counted.1 > rival.1 => *rival = counted,
                Some(_) => {}
                None => best.push((about, counted)),
            }
        }
        best.into_iter().map(|(_, counted)| counted).collect()
    }
}
