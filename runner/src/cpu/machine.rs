//! Runs one job after another in the same memory, a time slice at a time.

use super::code::HostCode;
use super::memory::{Memory, Shared};
use super::{backtrace, loop_finder};
use crate::abi::{self, hal_cpu_context};
use crate::batch::Batch;
use crate::job::Output;
use crate::job::Task;
use crate::{Error, Frame, INPUT_LIMIT, Job, JobResult, Processor};
use std::io::{self, Read, Write};

/// The fuel of one time slice: about 10 ms.
const SLICE: u64 = abi::HAL_FUEL_PER_SECOND as u64 / 100;
const LOG_CAPACITY: usize = 8192;

/// The standard streams of a job that runs alone.
pub struct Console<'a> {
    /// Read only as far as the job asks, after the job's own `stdin`. If it asks for more than
    /// the limit, or a read fails with `FileTooLarge`, it ends as one with an unreadable input.
    pub stdin: &'a mut dyn Read,
    /// Where standard output and standard error go, instead of into the result.
    pub output: Option<(&'a mut dyn Write, &'a mut dyn Write)>,
}

pub(super) struct Machine<'a> {
    code: &'a HostCode,
    batch: &'a Batch,
    memory: Memory,
    log: Vec<u64>,
}

/// A job in progress. The callbacks get a pointer to the first field, and find the rest from it.
#[repr(C)]
struct Running<'a> {
    context: hal_cpu_context,
    task: Task,
    output: Output,
    log_entries: u32,
    console: Option<Console<'a>>,
    input_complete: bool,
    /// How much has been read from the console.
    console_size: u64,
    is_input_too_large: bool,
    /// The first failure of the console.
    failure: Option<Error>,
    /// Set once what the job writes is no part of its result.
    discards_output: bool,
}

impl<'a> Machine<'a> {
    /// `shared` holds the read-only image and the shared files. The memory of an earlier machine is
    /// used again if it was made for the same limits.
    pub(super) fn new(
        code: &'a HostCode,
        batch: &'a Batch,
        shared: (&Shared, &Shared),
        earlier: Option<Memory>,
    ) -> Result<Self, Error> {
        let memory = Memory::for_batch(batch, code, shared, earlier).map_err(no_memory)?;
        Ok(Self {
            code,
            batch,
            memory,
            log: vec![0; LOG_CAPACITY],
        })
    }

    pub(super) fn into_memory(self) -> Memory {
        self.memory
    }

