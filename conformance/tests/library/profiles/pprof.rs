//! pprof's files, written here by `profile.proto`.

use rstest::rstest;
use symarc_conformance::profiles::{folded, named, options};
use symarc_conformance::{Scratch, recorded, recorded_answers};
use symarc_profiles::{Label, Lack, Profile};

use super::{function, gap};

const START: u64 = 0x7f00_0000_0000;

fn varint(mut number: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    [bytes, vec![number as u8]].concat()
}

/// Fields of one number each.
fn numbers(fields: &[(u64, u64)]) -> Vec<u8> {
    fields.iter().flat_map(|&(field, value)| [varint(field << 3), varint(value)].concat()).collect()
}

fn nested(field: u64, parts: &[&[u8]]) -> Vec<u8> {
    [varint(field << 3 | 2), varint(parts.concat().len() as u64), parts.concat()].concat()
}

fn strings(texts: &[&str]) -> Vec<u8> {
    texts.iter().flat_map(|text| nested(6, &[text.as_bytes()])).collect()
}

/// A heap profile with ids out of order. Its one sample is at `address` of `mesh-gcc-O2`, and is
/// called from a location that has the name `caller` already.
pub(super) fn heap_profile(address: u64, caller: &str) -> Vec<u8> {
    let main = function("mesh-gcc-O2", "main");
    let id = String::from_iter(main.build_id.iter().map(|byte| format!("{byte:02x}")));
    let (page, offset) = (main.address & !0xfff, main.file_offset & !0xfff);
    let labels =
        [nested(3, &[&numbers(&[(1, 8), (2, 9)])]), nested(3, &[&numbers(&[(1, 4), (3, 512)])])];
    [
        nested(1, &[&numbers(&[(1, 1), (2, 2)])]),
        nested(1, &[&numbers(&[(1, 3), (2, 4)])]),
        nested(2, &[&numbers(&[(1, 900), (1, 5), (2, 3), (2, 1536)]), &labels.concat()]),
        nested(
            3,
            &[&numbers(&[
                (1, 77),
                (2, START + page),
                (3, START + page + 0x2000),
                (4, offset),
                (5, 5),
                (6, 6),
            ])],
        ),
        nested(4, &[&numbers(&[(1, 900), (2, 77), (3, START + address)])]),
        nested(
            4,
            &[
                &numbers(&[(1, 5), (2, 77), (3, START + main.address)]),
                &nested(4, &[&numbers(&[(1, 3), (2, 12)])]),
            ],
        ),
        nested(5, &[&numbers(&[(1, 3), (2, 7), (4, 10)])]),
        strings(&[
            "", "objects", "count", "space", "bytes", &main.path, &id, caller, "route", "/login",
            "given.c",
        ]),
    ]
    .concat()
}

fn as_pprof(profile: &Profile) -> Vec<u8> {
    let mut bytes = Vec::new();
    profile.write_pprof(&mut bytes).unwrap();
    bytes
}

#[test]
fn addresses_get_llvms_frames_and_all_else_is_kept() {
    let answers = recorded_answers("mesh-gcc-O2");
    let (address, expected) = answers.iter().max_by_key(|(_, frames)| frames.len()).unwrap();
    let profile = named(&heap_profile(*address, "given"), &options()).unwrap();
    // What is written needs no binaries.
    let nothing = symarc_profiles::Options::new(symarc::Loader::new());
    for profile in [named(&as_pprof(&profile), &nothing).unwrap(), profile] {
        let sample = profile.samples().next().unwrap();
        let frames = Vec::from_iter(sample.frames().map(|frame| {
            (
                frame.function.as_bytes().to_vec(),
                format!("{}:{}:{}", frame.file, frame.line, frame.column),
            )
        }));
        let expected = expected
            .iter()
            .map(|(name, place)| (symarc::readable_name(name.as_bytes()).into(), place.clone()));
        assert_eq!(
            frames,
            Vec::from_iter(expected.chain([(b"given".to_vec(), "given.c:12:0".into())]))
        );
        assert!(frames.len() > 4 && profile.summary().gaps.is_empty());

        let labels = Vec::from_iter(sample.labels());
        assert_eq!(labels, [("route", Label::Text("/login")), ("bytes", Label::Number(512))]);
        let events =
            Vec::from_iter(profile.events().iter().map(|it| (&*it.name, &*it.unit, it.total)));
        assert_eq!(events, [("space", "bytes", 1536), ("objects", "objects", 3)]);
    }
}

