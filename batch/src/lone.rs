//! A runner with no source of jobs, which behaves as the program itself, signals included.

use std::io::{self, Read, Write};
use std::time::Instant;

use anyhow::{Context as _, Result};
use haliotis_runner::{Console, INPUT_LIMIT, Outcome, Program, Statistics};

use super::coverage::Coverage;
use super::heap_dump::Dump;
use super::outputs::{Brief, Outputs};
use super::plan::Work;
use super::{Plan, SOME_JOB_FAILED, conclude, summary, unseen_files};

pub(crate) fn run(
    program: &Program,
    plan: &Plan,
    work: &Work,
    mut outputs: Outputs,
    started: Instant,
) -> Result<u8> {
    let Plan { options, settings } = plan;
    let Some(mut job) = work.jobs(options, Default::default())?.flatten().next() else {
        say!(
            "warning: there is only job 1, which is not selected, so nothing ran; name a source of jobs"
        );
        return Ok(0);
    };
    let (mut result, mut statistics) = (None, Statistics::default());
    let (mut stdout, mut stderr) = (Tee(io::stdout(), Vec::new()), Tee(io::stderr(), Vec::new()));
    let mut stdin = Stdin::new();
    if settings.handover {
        let streams = options.prints() && !options.tag && !options.failed_only;
        let output = streams.then_some((&mut stdout as _, &mut stderr as _));
        result = program.run_alone(
            settings,
            job,
            Console {
                stdin: &mut stdin,
                output,
            },
        )?;
    } else {
        // A GPU takes a job whole.
        match stdin.take(INPUT_LIMIT + 1).read_to_end(&mut job.stdin) {
            Err(error) if error.kind() == io::ErrorKind::FileTooLarge => {
                job.unreadable = Some(error.to_string())
            }
            read => drop(read.context("cannot read standard input")?),
        }
        statistics = program.run(settings, [job], |mut group| {
            result = group.pop();
            Ok(())
        })?;
    }
    let mut result = result.context("the job gave no result")?;
    let dump = Dump::take(&mut result);
    let (outcome, brief) = (result.outcome, Brief::of(&result, None));
    let exited_well = brief.exited_well(&options.ok_status.clone().unwrap_or_default());
    let printed = [&stdout.1[..], &stderr.1];
    let hint = unseen_files::hint(
        plan,
        &work.recipe,
        program.name(),
        &result,
        printed,
        !exited_well,
    );
    outputs.tally.unseen_file = hint
        .filter(|_| outcome != Outcome::UnreadableInput)
        .map(|hint| (1, hint));
    if outcome == Outcome::UnreadableInput && !options.prints() {
        let _ = io::stderr().write_all(&result.stderr);
    }
    outputs.accept(vec![[(0, Box::new(result))].into_iter().collect()])?;
    outputs.finish(None, true)?;
    if options.expect.is_some() {
        summary::print_failures(&outputs.tally);
    } else if ![Outcome::Exit, Outcome::UnreadableInput].contains(&outcome) {
        // Where a shell would say "Segmentation fault".
        let site = brief.frames().first().map(|site| format!(" in {site}"));
        say!(
            "{}: {}{}",
            program.name(),
            brief
                .error
                .as_ref()
                .map_or(&brief.outcome, |error| &error.kind),
            site.unwrap_or_default()
        );
        brief
            .error
            .iter()
            .for_each(|error| say!("{:11}{error}", ""));
        summary::print_backtrace(brief.frames());
        summary::print_history(brief.error.as_deref());
        summary::print_limit(brief.limit());
    }
    if let Some((dump, shown)) = dump.zip(options.dump_heap) {
        dump.print(shown)?;
    }
    outputs.take_coverage().map_or(Ok(()), Coverage::finish)?;
    conclude(plan, &outputs.tally, &statistics, started)?;
    Ok(match (outputs.tally.failed, brief.status) {
        (0, _) => 0,
        (_, status) if status == 0 || exited_well => SOME_JOB_FAILED,
        (_, status) => status,
    })
}

/// Standard input. A file that is over the limit is refused at the first read.
struct Stdin {
    is_too_large: bool,
}

impl Stdin {
    fn new() -> Self {
        let size = rustix::fs::fstat(io::stdin()).map_or(0, |file| file.st_size as u64);
        let position = rustix::fs::tell(io::stdin()).unwrap_or(0);
        Self {
            is_too_large: size.saturating_sub(position) > INPUT_LIMIT,
        }
    }
}

impl Read for Stdin {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.is_too_large {
            let reason = "cannot read standard input: it is larger than the limit of 1 GiB";
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, reason));
        }
        io::stdin().read(buffer)
    }
}

/// A stream, with the end of what has been written to it.
struct Tee<Stream>(Stream, Vec<u8>);

impl<Stream: Write> Write for Tee<Stream> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.0.write(bytes)?;
        self.1.extend_from_slice(&bytes[..count]);
        self.1
            .drain(..self.1.len().saturating_sub(unseen_files::TAIL));
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
