//! Runs one job after another in the same memory, a time slice at a time.

use super::code::HostCode;
use super::memory::{Memory, SharedPages};
use super::recorder::Recorder;
use super::running::{Console, Running};
use super::{backtrace, loop_finder};
use crate::abi::{self, hal_cpu_context};
use crate::batch::Batch;
use crate::job::{JobView, Output, Results};
use crate::snapshot::{Snapshot, SnapshotEnd};
use crate::{Error, Frame, Heap, Job, JobResult, MemoryError, Processor};
use std::io;

/// The fuel of one time slice: about 10 ms.
const SLICE: u64 = abi::HAL_FUEL_PER_SECOND as u64 / 100;
const LOG_CAPACITY: usize = 8192;

pub(super) struct Machine<'a> {
    code: &'a HostCode,
    batch: &'a Batch,
    pages: SharedPages<'a>,
    memory: Memory,
    log: Vec<u64>,
    /// That of the last job.
    output: Output,
}

/// How a job has ended. The machine still has its output.
pub(super) struct Ended {
    pub report: abi::hal_report,
    /// The fuel that it did not have to work for.
    pub skipped: u64,
    /// It is larger than it was if it came from a console.
    input_size: u64,
    is_input_too_large: bool,
    backtrace: Vec<Frame>,
    loop_frames: Vec<Frame>,
    error: Option<Box<MemoryError>>,
    heap: Option<Box<Heap>>,
}

impl<'a> Machine<'a> {
    /// The memory of an earlier machine is used again if it was made for the same limits.
    pub(super) fn new(
        code: &'a HostCode,
        batch: &'a Batch,
        pages: SharedPages<'a>,
        earlier: Option<Memory>,
    ) -> Result<Self, Error> {
        Ok(Self {
            code,
            batch,
            pages,
            memory: Memory::for_batch(batch, code, pages, earlier).map_err(no_memory)?,
            log: vec![0; LOG_CAPACITY],
            output: Output::new(batch.settings.limits.output),
        })
    }

    pub(super) fn into_memory(self) -> Memory {
        self.memory
    }

