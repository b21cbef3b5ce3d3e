//! The live view of a batch in a terminal, and its keys.

mod keys;
mod panel;

use std::collections::VecDeque;
use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::thread::JoinHandle;
use std::time::Duration;

use console::Term;
use haliotis_runner::governor::{Counters, Dashboard};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use keys::{Key, Keyboard};
use panel::Panel;

const FRAME: Duration = Duration::from_millis(200);
/// Readings cover this many seconds, or more if that is what this many results take.
const SPAN: f64 = 2.0;
const SPAN_JOBS: u64 = 10;
const HISTORY_LIMIT: usize = 300;

/// It goes from the terminal when it is dropped.
pub(super) struct View {
    screen: Arc<Screen>,
    painter: Option<JoinHandle<()>>,
}

struct Screen {
    bar: ProgressBar,
    dashboard: Arc<Dashboard>,
    interrupt: Arc<AtomicBool>,
    length: Option<u64>,
    failed: AtomicU64,
    is_over: AtomicBool,
}

impl View {
    /// Nothing is shown if standard error is no terminal, or if the jobs' own output would run into it.
    pub(super) fn open(
        dashboard: Arc<Dashboard>,
        interrupt: Arc<AtomicBool>,
        length: Option<u64>,
        terminal_is_taken: bool,
        stdin_is_taken: bool,
    ) -> Self {
        let target = if terminal_is_taken || !io::stderr().is_terminal() {
            ProgressDrawTarget::hidden()
        } else {
            ProgressDrawTarget::stderr()
        };
        let style = ProgressStyle::with_template("{msg}").expect("the template is well formed");
        let screen = Arc::new(Screen {
            bar: ProgressBar::with_draw_target(None, target).with_style(style),
            dashboard,
            interrupt,
            length,
            failed: AtomicU64::new(0),
            is_over: AtomicBool::new(false),
        });
        let painter = (!screen.bar.is_hidden()).then(|| {
            let screen = screen.clone();
            std::thread::spawn(move || screen.paint(Keyboard::open().filter(|_| !stdin_is_taken)))
        });
        Self { screen, painter }
    }

    /// Also prints what the batch has to say, with or without a terminal.
    pub(super) fn update(&self, failed: u64) {
        self.screen.failed.store(failed, Ordering::Relaxed);
        for notice in self.screen.dashboard.take_notices() {
            self.screen.bar.suspend(|| say!("warning: {notice}"));
        }
    }
}

impl Drop for View {
    fn drop(&mut self) {
        self.screen.is_over.store(true, Ordering::Relaxed);
        if let Some(painter) = self.painter.take() {
            painter.thread().unpark();
            let _ = painter.join();
        }
        self.screen.bar.finish_and_clear();
    }
}

impl Screen {
    fn paint(&self, mut keyboard: Option<Keyboard>) {
        let start = self.dashboard.counters();
        let mut history = VecDeque::from([start.clone()]);
        loop {
            keyboard.iter_mut().for_each(Keyboard::claim);
            std::thread::park_timeout(FRAME);
            // A second Ctrl-C ends the process at once, so the terminal is given back at the first.
            if self.is_over.load(Ordering::Relaxed) || self.interrupt.load(Ordering::Relaxed) {
                return;
            }
            let now = self.dashboard.counters();
            let is_enough = |then: &Counters| {
                now.seconds_since(then) >= SPAN && now.jobs - then.jobs >= SPAN_JOBS
            };
            while history.get(1).is_some_and(is_enough) || history.len() > HISTORY_LIMIT {
                history.pop_front();
            }
            let reading = now.since(&history[0]);
            for key in keyboard.iter_mut().flat_map(Keyboard::read) {
                match key {
                    Key::Quit => self.interrupt.store(true, Ordering::Relaxed),
                    _ => self
                        .dashboard
                        .set_rate(key.rate_after(self.dashboard.rate(), reading.jobs_per_second)),
                }
            }
            let panel = Panel {
                counters: &now,
                reading: &reading,
                elapsed: now.seconds_since(&start),
                length: self.length,
                failed: self.failed.load(Ordering::Relaxed),
                rate: self.dashboard.rate(),
                has_keys: keyboard.as_ref().is_some_and(Keyboard::is_claimed),
            };
            self.bar
                .set_message(panel.draw(Term::stderr().size().1.into()));
            history.push_back(now);
        }
    }
}
