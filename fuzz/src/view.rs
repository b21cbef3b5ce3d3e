//! Shows the rate, the edges and the finds: live in a terminal, and now and then in a log.

use std::io::{IsTerminal, Write};
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use haliotis_runner::{Frame, JobResult};
use indicatif::{HumanCount, ProgressBar, ProgressStyle};

use crate::{Campaign, lock};

const LIVE_INTERVAL: Duration = Duration::from_millis(500);
const LOG_INTERVAL: Duration = Duration::from_secs(10);

pub(crate) struct View {
    line: ProgressBar,
    started: Instant,
    last_shown: Mutex<Instant>,
}

impl View {
    pub(crate) fn new() -> Self {
        let style =
            ProgressStyle::with_template("{wide_msg}").expect("the template is well formed");
        Self {
            line: ProgressBar::no_length().with_style(style),
            started: Instant::now(),
            last_shown: Mutex::new(Instant::now()),
        }
    }

    pub(crate) fn say(&self, text: &str) {
        let _ = self.line.suspend(|| writeln!(std::io::stderr(), "{text}"));
    }

    /// Shows the state if that is due, or `now`.
    pub(crate) fn show(&self, campaign: &Campaign, now: bool) {
        let is_live = std::io::stderr().is_terminal();
        let mut last_shown = lock(&self.last_shown);
        if now || last_shown.elapsed() >= if is_live { LIVE_INTERVAL } else { LOG_INTERVAL } {
            *last_shown = Instant::now();
            match is_live {
                true => self.line.set_message(self.state(campaign)),
                false => self.say(&self.state(campaign)),
            }
        }
    }

    pub(crate) fn finish(&self, campaign: &Campaign) {
        self.line.finish_and_clear();
        self.say(&self.state(campaign));
    }

    pub(crate) fn report_crash(&self, kind: &str, result: &JobResult, size: usize, path: &Path) {
        let seconds = self.started.elapsed().as_secs_f64();
        let mut lines = vec![format!(
            "found {kind} after {seconds:.1} s; {size} bytes are in {}",
            path.display()
        )];
        lines.extend(result.error.iter().map(|error| format!("    {error}")));
        let object = result
            .error
            .iter()
            .filter(|error| !error.is_leak())
            .flat_map(|error| &error.object);
        let history = object.flat_map(|it| {
            [
                ("    freed here:", &it.freed),
                ("    allocated here:", &it.allocated),
            ]
        });
        for (title, frames) in [("", &result.backtrace)].into_iter().chain(history) {
            let frame = |(depth, frame): (usize, &Frame)| format!("    #{depth} {frame}");
            lines.extend((!title.is_empty() && !frames.is_empty()).then(|| title.to_owned()));
            lines.extend(frames.iter().enumerate().map(frame));
        }
        self.say(&lines.join("\n"));
    }

    fn state(&self, campaign: &Campaign) -> String {
        let seconds = self.started.elapsed().as_secs_f64();
        let [on_cores, on_gpus] = campaign
            .executions
            .each_ref()
            .map(|it| it.load(Ordering::Relaxed));
        let (total, failures) = (on_cores + on_gpus, lock(&campaign.crashes).count());
        let corpus = lock(&campaign.corpus);
        format!(
            "{seconds:.0} s: {} edges, {} inputs, {failures} failure{}, {} executions, {} a second, {}% on the GPU",
            HumanCount(corpus.edge_count() as u64),
            HumanCount(corpus.len() as u64),
            if failures == 1 { "" } else { "s" },
            HumanCount(total),
            HumanCount((total as f64 / seconds) as u64),
            100 * on_gpus / total.max(1)
        )
    }
}
