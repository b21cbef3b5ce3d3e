//! Finds the wanted values in what a job wrote: `--extract` and `--extract-from`.

use anyhow::{Context as _, Result};
use haliotis_runner::JobResult;
use regex::bytes::{Regex, RegexBuilder};

use crate::job_output::JobOutput;
use crate::placeholders::Vocabulary;

pub(crate) struct Extractor {
    pub name: String,
    pub from: JobOutput,
    regex: Regex,
}

impl Extractor {
    /// `text` is `NAME=REGEX`.
    pub(crate) fn parse(from: &str, text: &str, vocabulary: &Vocabulary) -> Result<Self> {
        // A regex that was given without a name may hold an equals sign too.
        let is_name =
            |name: &str| !name.trim().is_empty() && !name.contains(['\\', '^', '?', '\n']);
        let (name, pattern) = text
            .split_once('=')
            .filter(|(name, pattern)| is_name(name) && !pattern.is_empty())
            .with_context(|| {
                format!("cannot extract `{text}`; write NAME=REGEX, as in 'peak=peak: (\\S+)'")
            })?;
        let regex = RegexBuilder::new(pattern)
            .multi_line(true)
            .crlf(true)
            .build();
        Ok(Self {
            name: name.trim().to_owned(),
            from: JobOutput::parse(from.as_bytes(), vocabulary)?,
            regex: regex.with_context(|| format!("cannot extract {name}"))?,
        })
    }

    /// The first group that took part in the first match, or the whole match if the regex has no
    /// group. It is empty if nothing matched.
    pub(crate) fn find<'a>(&self, result: &'a JobResult) -> &'a [u8] {
        let found = self.from.of(result).ok().and_then(|text| {
            let groups = self.regex.captures(text)?;
            groups
                .iter()
                .skip(usize::from(groups.len() > 1))
                .flatten()
                .next()
        });
        found.map_or(&[], |found| found.as_bytes().trim_ascii())
    }
}
