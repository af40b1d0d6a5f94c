//! What goes to standard error: messages, and progress where that is a terminal.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use symarc::{Warning, WarningKind, printable};

/// Work that ends sooner shows no progress.
const QUIET_TIME: Duration = Duration::from_millis(300);

static BAR: Mutex<Option<(ProgressBar, Instant)>> = Mutex::new(None);

pub(crate) fn say(label: &str, message: impl Display) {
    end_progress();
    // There is nowhere left to report that standard error is closed.
    let _ = writeln!(io::stderr(), "{label}: {}", printable(message.to_string().as_bytes()));
}

/// Prints a warning of the library's, with the flags that would help.
pub(crate) fn warn(warning: &Warning) {
    if warning.kind() == WarningKind::NoDebugInfo {
        say("warning", format_args!("{warning} (--debug-file or --debug-dir)"));
    } else {
        say("warning", warning);
    }
}

pub(crate) fn shown(path: &Path) -> impl Display {
    printable(path.as_os_str().as_encoded_bytes())
}

pub(crate) fn progress(binary: &Path, done: u64, total: u64) {
    static IS_TERMINAL: LazyLock<bool> = LazyLock::new(|| io::stderr().is_terminal());
    if !*IS_TERMINAL {
        return;
    }
    if done >= total {
        return end_progress();
    }
    let mut current = BAR.lock().unwrap_or_else(PoisonError::into_inner);
    let (bar, start) = current.get_or_insert_with(|| {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%");
        let bar = ProgressBar::no_length()
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        (bar.with_message(format!("reading {}", shown(binary))), Instant::now())
    });
    if start.elapsed() > QUIET_TIME {
        bar.set_length(total);
        bar.set_position(done);
    }
}

fn end_progress() {
    if let Some((bar, _)) = BAR.lock().unwrap_or_else(PoisonError::into_inner).take() {
        bar.finish_and_clear();
    }
}