#[test]
fn a_missing_binary_costs_names_and_no_sample() {
    let bytes = heap_profile(function("mesh-gcc-O2", "main").address, "_Z5givenv");
    let profile = named(&bytes, &symarc_profiles::Options::new(symarc::Loader::new())).unwrap();
    assert_eq!(folded(&profile), "given();[mesh-gcc-O2] 1536\n");
    assert_eq!(
        (&*gap(&profile, Lack::Name).binary, gap(&profile, Lack::Name).innermost),
        ("/binaries/mesh-gcc-O2", 1)
    );
}

#[rstest]
#[case("<[u8; 4] as Hash>::hash", "<[u8: 4] as Hash>::hash")]
#[case("two\nlines \x1b[31m", "two\\nlines \\u{1b}[31m")]
#[case("# no comment", "#_no comment")]
#[case("#", "#_")]
#[case("x_[k]", "x_[k]_")]
#[case("worker 12", "worker_12")]
#[case("not\u{ffff}xml", "not\\u{ffff}xml")]
fn a_name_stays_one_frame(#[case] name: &str, #[case] spelled: &str) {
    let bytes = heap_profile(function("mesh-gcc-O2", "main").address, name);
    assert_eq!(folded(&named(&bytes, &options()).unwrap()), format!("{spelled};main 1536\n"));
}

#[rstest]
#[case(nested(2, &[&numbers(&[(1, 4), (2, 1), (2, 1)])]), "sample[1]: no location has the id 4")]
#[case(nested(2, &[&numbers(&[(1, 5), (2, 1)])]), "sample[1]: expected 2 values, found 1")]
#[case(nested(4, &[&numbers(&[(1, 6), (2, 2)])]), "location[2]: no mapping has the id 2")]
#[case(nested(4, &[&numbers(&[(1, 5)])]), "location[2]: its id 5 is 0, or not its own")]
#[case(nested(5, &[&numbers(&[(1, 4), (2, 99)])]), "function[1]: the string table has no text 99")]
fn a_reference_to_nothing_is_named(#[case] added: Vec<u8>, #[case] message: &str) {
    let bytes = [heap_profile(0, "given"), added].concat();
    assert_eq!(named(&bytes, &options()).unwrap_err().to_string(), format!("input: {message}"));
    assert!(named(&bytes, &options().salvage(true)).unwrap().events()[0].total >= 1536);
}

#[rstest]
fn a_mapping_without_a_place_is_checked_like_any_other(#[values(0, u64::MAX)] limit: u64) {
    let main = function("mesh-gcc-O2", "main");
    let is_named = |path: &str, id: &str, options: &symarc_profiles::Options| {
        let bytes = [
            nested(1, &[&numbers(&[(1, 1), (2, 2)])]),
            nested(2, &[&numbers(&[(1, 1), (2, 1)])]),
            nested(3, &[&numbers(&[(1, 1), (3, limit), (5, 3), (6, 4)])]),
            nested(4, &[&numbers(&[(1, 1), (2, 1), (3, main.address)])]),
            strings(&["", "samples", "count", path, id]),
        ];
        folded(&named(&bytes.concat(), options).unwrap()) == "main 1\n"
    };
    let (scratch, host) =
        (Scratch::default(), symarc_profiles::Options::new(symarc::Loader::new()));
    let on_host = recorded("binaries/mesh-gcc-O2").display().to_string();
    assert!(is_named(&main.path, "", &options()) && is_named(&on_host, "", &host));
    assert!(!is_named(&on_host, "0123456789abcdef", &host));
    assert!(!is_named(&on_host, "", &options()));

    scratch.shell("mkfifo pipe");
    let list =
        scratch.write("list", format!("{:016x} T main\n{:016x} T end\n", main.address, 1 << 30));
    for path in [scratch.path("pipe"), list] {
        assert!(!is_named(&path.display().to_string(), "", &host));
    }
}
