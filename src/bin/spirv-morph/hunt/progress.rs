//! The line that tells how a hunt is going. A terminal keeps one current; a log gets one now and then.

use std::fmt::Display;
use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use crate::error::Error;
use crate::finding::Campaign;
use crate::output::counted;
use crate::process;

const TICK: Duration = Duration::from_millis(500);
const TICKS_PER_LOG_LINE: u32 = 20;

pub struct Progress<'a> {
    campaign: &'a Campaign,
    start: Instant,
    tried_before: u64,
    shrinking: AtomicUsize,
    /// What takes the current line away.
    clear: &'static str,
}

/// Counts as one finding being shrunk for as long as it lives.
pub struct Shrinking<'a>(&'a AtomicUsize);

impl Drop for Shrinking<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}

impl<'a> Progress<'a> {
    pub fn new(campaign: &'a Campaign) -> Self {
        Self {
            campaign,
            start: Instant::now(),
            tried_before: campaign.state().tried,
            shrinking: AtomicUsize::new(0),
            clear: if io::stderr().is_terminal() {
                "\r\x1b[K"
            } else {
                ""
            },
        }
    }

    pub fn shrinking(&self) -> Shrinking<'_> {
        self.shrinking.fetch_add(1, Ordering::Relaxed);
        Shrinking(&self.shrinking)
    }

    pub fn say(&self, line: impl Display) {
        eprintln!("{}{line}", self.clear);
    }

    fn line(&self) -> String {
        let (findings, distinct) = self.campaign.totals();
        let (state, seconds) = (self.campaign.state(), self.start.elapsed().as_secs_f64());
        let is_shrinking = self.shrinking.load(Ordering::Relaxed) > 0;
        format!(
            "{seconds:.0} s: {}, {:.1}/s, {:.0}% accepted, {}, {distinct} distinct{}",
            counted(state.tried as usize, "variant"),
            (state.tried - self.tried_before) as f64 / seconds,
            100.0 * state.accepted as f64 / state.tried.max(1) as f64,
            counted(findings as usize, "finding"),
            if is_shrinking { ", shrinking" } else { "" }
        )
    }

    /// Shows the line, and saves the campaign's counts, while the work goes on.
    pub fn show_during(&self, work: impl FnOnce() -> Result<(), Error>) -> Result<(), Error> {
        let (working, done) = mpsc::channel::<()>();
        std::thread::scope(|scope| {
            let ticker = scope.spawn(move || {
                let mut ticks = 0;
                while done.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                    self.campaign.save().inspect_err(|_| process::interrupt())?;
                    ticks += 1;
                    if !self.clear.is_empty() {
                        eprint!("{}{}", self.clear, self.line());
                    } else if ticks % TICKS_PER_LOG_LINE == 0 {
                        self.say(self.line());
                    }
                }
                Ok(())
            });
            let outcome = work();
            drop(working);
            let saved = ticker.join().unwrap_or(Ok(()));
            self.say(self.line());
            saved.and(outcome)
        })
    }
}
