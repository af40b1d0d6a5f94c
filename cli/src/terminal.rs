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

/// Shows how much of a stream is read, whose size is not known.
pub(crate) fn stream_progress(input: &Path, done: u64) {
    show_progress("{msg} {bytes}", format_args!("reading {}", shown(input)), done, u64::MAX);
}

/// Shows how many `things` are done.
pub(crate) fn count_progress(things: &str, done: usize, total: usize) {
    let template = "{pos} of {len} {msg} {wide_bar} {percent:>3}%";
    show_progress(template, things, done as u64, total as u64);
}

fn show_progress(template: &str, message: impl Display, done: u64, total: u64) {
    static IS_TERMINAL: LazyLock<bool> = LazyLock::new(|| io::stderr().is_terminal());
    if !*IS_TERMINAL {
        return;
    }
    if done >= total {
        return end_progress();
    }
    let mut progress = lock_progress();
    if progress.start.get_or_insert_with(Instant::now).elapsed() < QUIET_TIME {
        return;
    }
    // Another step has another bar.
    let message = message.to_string();
    progress.bar.take_if(|bar| bar.message() != message).inspect(ProgressBar::finish_and_clear);
    let bar = progress.bar.get_or_insert_with(|| {
        let style = ProgressStyle::with_template(template);
        let bar = ProgressBar::new(total).with_message(message);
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

/// Says that the work under way is done.
pub(crate) fn end_progress() {
    lock_progress().start = None;
    clear_progress();
}

pub(crate) fn clear_progress() {
    if let Some(bar) = lock_progress().bar.take() {
        bar.finish_and_clear();
    }
}

fn lock_progress() -> MutexGuard<'static, Progress> {
    PROGRESS.lock().unwrap_or_else(PoisonError::into_inner)
}
