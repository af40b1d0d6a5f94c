//! Keeps the library's warnings until the GIL is held again, and then gives them to `warnings`.
//!
//! The library warns on the thread that has called it. So each thread keeps its own, and threads
//! that share an object do not get each other's.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use pyo3::prelude::*;
use symarc::{Warning, WarningKind};

use crate::value;

thread_local! {
    static KEPT: RefCell<Vec<Kept>> = const { RefCell::new(Vec::new()) };
}

pub(crate) struct Kept {
    message: String,
    kind: &'static str,
    path: PathBuf,
}

pub(crate) fn keep(warning: &Warning) {
    keep_message(warning.kind(), warning.path(), warning.to_string());
}

pub(crate) fn keep_message(kind: WarningKind, path: &Path, message: String) {
    let kept = Kept { message, kind: kind_name(kind), path: path.to_owned() };
    KEPT.with_borrow_mut(|all| all.push(kept));
}

/// Takes the warnings of this kind out of those that are kept, and gives their paths.
pub(crate) fn take_paths(kind: WarningKind) -> Vec<PathBuf> {
    let is_taken = |kept: &mut Kept| kept.kind == kind_name(kind);
    KEPT.with_borrow_mut(|all| all.extract_if(.., is_taken).map(|kept| kept.path).collect())
}

pub(crate) fn take_all() -> Vec<Kept> {
    KEPT.take()
}

/// Fails where a filter turns a warning into an exception. The later ones are then dropped.
pub(crate) fn issue(py: Python<'_>, warnings: Vec<Kept>) -> PyResult<()> {
    for Kept { message, kind, path } in warnings {
        let path = value::path(py, &path);
        py.import("symarc._errors")?.call_method1("warn", (message, kind, path))?;
    }
    Ok(())
}

#[deny(clippy::wildcard_enum_match_arm)]
fn kind_name(kind: WarningKind) -> &'static str {
    match kind {
        WarningKind::Skipped => "skipped",
        WarningKind::NoDebugInfo => "no-debug-info",
        WarningKind::MissingFile => "missing-file",
        WarningKind::Damaged => "damaged",
        WarningKind::Cache => "cache",
        WarningKind::UnreadableModule => "unreadable-module",
        WarningKind::MixedModules => "mixed-modules",
        WarningKind::Filter => "filter",
        WarningKind::SampledFrames => "sampled-frames",
        WarningKind::Dropped => "dropped",
        WarningKind::Salvaged => "salvaged",
        WarningKind::MixedProfiles => "mixed-profiles",
        WarningKind::HiddenKernel => "hidden-kernel",
        WarningKind::PerfMap => "perf-map",
        WarningKind::Budget => "budget",
        WarningKind::Server => "server",
        WarningKind::OnlyExported => "only-exported",
        WarningKind::NoLineEnding => "no-line-ending",
        WarningKind::RelativeAddresses => "relative-addresses",
        WarningKind::TooLittleData => "too-little-data",
        WarningKind::RepeatedInput => "repeated-input",
        WarningKind::Replaced => "replaced",
        WarningKind::Other => "other",
        _ => "other",
    }
}
