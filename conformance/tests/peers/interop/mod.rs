//! Other tools' symbol files and compressed files, against those tools.

mod breakpad;
mod compressors;
mod gsymutil;
mod nm;
mod stores;
mod symcache;
mod workloads;

use std::path::{Path, PathBuf};

use symarc::Source;
use symarc_conformance::interop::converted;
use symarc_conformance::{Answer, Scratch};

/// Converts a binary into `scratch`, to the format with this extension.
fn convert(binary: &Path, extension: &str, scratch: &Scratch) -> PathBuf {
    scratch.write(&format!("ours.{extension}"), converted(Source::open(binary).unwrap(), extension))
}

/// A frame of an [`Answer`], from a tool that knows no columns.
fn frame(function: &str, file: Option<&str>, line: Option<u32>) -> (String, String) {
    let file = file.filter(|file| !file.is_empty()).unwrap_or("??");
    (function.to_owned(), format!("{file}:{}:0", line.unwrap_or(0)))
}

#[track_caller]
fn assert_no_differences(differences: &[(u64, Answer, Answer)], what: &str) {
    let count = differences.len();
    assert!(count == 0, "{what}: {count} addresses differ, such as {:#x?}", differences[0]);
}
