//! What goes to standard error: messages, and progress where that is a terminal.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use symarc::{Warning, WarningKind, printable};

/// Work that ends sooner shows no progress.
const QUIET_TIME: Duration = Duration::from_millis(300);

static PROGRESS: Mutex<Progress> = Mutex::new(Progress { start: None, bar: None });

struct Progress {
    /// When the work under way began.
    start: Option<Instant>,
    /// What is on the screen. A message takes it away, and the next step brings it back.
    bar: Option<ProgressBar>,
}

pub(crate) fn say(label: &str, message: impl Display) {
    clear_progress();
    // There is nowhere left to report that standard error is closed.
    let _ = writeln!(io::stderr(), "{label}: {}", printable(message.to_string().as_bytes()));
}

/// Prints a warning of the library's, with the flags that would help.
pub(crate) fn warn(warning: &Warning) {
    let flags = match warning.kind() {
        WarningKind::NoDebugInfo => " (--debug-file or --debug-dir)",
        WarningKind::RelativeAddresses => " (--base-address gives the base)",
        _ => "",
    };
    say("warning", format_args!("{warning}{flags}"));
}

pub(crate) fn shown(path: &Path) -> impl Display {
    printable(path.as_os_str().as_encoded_bytes())
}

/// Shows how much of a binary's DWARF is read.
pub(crate) fn progress(binary: &Path, done: u64, total: u64) {
    show_progress(
        "{msg} {wide_bar} {percent:>3}%",
        format_args!("reading {}", shown(binary)),
        done,
        total,
    );
}

/// Shows how many inputs are done.
pub(crate) fn job_progress(done: usize, total: usize) {
    show_progress(
        "{pos} of {len} {msg} {wide_bar} {percent:>3}%",
        "inputs",
        done as u64,
        total as u64,
    );
}

fn show_progress(template: &str, message: impl Display, done: u64, total: u64) {
    static IS_TERMINAL: LazyLock<bool> = LazyLock::new(|| io::stderr().is_terminal());
    if !*IS_TERMINAL {
        return;
    }
    if done >= total {
        lock_progress().start = None;
        return clear_progress();
    }
    let mut progress = lock_progress();
    if progress.start.get_or_insert_with(Instant::now).elapsed() < QUIET_TIME {
        return;
    }
    let bar = progress.bar.get_or_insert_with(|| {
        let style = ProgressStyle::with_template(template);
        let bar = ProgressBar::new(total).with_message(message.to_string());
        bar.with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
    });
    bar.set_length(total);
    bar.set_position(done);
}

/// Keeps the bar out of the lines that are about to go to standard output.
pub(crate) fn make_room_for_output() {
    if io::stdout().is_terminal() {
        clear_progress();
    }
}

pub(crate) fn clear_progress() {
    if let Some(bar) = lock_progress().bar.take() {
        bar.finish_and_clear();
    }
}

fn lock_progress() -> MutexGuard<'static, Progress> {
    PROGRESS.lock().unwrap_or_else(PoisonError::into_inner)
}
