//! Prints results on stdout and progress and messages on stderr, and catches Ctrl-C. Any text may come from a
//! pack or a game, so its control characters are escaped here.

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};

use crate::support::progress::{Interrupted, Progress};
use crate::support::text::{inert, inert_json, one_line};

/// The time between lines of progress when stderr is a log, which cannot redraw a bar.
const LOG_INTERVAL: Duration = Duration::from_secs(2);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub(super) fn is_interrupted() -> bool {
    INTERRUPTED.load(Relaxed)
}

/// Prints a line on stdout. Unlike `println!`, this returns an error when the pipe is closed.
pub(super) fn print(text: &str) -> Result<()> {
    Ok(writeln!(io::stdout(), "{}", inert(text))?)
}

pub(super) fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(&inert_json(&serde_json::to_string_pretty(value)?))
}

pub(super) struct Terminal {
    bar: ProgressBar,
    is_log: bool,
    pub started: Instant,
    /// The number of `LOG_INTERVAL`s that had passed when progress was last logged.
    logged: AtomicU64,
}

impl Terminal {
    pub(super) fn new() -> Self {
        Self {
            bar: ProgressBar::no_length(),
            is_log: !io::stderr().is_terminal(),
            started: Instant::now(),
            logged: AtomicU64::new(0),
        }
    }

    pub(super) fn say(&self, message: &str) {
        let _ = self.bar.suspend(|| writeln!(io::stderr(), "{}", inert(message)));
    }

    pub(super) fn clear(&self) {
        self.bar.finish_and_clear();
    }

    /// Makes the first Ctrl-C ask the command to clean up and stop, and the second end the process at once.
    pub(super) fn catch_interrupts(&self) {
        // Only the first call sets the handler. Later ones fail, which does no harm.
        let _ = ctrlc::set_handler(|| {
            if INTERRUPTED.swap(true, Relaxed) {
                std::process::exit(130);
            }
        });
    }

    fn log_now_and_then(&self) {
        let interval = self.started.elapsed().as_secs() / LOG_INTERVAL.as_secs();
        if self.logged.fetch_max(interval, Relaxed) < interval {
            let total = self.bar.length().map(|total| format!(" of {total}")).unwrap_or_default();
            self.say(&format!("{}: {}{total}", self.bar.message(), self.bar.position()));
        }
    }
}

impl Progress for Terminal {
    fn stage(&self, name: &str, total: Option<u64>) {
        self.catch_interrupts();
        let template = match total {
            Some(_) => "{msg} {wide_bar} {human_pos}/{human_len}, {eta} left",
            None => "{msg} {human_pos}",
        };
        self.bar.set_style(
            ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()),
        );
        self.bar.set_message(one_line(name));
        match total {
            Some(total) => self.bar.set_length(total),
            None => self.bar.unset_length(),
        }
        self.bar.reset();
    }

    fn advance(&self, steps: u64) -> Result<(), Interrupted> {
        if steps > 0 {
            self.bar.inc(steps);
            if self.is_log {
                self.log_now_and_then();
            }
        }
        if is_interrupted() { Err(Interrupted) } else { Ok(()) }
    }

    fn notice(&self, message: &str) {
        self.say(&format!("note: {}", indented(message)));
    }

    fn warning(&self, message: &str) {
        self.say(&format!("warning: {}", indented(message)));
    }
}

/// Indents each line after the first, so that none can pass for a message of its own.
fn indented(message: &str) -> String {
    message.replace("\n  ", "\n").replace('\n', "\n  ")
}