    /// Runs a job to its end, unless `go_on` says no. That is asked between slices, and is told how
    /// much output the job has so far.
    pub(super) fn run(
        &mut self,
        job: JobView,
        console: Option<Console>,
        mut go_on: impl FnMut(u64) -> bool,
    ) -> Result<Option<Ended>, Error> {
        let (batch, code) = (self.batch, self.code);
        let (bundle, limits) = (&batch.bundle, &batch.settings.limits);
        let snapshot = batch.snapshot.get().filter(|snapshot| snapshot.suits(job));
        (self.memory.start_from(snapshot, self.pages)).map_err(no_memory)?;
        self.output.clear();
        snapshot.inspect(|snapshot| snapshot.write_to(&mut self.output));
        let (context, native_top) = (
            self.context(snapshot.map(|it| &**it)),
            self.memory.native_top(),
        );
        let recorder = code.takes_snapshots.then(|| Recorder::begin(batch));
        let parts = (&self.memory, &mut self.output);
        let mut running = Running::new(context, job, parts, recorder.flatten(), console);
        // SAFETY: The context describes memory, regions and a log that outlive the job, and that
        // are as large as its limits say. The lowered code checks every access against those.
        unsafe { code.start((&raw mut running).cast(), native_top) };
        // A guest can also name this outcome when it ends, and cannot go on then.
        let mut is_out_of_fuel = false;
        loop {
            let budget = SLICE.min(limits.fuel - running.context.job.fuel);
            // SAFETY: As above. No reference into `running` is alive during the call.
            unsafe { (code.resume)((&raw mut running).cast(), budget) };
            running.drain_log();
            let job = &mut running.context.job;
            if job.outcome == 0 && job.fuel > limits.fuel {
                (job.outcome, is_out_of_fuel) = (abi::HAL_OUTCOME_OUT_OF_FUEL, true);
            }
            let has_failed = running.failure.is_some() || running.is_input_too_large;
            if job.outcome != 0 || has_failed || !go_on(job.output_size) {
                break;
            }
        }
        running.end_recording(SnapshotEnd::Exit);

        let (state, stack_low) = (running.context.job, running.context.stack_low);
        let mut ended = Ended {
            report: abi::hal_report {
                fuel: state.fuel,
                outcome: state.outcome,
                status: state.status,
                heap_end: state.heap_end,
                out_of_memory: state.out_of_memory,
                stack_low,
                ..Default::default()
            },
            skipped: context.job.fuel,
            input_size: state.input_size,
            is_input_too_large: running.is_input_too_large,
            backtrace: match state.outcome {
                abi::HAL_OUTCOME_EXIT => Vec::new(),
                _ => backtrace::of(&running.context, &self.memory, bundle),
            },
            loop_frames: Vec::new(),
            error: None,
            heap: (batch.settings.keeps_heaps).then(|| Box::new(self.memory.heap(state.heap_end))),
        };
        if is_out_of_fuel && running.console.is_none() {
            ended.loop_frames = find_loop(code, batch, &self.memory, &mut running);
        }
        let console_input = running.take_console_input();
        let Running {
            context,
            log_entries,
            failure,
            ..
        } = running;
        let control = self.memory.clear_control_stack();
        if matches!(state.outcome, 0 | abi::HAL_OUTCOME_EXIT) {
            let (stack, heap) = (
                stack_low.unsigned_abs(),
                state.heap_end - bundle.static_size,
            );
            batch.note_memory([stack, control, heap, log_entries.saturating_mul(8)]);
        }
        let work = state.fuel - ended.skipped;
        (self
            .memory
            .reset(context.stack_low, context.job.heap_end, work))
        .map_err(no_memory)?;
        if state.outcome == abi::HAL_OUTCOME_MEMORY_ERROR {
            let job = console_input.as_ref().map_or(job, |input| JobView {
                input: &input.words,
                input_size: input.size,
                ..job
            });
            self.describe_memory_error(job, &mut ended)?;
        }
        match failure {
            Some(error) => Err(error),
            None => Ok((state.outcome != 0 || ended.is_input_too_large).then_some(ended)),
        }
    }

    /// Reads the job's description of its error, and finds where the object was allocated and freed.
    fn describe_memory_error(&mut self, job: JobView, ended: &mut Ended) -> Result<(), Error> {
        let Some((mut error, times)) = MemoryError::read(&self.output.memory_error) else {
            // A guest can name any outcome, and the output limit may have cut the description.
            ended.report.outcome = abi::HAL_OUTCOME_TRAP;
            return Ok(());
        };
        let (is_leak, times) = (
            error.is_leak(),
            times.map(|time| time.min(ended.report.fuel)),
        );
        if let Some(object) = error.object.as_mut().filter(|_| times[0] > 0) {
            [object.allocated, object.freed] = self.backtraces_at(job, times)?;
            if is_leak {
                ended.backtrace.clone_from(&object.allocated);
            }
        }
        ended.error = Some(Box::new(error));
        Ok(())
    }

