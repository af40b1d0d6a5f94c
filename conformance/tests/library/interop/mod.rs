//! Other tools' symbol files, and compressed files.

mod breakpad;
mod builds;
mod carrying;
mod compression;
mod gsym;
mod identity;
mod jitdump;
mod lists;
mod mutation;
mod nm_forms;
mod odd_lines;
mod outputs;
mod symcache;

use std::sync::mpsc;

use symarc::{Error, Index, Loader, Source, Warning};

/// The index of a file with these bytes, and what was said of it.
fn load(bytes: impl AsRef<[u8]>) -> Result<(Index, Vec<Warning>), Error> {
    let (sender, warnings) = mpsc::channel();
    let loader = Loader::new().on_warning(move |warning| sender.send(warning.clone()).unwrap());
    let index = loader.index(Source::from_bytes("input", bytes.as_ref().to_vec()))?;
    Ok((index, warnings.try_iter().collect()))
}

#[track_caller]
fn index(bytes: impl AsRef<[u8]>) -> Index {
    load(bytes).unwrap().0
}

#[track_caller]
fn refusal(bytes: impl AsRef<[u8]>) -> Error {
    load(bytes).expect_err("it was accepted")
}

/// The frames at an address on one line, innermost first: `name file:line < caller file:line`.
fn stack(index: &Index, address: u64) -> String {
    let frames = index.lookup(address).map(|frame| {
        let [name, file] = [frame.function, frame.file].map(String::from_utf8_lossy);
        match (&*file, frame.line) {
            ("", 0) => name.into_owned(),
            (_, line) => format!("{name} {file}:{line}"),
        }
    });
    Vec::from_iter(frames).join(" < ")
}

#[track_caller]
fn assert_stacks(index: &Index, expected: &[(u64, &str)]) {
    for &(address, expected) in expected {
        assert_eq!(stack(index, address), expected, "at {address:#x}");
    }
}

/// The same text as editors and shells save it.
fn saved_forms(text: &str) -> [Vec<u8>; 6] {
    let crlf = text.replace('\n', "\r\n");
    let utf16 = symarc_conformance::utf16(&crlf, u16::to_le_bytes);
    let spaced = format!("\n \n{}", text.replace('\n', " \n\n"));
    [
        crlf.into(),
        text.replace('\n', "\r").into(),
        utf16,
        spaced.into(),
        format!("\u{feff}{text}").into(),
        text.trim_end().into(),
    ]
}

fn binary(name: &str) -> Source {
    Source::open(symarc_conformance::recorded("binaries").join(name)).unwrap()
}

/// A file of `recorded/other-formats`.
fn recording(name: &str) -> Vec<u8> {
    symarc_conformance::bytes_of(format!("other-formats/{name}"))
}

/// `bytes`, with `patch` written over them at `offset`.
fn patched(mut bytes: Vec<u8>, offset: usize, patch: &[u8]) -> Vec<u8> {
    bytes[offset..offset + patch.len()].copy_from_slice(patch);
    bytes
}
