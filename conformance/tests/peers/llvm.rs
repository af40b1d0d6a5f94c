//! Asks a live llvm-symbolizer.

use std::path::Path;
use std::sync::mpsc;

use symarc::{ExtractOptions, Index, Loader, Source, Warning};
use symarc_conformance::{
    Answer, Scratch, assert_answers, assert_lazy_answers_with, parse_symbolizer_output,
};

/// Every byte of every function that has a size, by llvm-readelf.
pub(crate) fn function_bytes(binary: &Path) -> Vec<u64> {
    let listing = Scratch::default().shell(&format!("llvm-readelf-22 -sW {binary:?} 2>/dev/null"));
    let mut addresses = Vec::new();
    for line in listing.lines() {
        if let [_, start, size, "FUNC", _, _, section, ..] =
            Vec::from_iter(line.split_whitespace())[..]
            && section != "UND"
        {
            let start = u64::from_str_radix(start, 16).unwrap();
            addresses.extend(start..start + size.parse::<u64>().unwrap());
        }
    }
    addresses.sort_unstable();
    addresses.dedup();
    addresses
}

pub(crate) fn answers_at(binary: &Path, addresses: &[u64]) -> Vec<(u64, Answer)> {
    let scratch = Scratch::default();
    scratch.write("addresses", String::from_iter(addresses.iter().map(|at| format!("{at:#x}\n"))));
    let command = format!(
        "llvm-symbolizer-22 --obj {binary:?} --addresses --inlines --no-demangle <addresses"
    );
    let answers = parse_symbolizer_output(&scratch.shell(&command));
    assert_eq!(answers.len(), addresses.len());
    answers
}

pub(crate) fn answers(binary: &Path) -> Vec<(u64, Answer)> {
    answers_at(binary, &function_bytes(binary))
}

pub(crate) fn index_and_warnings(binary: &Path, options: ExtractOptions) -> (Index, Vec<Warning>) {
    let (sender, warnings) = mpsc::channel();
    let loader = Loader::new().extract_options(options);
    let loader = loader.on_warning(move |warning| sender.send(warning.clone()).unwrap());
    (loader.index(Source::open(binary).unwrap()).unwrap(), warnings.try_iter().collect())
}

/// `ours` gives, with no warning, the frames that llvm-symbolizer finds in `theirs`, some of which
/// are inlined. Its resolver agrees with its index.
#[track_caller]
pub(crate) fn assert_frames(ours: &Path, options: ExtractOptions, theirs: &Path) {
    let (expected, (index, warnings)) =
        (answers(theirs), index_and_warnings(ours, options.clone()));
    assert!(expected.iter().any(|(_, frames)| frames.len() > 1), "nothing is inlined");
    assert_eq!(warnings, []);
    assert_answers(&index, &expected, "frames");
    let some = expected.iter().step_by(expected.len() / 8 + 1).map(|(address, _)| *address);
    assert_lazy_answers_with(&options, ours, &index, some.collect());
}
