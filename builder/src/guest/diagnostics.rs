//! Splits what clang prints into single errors, so that they can be chosen among and reported.

use std::sync::LazyLock;

use haliotis_prep::{Obstacle, ObstacleKind, Severity, Site};
use regex::Regex;

/// One error of clang's, with its source line and its notes.
#[derive(Clone, PartialEq)]
pub struct Diagnostic {
    /// As clang printed it, in colour.
    pub text: String,
    /// The same error, for the port report.
    pub obstacle: Obstacle,
}

static HEADING: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"^(?:(\S.*?):(\d+):(\d+): |\S+: )?(?:fatal )?(error|warning|note): (.*)$";
    Regex::new(pattern).expect("the pattern is well formed")
});

/// The errors in the output of a clang that failed. There is always at least one.
pub fn errors_in(output: &str) -> Vec<Diagnostic> {
    let mut errors: Vec<Diagnostic> = Vec::new();
    let (mut includers, mut in_error) = (String::new(), false);
    for line in output.split_inclusive('\n') {
        let plain = console::strip_ansi_codes(line.trim_end());
        if plain.starts_with("In file included from ") {
            includers += line;
            continue;
        }
        if let Some(heading) = HEADING.captures(&plain) {
            if &heading[4] == "error" {
                let site = heading.get(1).map(|file| Site {
                    file: file.as_str().to_owned(),
                    line: heading[2].parse().unwrap_or(0),
                    column: heading[3].parse().unwrap_or(0),
                    length: 1,
                    function: None,
                    text: String::new(),
                });
                errors.push(Diagnostic {
                    text: String::new(),
                    obstacle: error(&heading[5], site),
                });
            }
            in_error = &heading[4] == "error" || (in_error && &heading[4] == "note");
        }
        let includers = std::mem::take(&mut includers);
        let is_total = plain.ends_with(" generated.") && !plain.starts_with(' ');
        if let Some(last) = errors.last_mut().filter(|_| in_error && !is_total) {
            last.text += &(includers + line);
            last.note_source_line(&plain);
        }
    }
    if errors.is_empty() {
        let obstacle = error("clang failed without naming an error", None);
        errors.push(Diagnostic {
            text: format!("error: {}\n{output}", obstacle.message),
            obstacle,
        });
    }
    errors
}

impl Diagnostic {
    /// Whether this is the same error, found in another form of the same source. Its line can
    /// differ there, as that of a missing semicolon does, and so can its words.
    pub fn repeats(&self, other: &Obstacle) -> bool {
        let place = |obstacle: &Obstacle| {
            let site = obstacle.site.as_ref()?;
            Some((site.file.trim_start_matches("./").to_owned(), site.line))
        };
        self.obstacle.message == other.message || place(&self.obstacle) == place(other)
    }

    fn note_source_line(&mut self, printed: &str) {
        if let Some(site) = self
            .obstacle
            .site
            .as_mut()
            .filter(|site| site.text.is_empty())
            && let Some(text) = printed
                .trim_start()
                .strip_prefix(&format!("{} | ", site.line))
        {
            site.text = text.to_owned();
        }
    }
}

fn error(message: &str, site: Option<Site>) -> Obstacle {
    let hint = if message.contains("file not found") {
        "specify the header's folder with -I; a library other than the C library needs its sources too"
    } else {
        "correct the source, or give the -D, -I and -std= flags that its own build uses"
    };
    Obstacle {
        severity: Severity::Error,
        kind: ObstacleKind::CompileError,
        symbol: None,
        site,
        message: message.to_owned(),
        hint: hint.to_owned(),
        related: Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_keep_their_includers_and_notes_and_warnings_go() {
        let first = "In file included from a.c:1:\n./my b.h:2:5: error: redefinition of 'x'\n    \
                     2 | int x = 1;\n      |     ^\n./my b.h:1:5: note: previous definition\n";
        let warning = "a.c:3:1: warning: unused\na.c:3:1: note: here\n";
        let second = "a.c:4:10: fatal error: 'z.h' file not found\n";
        let errors = errors_in(&[first, warning, second, "2 errors generated.\n"].concat());
        assert_eq!(
            errors.iter().map(|error| &error.text).collect::<Vec<_>>(),
            [first, second]
        );
        let site = errors[0].obstacle.site.as_ref().unwrap();
        assert_eq!(
            (&*site.file, site.line, &*site.text),
            ("./my b.h", 2, "int x = 1;")
        );
    }
}