    /// Runs a job to its end, unless `go_on` says no. That is asked between slices, and is told how
    /// much output the job has so far.
    pub(super) fn run(
        &mut self,
        task: Task,
        console: Option<Console>,
        mut go_on: impl FnMut(u64) -> bool,
    ) -> Result<Option<JobResult>, Error> {
        let Batch {
            bundle,
            settings,
            shared,
            ..
        } = self.batch;
        let limits = &settings.limits;
        let context = hal_cpu_context {
            batch: limits.batch(shared.words.as_ptr() as u64, shared.size),
            stack_top: self.memory.stack_top(),
            control_top: self.memory.control_top,
            log_capacity: LOG_CAPACITY as u32,
            drain_log: Some(drain_log),
            await_input: Some(await_input),
            job: abi::hal_job {
                log: self.log.as_mut_ptr() as u64,
                ..Default::default()
            },
            ..Default::default()
        };
        let input_complete = console.is_none();
        let mut running = Running {
            context,
            task,
            output: Output::new(limits.output),
            log_entries: 0,
            console,
            input_complete,
            console_size: 0,
            is_input_too_large: false,
            failure: None,
            discards_output: false,
        };
        running.publish_input();
        // SAFETY: The context describes memory, regions and a log that outlive the job, and that
        // are as large as its limits say. The lowered code checks every access against those.
        unsafe {
            self.code
                .start((&raw mut running).cast(), self.memory.native_top())
        };
        // A guest can also name this outcome when it ends, and cannot go on then.
        let mut is_out_of_fuel = false;
        let finished = loop {
            let budget = SLICE.min(limits.fuel - running.context.job.fuel);
            // SAFETY: As above. No reference into `running` is alive during the call.
            unsafe { (self.code.resume)((&raw mut running).cast(), budget) };
            running.drain_log();
            let job = &mut running.context.job;
            if job.outcome == 0 && job.fuel > limits.fuel {
                (job.outcome, is_out_of_fuel) = (abi::HAL_OUTCOME_OUT_OF_FUEL, true);
            }
            let has_failed = running.failure.is_some() || running.is_input_too_large;
            if job.outcome != 0 || has_failed || !go_on(job.output_size) {
                break job.outcome != 0;
            }
        };

        let context = &running.context;
        let abi::hal_job {
            fuel,
            outcome,
            status,
            heap_end,
            out_of_memory,
            ..
        } = context.job;
        let report = abi::hal_report {
            fuel,
            outcome,
            status,
            heap_end,
            out_of_memory,
            stack_low: context.stack_low,
            ..Default::default()
        };
        let backtrace = match outcome {
            abi::HAL_OUTCOME_EXIT => Vec::new(),
            _ => backtrace::of(context, &self.memory, bundle),
        };
        let heap = settings
            .keeps_heaps
            .then(|| Box::new(self.memory.heap(heap_end)));
        let loop_frames = if is_out_of_fuel && running.console.is_none() {
            self.find_loop(&mut running)
        } else {
            Vec::new()
        };
        let control = self.memory.clear_control_stack();
        if matches!(outcome, 0 | abi::HAL_OUTCOME_EXIT) {
            let (stack, heap) = (
                report.stack_low.unsigned_abs(),
                heap_end - bundle.static_size,
            );
            let log = running.log_entries.saturating_mul(8);
            self.batch.note_memory([stack, control, heap, log]);
        }
        self.memory
            .reset(
                running.context.stack_low,
                running.context.job.heap_end,
                fuel,
            )
            .map_err(no_memory)?;
        let Running { task, output, .. } = running;
        if let Some(error) = running.failure {
            return Err(error);
        }
        if running.is_input_too_large {
            let mut job = Job::new(task.number);
            (job.label, job.note) = (task.label, task.note);
            let reason = "cannot read standard input: it is larger than the limit of 1 GiB";
            return Ok(Some(JobResult::unreadable(job, reason.to_owned())));
        }
        Ok(finished.then(|| JobResult {
            backtrace,
            loop_frames,
            heap,
            ..JobResult::new(task, shared, &report, output, Processor::Cpu)
        }))
    }

    /// Runs a job a little beyond its fuel, to see which loop it is in.
    fn find_loop(&self, running: &mut Running) -> Vec<Frame> {
        let Batch {
            bundle, settings, ..
        } = self.batch;
        let sample = |running: &Running| {
            loop_finder::sample(backtrace::locations(&running.context, &self.memory, bundle))
        };
        let mut samples = vec![sample(running)];
        (running.context.job.outcome, running.discards_output) = (0, true);
        for budget in loop_finder::intervals(settings.limits.fuel) {
            // SAFETY: As in `run`. The job stopped between two slices, so it can go on.
            unsafe { (self.code.resume)((&raw mut *running).cast(), budget) };
            if running.context.job.outcome != 0 {
                break;
            }
            samples.push(sample(running));
        }
        let lines = loop_finder::loop_of(samples).into_iter();
        lines.filter_map(|line| line.frame(bundle)).collect()
    }
}

impl Running<'_> {
    fn publish_input(&mut self) {
        self.context.job.input = self.task.input.words.as_ptr() as u64;
        self.context.job.input_size = self.task.input.size as u64;
    }

    fn drain_log(&mut self) {
        let count = std::mem::take(&mut self.context.job.log_count);
        self.log_entries = self.log_entries.saturating_add(count);
        if self.discards_output {
            return;
        }
        // SAFETY: The log belongs to the machine, and the guest has filled this many entries.
        let log = unsafe {
            std::slice::from_raw_parts(self.context.job.log as *const u64, count as usize)
        };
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
        while !self.input_complete && self.task.input.size as u64 <= position {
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
                    self.task.input.append(&chunk[..count]);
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

fn no_memory(cause: io::Error) -> Error {
    Error::while_trying_to("map a job's memory (lower limits need less)")(cause)
}

unsafe extern "C" fn drain_log(context: *mut hal_cpu_context) {
    // SAFETY: The shim passes back the pointer that it got, which is to a whole `Running`.
    unsafe { &mut *context.cast::<Running>() }.drain_log();
}

unsafe extern "C" fn await_input(context: *mut hal_cpu_context, position: u64) {
    // SAFETY: As in `drain_log`.
    unsafe { &mut *context.cast::<Running>() }.await_input(position);
}
