//! The causal profiler's text files, and the analysis of its experiments.

mod analysis;
mod coverage;
mod coz;
mod listings;

use symarc::causal::{Pool, Report};
use symarc::{CausalProfile, Document, Loader, Source};
use symarc_conformance::{bytes_of, utf16};

fn sample(name: &str) -> String {
    String::from_utf8(bytes_of(format!("../samples/causal/{name}"))).unwrap()
}

fn profile_of(bytes: impl Into<Vec<u8>>) -> CausalProfile {
    match Loader::new().load(Source::from_bytes("input", bytes.into())).unwrap() {
        Document::Profile(profile) => profile,
        other => panic!("{other:?}"),
    }
}

/// They are named `input 0`, `input 1` and so on.
fn report_of(profiles: impl IntoIterator<Item = CausalProfile>) -> Report {
    let mut pool = Pool::default();
    for (number, profile) in profiles.into_iter().enumerate() {
        pool.add(format!("input {number}"), &profile);
    }
    pool.report()
}

/// A text as editors and Windows save it.
fn saved_forms(text: &str) -> Vec<Vec<u8>> {
    let windows = text.replace('\n', "\r\n");
    let texts = [
        format!("\u{feff}{windows}"),
        text.replace('\n', "\r"),
        text.replace('\n', " \n\n"),
        format!("\n{}", text.trim_end()),
    ];
    texts.map(String::into_bytes).into_iter().chain([utf16(&windows, u16::to_le_bytes)]).collect()
}