    /// Runs a job again, and takes its backtrace as it reaches each amount of fuel. That of 0 is empty.
    fn backtraces_at(&mut self, job: JobView, times: [u64; 2]) -> Result<[Vec<Frame>; 2], Error> {
        let (batch, code) = (self.batch, self.code);
        let snapshot = batch.snapshot.get();
        let snapshot = snapshot.filter(|it| it.job.fuel < times[0] && it.suits(job));
        (self.memory.start_from(snapshot, self.pages)).map_err(no_memory)?;
        let (context, native_top) = (
            self.context(snapshot.map(|it| &**it)),
            self.memory.native_top(),
        );
        let mut running = Running::new(context, job, (&self.memory, &mut self.output), None, None);
        running.discards_output = true;
        // SAFETY: As in `run`.
        unsafe { code.start((&raw mut running).cast(), native_top) };
        let backtraces = times.map(|time| {
            let state = running.context.job;
            if time <= state.fuel || state.outcome != 0 {
                return Vec::new();
            }
            // SAFETY: As in `run`. The job has not ended.
            unsafe { (code.resume)((&raw mut running).cast(), time - 1 - state.fuel) };
            backtrace::of(&running.context, &self.memory, &batch.bundle)
        });
        let end = running.context;
        self.memory.clear_control_stack();
        let work = end.job.fuel - context.job.fuel;
        (self.memory.reset(end.stack_low, end.job.heap_end, work)).map_err(no_memory)?;
        Ok(backtraces)
    }

    fn context(&mut self, snapshot: Option<&Snapshot>) -> hal_cpu_context {
        let Batch {
            settings, shared, ..
        } = self.batch;
        let mut context = hal_cpu_context {
            batch: (settings.limits).batch(shared.words.as_ptr() as u64, shared.size),
            stack_top: self.memory.stack_top(),
            control_top: self.memory.control_top,
            log_capacity: LOG_CAPACITY as u32,
            ..Default::default()
        };
        if let Some(snapshot) = snapshot {
            (context.job, context.stack_low) = (snapshot.job, snapshot.stack_low());
            context.record = snapshot.record.as_ptr() as u64;
            context.record_size = size_of_val(&snapshot.record[..]) as u64;
        }
        context.job.log = self.log.as_mut_ptr() as u64;
        context
    }

    /// Adds the result of the job that has just ended, which has this index among the results' tasks.
    pub(super) fn add_result(&mut self, results: &mut Results, index: usize, ended: Ended) {
        if ended.report.outcome == abi::HAL_OUTCOME_EXIT && ended.heap.is_none() {
            return results.add(index, &self.batch.shared, &ended.report, &mut self.output);
        }
        let task = results.task(index);
        results.add_whole((task.place, Box::new(self.result(task.job(), ended))));
    }

    pub(super) fn result(&mut self, job: JobView, ended: Ended) -> JobResult {
        if ended.is_input_too_large {
            let mut whole = Job::new(job.number);
            (whole.label, whole.note) = (job.label.to_vec(), job.note.to_vec());
            let reason = "cannot read standard input: it is larger than the limit of 1 GiB";
            return JobResult::unreadable(whole, reason.to_owned());
        }
        let (shared, output) = (&self.batch.shared, &mut self.output);
        JobResult {
            input_size: ended.input_size,
            backtrace: ended.backtrace,
            loop_frames: ended.loop_frames,
            error: ended.error,
            heap: ended.heap,
            ..JobResult::new(job, shared, &ended.report, output, Processor::Cpu)
        }
    }
}

/// Runs a job a little beyond its fuel, to see which loop it is in.
fn find_loop(code: &HostCode, batch: &Batch, memory: &Memory, running: &mut Running) -> Vec<Frame> {
    let Batch {
        bundle, settings, ..
    } = batch;
    let sample = |running: &Running| {
        loop_finder::sample(backtrace::locations(&running.context, memory, bundle))
    };
    let mut samples = vec![sample(running)];
    (running.context.job.outcome, running.discards_output) = (0, true);
    for budget in loop_finder::intervals(settings.limits.fuel) {
        // SAFETY: As in `Machine::run`. The job stopped between two slices, so it can go on.
        unsafe { (code.resume)((&raw mut *running).cast(), budget) };
        if running.context.job.outcome != 0 {
            break;
        }
        samples.push(sample(running));
    }
    let lines = loop_finder::loop_of(samples).into_iter();
    lines.filter_map(|line| line.frame(bundle)).collect()
}

fn no_memory(cause: io::Error) -> Error {
    Error::while_trying_to("map a job's memory (lower limits need less)")(cause)
}
