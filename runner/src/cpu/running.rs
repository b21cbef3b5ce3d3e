//! A job in progress on the CPU, and what its code can ask of the runner.

use super::memory::Memory;
use super::recorder::Recorder;
use crate::abi::hal_cpu_context;
use crate::job::{JobView, Output, Region};
use crate::snapshot::{Read as InputRead, SnapshotEnd};
use crate::{Error, INPUT_LIMIT};
use std::io::{self, Read, Write};

/// The standard streams of a job that runs alone.
pub struct Console<'a> {
    /// Read only as far as the job asks, after the job's own `stdin`. If it asks for more than
    /// the limit, or a read fails with `FileTooLarge`, it ends as one with an unreadable input.
    pub stdin: &'a mut dyn Read,
    /// Where standard output and standard error go, instead of into the result.
    pub output: Option<(&'a mut dyn Write, &'a mut dyn Write)>,
}

/// The callbacks get a pointer to the first field, and find the rest from it.
#[repr(C)]
pub(super) struct Running<'a, 'b> {
    pub context: hal_cpu_context,
    job: JobView<'a>,
    memory: &'a Memory,
    output: &'a mut Output,
    pub log_entries: u32,
    recorder: Option<Recorder<'a>>,
    pub console: Option<Console<'b>>,
    /// With a console, a copy of the job's input that grows.
    console_input: Region,
    input_complete: bool,
    /// How much has been read from the console.
    console_size: u64,
    pub is_input_too_large: bool,
    /// The first failure of the console.
    pub failure: Option<Error>,
    /// Set once what the job writes is no part of its result.
    pub discards_output: bool,
}

impl<'a, 'b> Running<'a, 'b> {
    /// The context needs all but its input and callbacks.
    pub(super) fn new(
        context: hal_cpu_context,
        job: JobView<'a>,
        (memory, output): (&'a Memory, &'a mut Output),
        recorder: Option<Recorder<'a>>,
        console: Option<Console<'b>>,
    ) -> Self {
        let mut running = Self {
            context: hal_cpu_context {
                drain_log: Some(drain_log),
                await_input: Some(await_input),
                pass_point: recorder.as_ref().map(|_| pass_point as _),
                read_input: recorder.as_ref().map(|_| read_input as _),
                ..context
            },
            job,
            memory,
            output,
            log_entries: 0,
            recorder,
            input_complete: console.is_none(),
            console,
            console_input: Region::default(),
            console_size: 0,
            is_input_too_large: false,
            failure: None,
            discards_output: false,
        };
        if running.console.is_some() {
            running.console_input.append(job.input_bytes());
        }
        if running.recorder.is_none() {
            running.publish_input();
        }
        running
    }

    /// The job's input with all that the console has given, if it has one.
    pub(super) fn take_console_input(&mut self) -> Option<Region> {
        self.console
            .is_some()
            .then(|| std::mem::take(&mut self.console_input))
    }

    fn publish_input(&mut self) {
        let (words, size) = match self.console {
            Some(_) => (&self.console_input.words[..], self.console_input.size),
            None => (self.job.input, self.job.input_size),
        };
        self.context.job.input = words.as_ptr() as u64;
        self.context.job.input_size = size as u64;
    }

    /// From here on the job runs like any other.
    pub(super) fn end_recording(&mut self, end: SnapshotEnd) {
        if let Some(recorder) = self.recorder.take() {
            recorder.finish(end, &self.context, self.memory);
            (self.context.pass_point, self.context.read_input) = (None, None);
            self.publish_input();
        }
    }

    fn pass_point(&mut self, part: (usize, &[u64]), budget: i64) {
        self.drain_log();
        let mut state = self.context;
        state.job.fuel = state.job.fuel.wrapping_sub(budget as u64);
        if let Some(recorder) = &mut self.recorder {
            recorder.pass_point(part, self.job, &state, self.memory);
        }
    }

    fn read_input(&mut self, index: u64, mask: u64) -> u64 {
        let read = InputRead::of(self.job, index, mask);
        if let Some(Err(end)) = (self.recorder.as_mut()).map(|it| it.read(self.job, read)) {
            self.end_recording(end);
        }
        read.bits
    }

    pub(super) fn drain_log(&mut self) {
        let count = std::mem::take(&mut self.context.job.log_count);
        self.log_entries = self.log_entries.saturating_add(count);
        if self.discards_output {
            return;
        }
        // SAFETY: The log belongs to the machine, and the guest has filled this many entries.
        let log = unsafe {
            std::slice::from_raw_parts(self.context.job.log as *const u64, count as usize)
        };
        if let Some(Err(end)) = self.recorder.as_mut().map(|recorder| recorder.write(log)) {
            self.end_recording(end);
        }
        for run in Output::runs(log) {
            self.output.absorb(run);
            let Some(Console {
                output: Some((stdout, stderr)),
                ..
            }) = &mut self.console
            else {
                continue;
            };
            for (bytes, stream) in [
                (&mut self.output.stdout, stdout),
                (&mut self.output.stderr, stderr),
            ] {
                if let Err(error) = stream.write_all(bytes).and_then(|()| stream.flush()) {
                    self.failure.get_or_insert(Error::Delivery(error));
                }
                bytes.clear();
            }
        }
    }

    fn await_input(&mut self, position: u64) {
        self.end_recording(SnapshotEnd::StandardInput);
        while !self.input_complete && self.console_input.size as u64 <= position {
            // A prompt should show before the program waits for the answer.
            self.drain_log();
            let Some(console) = &mut self.console else {
                break;
            };
            let mut chunk = vec![0; 1 << 16];
            let read = console.stdin.read(&mut chunk).and_then(|count| {
                self.console_size += count as u64;
                match self.console_size > INPUT_LIMIT {
                    true => Err(io::ErrorKind::FileTooLarge.into()),
                    false => Ok(count),
                }
            });
            match read {
                Ok(count) => {
                    self.console_input.append(&chunk[..count]);
                    self.input_complete = count == 0;
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => {
                    // The job now sees an end that the input does not have.
                    (self.input_complete, self.discards_output) = (true, true);
                    match error.kind() {
                        io::ErrorKind::FileTooLarge => self.is_input_too_large = true,
                        _ => {
                            self.failure =
                                Some(Error::while_trying_to("read standard input")(error))
                        }
                    }
                }
            }
            self.publish_input();
        }
    }
}

/// # Safety
///
/// The code passes back the pointer that it got, which is to a whole `Running`.
unsafe fn running<'a>(context: *mut hal_cpu_context) -> &'a mut Running<'a, 'a> {
    // SAFETY: The caller vouches for it.
    unsafe { &mut *context.cast() }
}

unsafe extern "C" fn drain_log(context: *mut hal_cpu_context) {
    // SAFETY: Only the job's code calls this.
    unsafe { running(context) }.drain_log();
}

unsafe extern "C" fn await_input(context: *mut hal_cpu_context, position: u64) {
    // SAFETY: As above.
    unsafe { running(context) }.await_input(position);
}

unsafe extern "C" fn read_input(context: *mut hal_cpu_context, index: u64, mask: u64) -> u64 {
    // SAFETY: As above.
    unsafe { running(context) }.read_input(index, mask)
}

unsafe extern "C" fn pass_point(
    context: *mut hal_cpu_context,
    offset: u32,
    words: *const u64,
    count: u32,
    budget: i64,
) {
    // SAFETY: As above. The code has so many words there.
    unsafe {
        let words = std::slice::from_raw_parts(words, count as usize);
        running(context).pass_point((offset as usize, words), budget);
    }
}
