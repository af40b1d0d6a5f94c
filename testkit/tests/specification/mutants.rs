//! The plain readers agree with every verdict and value, and the default files expose each bug that is
//! seeded into them.

use std::collections::{BTreeMap, BTreeSet};

use rstest::rstest;
use symarc_testkit::{Case, Format, first_difference};

use crate::default_files;
use crate::reader::{Bug, Bugs, SOURCES, read};

/// What the kit would find wrong with the reader on this file.
fn finding(case: &Case, bugs: &Bugs) -> Option<String> {
    match (read(&case.bytes, case.format, bugs), &case.expected) {
        (Ok(document), Some(expected)) => {
            first_difference(case.layout, expected, &document.to_json())
        }
        (Ok(_), None) => Some(format!("it accepted: {}", case.reason)),
        (Err(message), Some(_)) => Some(format!("it refused: {message}")),
        (Err(_), None) => None,
    }
}

/// A bug's name starts with the part of the reader that has it. They are taken from the source, so
/// that one which no file reaches is not overlooked.
fn bugs_in(format: Format) -> BTreeSet<&'static str> {
    let parts: &[&str] = match format {
        Format::Json => &["json", "text", "keys", "values"],
        Format::Xml => &["xml", "text", "keys", "values"],
        Format::MessagePack => &["msgpack", "keys", "values"],
        _ => &["bincode", "values"],
    };
    let mut names = BTreeSet::new();
    for (source, part) in
        SOURCES.iter().flat_map(|source| parts.iter().map(move |part| (source, part)))
    {
        let starts =
            source.match_indices(&format!("\"{part}: ")).map(|(at, _)| at + 1).collect::<Vec<_>>();
        names.extend(starts.into_iter().map(|start| source[start..].split('"').next().unwrap()));
    }
    names
}

#[rstest]
fn each_seeded_bug_is_exposed(
    #[values(Format::Json, Format::Xml, Format::MessagePack, Format::Bincode)] format: Format,
) {
    // A bug can only change how a file is read if the sound reader passes by it.
    let mut files_by_bug = BTreeMap::<Bug, Vec<&Case>>::new();
    let mut findings = Vec::new();
    for (number, case) in default_files(format).iter().enumerate() {
        let sound = Bugs::default();
        findings.extend(
            finding(case, &sound).map(|it| format!("file {number}, {:?}: {it}", case.features)),
        );
        sound
            .passed
            .take()
            .into_iter()
            .for_each(|bug| files_by_bug.entry(bug).or_default().push(case));
    }
    assert!(findings.is_empty(), "{}", findings.join("\n"));

    let names = bugs_in(format);
    let mut unexposed = Vec::from_iter(
        names
            .iter()
            .filter(|&&name| !files_by_bug.keys().any(|bug| bug.name == name))
            .map(|name| name.to_string()),
    );
    for (bug, cases) in &mut files_by_bug {
        cases.sort_by_key(|case| case.bytes.len());
        if !cases.iter().any(|case| finding(case, &Bugs::seeded(*bug)).is_some()) {
            unexposed.push(format!("{bug:?}"));
        }
    }
    assert!(unexposed.is_empty(), "not exposed:\n{}", unexposed.join("\n"));
    assert!(names.len() >= 60, "{}", names.len());
    println!(
        "{format}: {} bugs, and {} with those of a single field",
        names.len(),
        files_by_bug.len()
    );
}

#[rstest]
fn symarcs_reader_agrees_with_every_verdict_and_value(
    #[values(Format::Json, Format::Xml, Format::MessagePack, Format::Bincode)] format: Format,
) {
    let compact = symarc_formats::WriteOptions::default().compact(true);
    let mut findings = Vec::new();
    for (number, case) in default_files(format).iter().enumerate() {
        let finding = match (symarc_formats::from_slice(&case.bytes), &case.expected) {
            (Ok(archive), Some(expected)) => {
                let json =
                    symarc_formats::to_vec(&archive.document, Format::Json, &compact).unwrap();
                first_difference(case.layout, expected, &json)
            }
            (Ok(_), None) => Some(format!("it accepted: {}", case.reason)),
            (Err(error), expected) => expected.as_ref().map(|_| error.to_string()),
        };
        findings.extend(finding.map(|it| format!("file {number}, {:?}: {it}", case.features)));
    }
    assert!(findings.is_empty(), "{}", findings.join("\n"));
}
