//! Which columns a batch's table has, and what a result puts in them.

use std::borrow::Cow;

use anyhow::{Result, ensure};
use haliotis_runner::JobResult;

use crate::extract::Extractor;
use crate::ok_status::OkStatus;
use crate::options::Options;
use crate::outputs::readable;
use crate::placeholders::Values;
use crate::plan::Work;
use crate::recipe::Input;
use crate::replicates::repeat_of;

pub(super) const JOB: &str = "job";
/// `status` and the extracted columns follow this one.
pub(super) const OUTCOME: &str = "outcome";

pub(crate) struct Layout {
    pub header: Vec<String>,
    /// Whether a file's name or a line comes before the cells of the job's row.
    has_input: bool,
    cell_count: usize,
    repeat: Option<u64>,
    extractors: Vec<Extractor>,
}

impl Layout {
    pub(crate) fn new(options: &Options, work: &Work) -> Result<Self> {
        let extractors = options.extractors.iter();
        let extractors =
            extractors.map(|(from, text)| Extractor::parse(from, text, &work.vocabulary));
        let extractors = extractors.collect::<Result<Vec<_>>>()?;
        let has_input = work.recipe.input != Input::Nothing;
        let before = [Some(JOB), has_input.then_some("input")];
        let after = [
            options.repeat.map(|_| "repeat"),
            Some(OUTCOME),
            Some("status"),
        ];
        let parameter =
            |name: &String| match before.iter().chain(&after).any(|own| *own == Some(name)) {
                true => format!("input_{name}"),
                false => name.clone(),
            };
        let header: Vec<_> = (before.iter().flatten().map(ToString::to_string))
            .chain(work.vocabulary.columns.iter().map(parameter))
            .chain(after.iter().flatten().map(ToString::to_string))
            .chain(extractors.iter().map(|extractor| extractor.name.clone()))
            .collect();
        for (index, name) in header.iter().enumerate() {
            ensure!(
                !header[..index].contains(name),
                "the table of results would have two columns called {name:?}; rename one"
            );
        }
        Ok(Self {
            header,
            has_input,
            cell_count: work.vocabulary.columns.len(),
            repeat: options.repeat,
            extractors,
        })
    }

    pub(crate) fn reads_a_file(&self) -> bool {
        self.extractors
            .iter()
            .any(|extractor| extractor.from.is_file())
    }

    /// A job that failed has no extracted values.
    pub(crate) fn cells<'a>(
        &self,
        result: &'a JobResult,
        ok_status: &OkStatus,
    ) -> Vec<Cow<'a, str>> {
        let number = |number: u64| Cow::Owned(number.to_string());
        let mut cells = Vec::with_capacity(self.header.len());
        cells.push(number(result.number));
        cells.extend(self.has_input.then(|| readable(&result.label)));
        cells.extend(
            Values::of(result)
                .cells()
                .take(self.cell_count)
                .map(readable),
        );
        cells.extend(
            self.repeat
                .map(|count| number(repeat_of(result.number, count))),
        );
        cells.extend([result.outcome.name().into(), number(result.status.into())]);
        if ok_status.accepts(result) {
            cells.extend(
                self.extractors
                    .iter()
                    .map(|extractor| readable(extractor.find(result))),
            );
        }
        cells.resize(self.header.len(), "".into());
        cells
    }
}
