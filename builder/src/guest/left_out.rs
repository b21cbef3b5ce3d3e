//! Says what became of the files that do not compile, and that the program did not seem to need.

use std::fs;

use haliotis_prep::{HARNESS, Obstacle, ObstacleKind, Related, Severity, may_define};

use super::Guest;
use super::diagnostics::errors_in;
use super::tracked::Rejection;
use crate::project::Unit;

const MOST_FILES_SHOWN: usize = 4;

pub struct LeftOut<'a> {
    unit: &'a Unit,
    source: Vec<u8>,
    /// The file's first error.
    error: Obstacle,
    /// What clang said, if the file failed as early as in preprocessing.
    rejection: Option<&'a Rejection>,
}

impl<'a> LeftOut<'a> {
    pub fn new(unit: &'a Unit, error: Obstacle) -> Self {
        Self {
            unit,
            source: fs::read(unit.real_path()).unwrap_or_default(),
            error,
            rejection: None,
        }
    }

    pub fn rejected(unit: &'a Unit, rejection: &'a Rejection) -> Self {
        Self {
            rejection: Some(rejection),
            ..Self::new(unit, errors_in(&rejection.0).remove(0).obstacle)
        }
    }

    /// How likely the file is to define a symbol, if at all. Where macros make the names, the words
    /// of its path are the only sign: `vector/init.c` for `gsl_vector_init`.
    fn likelihood(&self, symbol: &str) -> Option<(bool, usize)> {
        let path = self.unit.source.with_extension("");
        let path = path.to_string_lossy();
        let is_in_path = |word: &&str| path.split(['/', '_', '-']).any(|part| part == *word);
        let words = symbol.split('_').filter(|word| !word.is_empty());
        let shared_words = words.filter(is_in_path).count();
        let defines = may_define(&self.source, symbol);
        (defines || shared_words > 0).then_some((defines, shared_words))
    }
}

impl Guest {
    /// Turns the errors of the files that the program needed after all into its own, and warns of
    /// the rest.
    pub(super) fn account_for(&mut self, mut files: Vec<LeftOut>, is_start_named: bool) {
        let mut needed = Vec::new();
        if !is_start_named {
            let starts = |file: &mut LeftOut| {
                file.rejection.is_some()
                    && (may_define(&file.source, "main") || may_define(&file.source, HARNESS))
            };
            needed.extend(files.extract_if(.., starts));
            let obstacles = &mut self.report.obstacles;
            let is_no_main = |found: &Obstacle| found.kind == ObstacleKind::NoMain;
            if needed.is_empty() && obstacles.iter().any(is_no_main) {
                needed.append(&mut files);
            } else {
                obstacles.retain(|found| !is_no_main(found));
            }
        }
        for obstacle in &mut self.report.obstacles {
            let is_missing = obstacle.kind == ObstacleKind::UndefinedSymbol
                && obstacle.severity == Severity::Error;
            let Some(symbol) = obstacle.symbol.as_ref().filter(|_| is_missing) else {
                continue;
            };
            let candidates = files.iter().chain(&needed).enumerate();
            let rated =
                candidates.filter_map(|(index, file)| Some((file.likelihood(symbol)?, index)));
            let Some(((defines, _), index)) = rated.max() else {
                continue;
            };
            let file = files
                .get(index)
                .unwrap_or_else(|| &needed[index - files.len()]);
            obstacle.hint = format!(
                "{} {} it, but does not compile: {}",
                file.unit.source.display(),
                if defines {
                    "seems to define"
                } else {
                    "may define"
                },
                file.error.message
            );
            if index < files.len() {
                needed.push(files.remove(index));
            }
        }

        for file in needed {
            match file.rejection {
                Some(rejection) => self.reject(rejection),
                None => self.report.obstacles.push(file.error),
            }
        }
        self.report.obstacles.extend(warning(&files));
        if self.report.has_errors() {
            self.module = None;
        }
    }
}

fn warning(files: &[LeftOut]) -> Option<Obstacle> {
    let (first, others) = files.split_first()?;
    let name = first.unit.source.display();
    let subject = match others.len() {
        0 => format!("{name} is left out, since it does"),
        count => format!("{name} and {count} more are left out, since they do"),
    };
    let related = others.iter().take(MOST_FILES_SHOWN - 1).filter_map(|file| {
        Some(Related {
            site: file.error.site.clone()?,
            label: file.error.message.clone(),
        })
    });
    Some(Obstacle {
        severity: Severity::Warning,
        message: format!("{subject} not compile: {}", first.error.message),
        hint: "nothing need change if the program does without; --exclude silences this".to_owned(),
        related: related.collect(),
        ..first.error.clone()
    })
}
