//! Prints the jobs that differ, and at the end the counts and what to do about them.

use std::collections::BTreeMap;
use std::io::{self, Write};

use anyhow::{Result, ensure};
use haliotis_builder::verify::{Call, Cause, Leniency, Verdict};
use haliotis_prep::Report;
use haliotis_runner::{JobResult, Processor};

use crate::commands::status;

#[derive(Default)]
pub struct Tally {
    same: u64,
    close: u64,
    /// The jobs that differ through maths functions and nothing else.
    only_maths: u64,
    unexplained: u64,
    cut_short: u64,
    on_gpu: u64,
    /// How many jobs differ through each maths function.
    functions: BTreeMap<String, u64>,
}

/// The two kinds are counted apart, so that differences of rounding cannot hide the others.
const UNEXPLAINED_SHOWN: u64 = 10;
const ONLY_MATHS_SHOWN: u64 = 3;
/// The functions whose results depend on how much a job has computed.
const FINE_CLOCKS: &[&str] = &[
    "clock",
    "clock_gettime",
    "getrusage",
    "gettimeofday",
    "omp_get_wtime",
    "times",
    "timespec_get",
];

impl Tally {
    pub fn add(&mut self, result: &JobResult, verdict: Verdict) -> io::Result<()> {
        self.on_gpu += u64::from(result.device != Processor::Cpu);
        match verdict {
            Verdict::Same => self.same += 1,
            Verdict::Close => self.close += 1,
            Verdict::CutShort => self.cut_short += 1,
            Verdict::Unreadable(reason) => {
                return self.add_different(result, vec![format!("  {reason}")], false);
            }
            Verdict::Different { differences, cause } => {
                let mut lines: Vec<_> = differences.into_iter().map(|one| one.paragraph).collect();
                if let Some(cause) = &cause {
                    for call in &cause.calls {
                        *self.functions.entry(call.name().into()).or_default() += 1;
                    }
                    lines.extend(explanation(cause));
                }
                let is_only_maths = cause.is_some_and(|cause| cause.remaining.is_empty());
                return self.add_different(result, lines, is_only_maths);
            }
        }
        Ok(())
    }

    fn add_different(
        &mut self,
        result: &JobResult,
        mut lines: Vec<String>,
        is_only_maths: bool,
    ) -> io::Result<()> {
        let (count, shown) = if is_only_maths {
            (&mut self.only_maths, ONLY_MATHS_SHOWN)
        } else {
            lines.extend(notes(result));
            (&mut self.unexplained, UNEXPLAINED_SHOWN)
        };
        *count += 1;
        if *count > shown {
            return Ok(());
        }
        let label = String::from_utf8_lossy(&result.label);
        let (number, lines) = (result.number, lines.join("\n"));
        writeln!(io::stdout(), "job {number} ({label:.100}):\n{lines}")
    }

    pub fn conclude(self, report: &Report, leniency: &Leniency) -> Result<u8> {
        let compared = self.same + self.close + self.only_maths + self.unexplained;
        ensure!(
            compared + self.cut_short > 0,
            "there was no job to compare; specify some inputs after `--`"
        );
        writeln!(io::stdout(), "{}", self.counts())?;
        ensure!(
            compared > 0,
            "no job could be compared; raise --fuel or --max-output"
        );
        if !self.functions.is_empty() {
            writeln!(io::stdout(), "{}", self.maths_counts())?;
            let advice = match leniency.has_tolerance() {
                true => {
                    "these differences are larger than the tolerance, as happens when a computation amplifies them"
                }
                false => "--tolerance and --absolute-tolerance let small differences pass",
            };
            eprintln!(
                "hint: C libraries round the last bit of some maths functions differently; {advice}"
            );
        }
        if self.unexplained > 0 {
            let mut calls = report.libc_calls.iter();
            if let Some(call) = calls.find(|call| FINE_CLOCKS.contains(&call.name.as_str())) {
                eprintln!(
                    "note: the program calls {}, and the two clocks agree only in whole seconds; \
                     --ignore-lines leaves out lines that show a time",
                    call.name
                );
            }
            eprintln!(
                "hint: `cargo haliotis check` warns of what may differ; so may printed addresses and undefined behaviour"
            );
        }
        Ok(status(self.only_maths + self.unexplained == 0))
    }

    fn counts(&self) -> String {
        let Self {
            close,
            cut_short,
            on_gpu,
            ..
        } = *self;
        let (agreeing, different) = (self.same + close, self.only_maths + self.unexplained);
        let total = agreeing + different + cut_short;
        let mut line = format!("{agreeing} of {total} jobs agree with the native build");
        if close > 0 {
            line += &format!(" ({close} only with the tolerance or the ignored lines)");
        }
        if different > 0 {
            line += &format!("; {different} differ");
        }
        let shown = self.only_maths.min(ONLY_MATHS_SHOWN) + self.unexplained.min(UNEXPLAINED_SHOWN);
        if shown < different {
            line += &format!(" ({shown} are shown)");
        }
        if cut_short > 0 {
            line += &format!("; {cut_short} reached --fuel or --max-output and were not compared");
        }
        if on_gpu > 0 {
            line += &format!("; {on_gpu} ran on a GPU");
        }
        line
    }

    fn maths_counts(&self) -> String {
        let functions = self.functions.iter();
        let functions: Vec<_> = functions
            .map(|(name, jobs)| format!("{name} in {jobs}"))
            .collect();
        let rest = match self.unexplained {
            0 => "nothing else does".to_owned(),
            jobs => format!("something else does in {jobs}"),
        };
        format!(
            "maths functions make jobs differ: {}; {rest}",
            functions.join(", ")
        )
    }
}

/// What a job's result tells of why it may differ.
fn notes(job: &JobResult) -> Vec<String> {
    let mut notes = Vec::new();
    if job.out_of_memory {
        notes.push("  note: the job reached its memory limit; raise --memory".into());
    }
    if !job.unsupported.is_empty() {
        let calls = job.unsupported.join(", ");
        notes.push(format!("  note: the job called {calls}, which cannot work"));
    }
    notes
}

fn explanation(Cause { calls, remaining }: &Cause) -> Vec<String> {
    let names: Vec<&str> = calls.iter().map(Call::name).collect();
    let names = names.join(" and ");
    let mut lines = vec![match remaining.is_empty() {
        true => format!("  the cause is {names}: with the guest's {names}, the native run agrees"),
        false => format!("  a part of the cause is {names}"),
    }];
    lines.extend(
        calls
            .iter()
            .map(|call| format!("    {}", call.description())),
    );
    if !remaining.is_empty() {
        lines.push(format!(
            "  with the guest's {names}, the native run still differs:"
        ));
        let paragraphs = remaining.iter().flat_map(|one| one.paragraph.lines());
        lines.extend(paragraphs.map(|line| format!("  {line}")));
    }
    lines
}
