//! The members that an object's class does not have: unknown ones, and those that are defects.

use symarc_formats::Format;

use super::spelled::Spelled::{self, Bool, Double, Integer, List, Nested, Text};
use super::spelled::{Member, member, object, raw};
use crate::Feature;
use crate::classes::{CLASS_VERSION, Class, FRAME, OMNITRACE, ROCPROFSYS, TABLE};
use crate::forms::{Nesting, Unknown};

/// How many levels a document may have.
const MAX_DEPTH: usize = 64;

const LONG_KEY: &[u8] = &[b'k'; 300];

/// Adds keys that a reader must skip to an object at this depth. The top level's is 1.
pub(super) fn add_unknown<'a>(
    members: &mut Vec<Member<'a>>,
    form: Unknown,
    depth: usize,
    format: Format,
) {
    // It holds a known key, which a reader that only searches for names would take.
    let mut later =
        object([("line", Integer(9)), ("notes", List(vec![Text(b"skip"), Double(1.5)]))]);
    match form {
        Unknown::Object => {}
        Unknown::Deepest => {
            later = Nested { levels: MAX_DEPTH - depth, of_objects: depth.is_multiple_of(2) }
        }
        Unknown::NearMisses => {
            let keys = near_misses(members, format).into_iter();
            members.splice(..0, keys.map(|key| (Text(key), Text(b"skip"))));
            members
                .extend((format == Format::MessagePack).then(|| member(CLASS_VERSION, Integer(0))));
            // One object has more members than a byte counts, and no two keys have one length.
            let lengths = (1..=LONG_KEY.len()).filter(|_| depth == 1);
            members.extend(lengths.map(|length| (Text(&LONG_KEY[..length]), Integer(1))));
        }
        Unknown::EveryType => {
            let mut values = every_type(format);
            let own_strings = members.iter().filter(|(_, value)| matches!(value, Text(_)));
            values.extend(own_strings.map(|(_, value)| value.clone()));
            members.insert(0, member("before", Text(b"\"}]\\ </before>")));
            members.extend([member("after", List(values)), member("last", Spelled::Null)]);
        }
    }
    members.insert(members.len().div_ceil(2), member("later", later));
}

/// Keys that a careless reader takes for a known one, for one another, or for no keys at all.
fn near_misses(members: &[Member<'_>], format: Format) -> Vec<&'static [u8]> {
    let mut keys =
        vec!["value0", "LINE", "line_", "lin", "Later", "a-b.c", "xml:line", "größe", "\u{1d49c}"];
    if format != Format::Xml {
        keys.extend(["", "line\0", "line "]);
    }
    // It is known, but only in one class.
    if !members.iter().any(|(key, _)| key.text() == b"depth") {
        keys.push("depth");
    }
    keys.into_iter().map(str::as_bytes).collect()
}

/// A reader skips with code of its own, which must know all of the format's syntax.
fn every_type(format: Format) -> Vec<Spelled<'static>> {
    let mut values = vec![Spelled::Null, Bool(true), Bool(false), Integer(-9), Double(-1e300)];
    values.extend([Integer(u64::MAX.into()), List(Vec::new()), object([])]);
    match format {
        Format::Json => values.extend(
            [r#""\"\/\b\f\n\r\t\u0041\ud83e\udd80\\""#, "-0", "0.0E+00", &"9".repeat(30)].map(raw),
        ),
        Format::Xml => values.extend(
            ["<![CDATA[</after><]]>&amp;&#1;", "<!-- </after> --><?note </after>?><after a='>'/>"]
                .map(raw),
        ),
        _ => values.extend(every_marker().into_iter().map(Spelled::Raw)),
    }
    values
}

/// A value for each of MessagePack's markers that has bytes after it. They are 0xc1 where they can be,
/// which a reader that skips too few then meets as a marker.
fn every_marker() -> Vec<Vec<u8>> {
    let filled = |head: &[u8], size: usize| [head, &vec![0xc1; size]].concat();
    let mut values = vec![b"\xca\x7f\xc0\0\0".to_vec(), filled(b"\xc7\0", 1)];
    for step in 0..5 {
        values.push(filled(&[0xd4 + step], 1 + (1 << step)));
    }
    for step in 0..4 {
        values.extend([0xcc, 0xd0].map(|marker| filled(&[marker + step], 1 << step)));
    }
    for (step, length) in [(0, &[128][..]), (1, &[0, 128]), (2, &[0, 0, 0, 128])] {
        let head = |marker: u8| [&[marker + step], length].concat();
        values.extend([filled(&head(0xc4), 128), filled(&head(0xc7), 129)]);
        values.push([head(0xd9), vec![b'e'; 128]].concat());
    }
    for count in [&[0, 1][..], &[0, 0, 0, 1]] {
        let step = u8::from(count.len() == 4);
        values.push([&[0xdc + step], count, b"\x01"].concat());
        values.push([&[0xde + step], count, b"\xa1a\x01"].concat());
    }
    values
}

pub(super) fn too_deep(form: Nesting, depth: usize) -> Member<'static> {
    let levels = match form {
        Nesting::JustPast | Nesting::JustPastInObjects => MAX_DEPTH + 1 - depth,
        Nesting::Thousands => 2000,
        Nesting::TensOfThousands => 20_000,
        Nesting::Deepest => 200_000,
    };
    member("nested", Nested { levels, of_objects: form == Nesting::JustPastInObjects })
}

/// The forms of the defects that add members to an object. It is empty for other defects.
pub(super) fn wrong_members(
    feature: Feature,
    class: &Class,
    format: Format,
) -> Vec<Vec<Member<'static>>> {
    let each_alone =
        |members: Vec<Member<'static>>| members.into_iter().map(|it| vec![it]).collect();
    match feature {
        Feature::RepeatedUnknownKey => {
            let members =
                |keys: &[&'static str]| keys.iter().map(|key| member(key, Integer(1))).collect();
            vec![members(&["later"; 2]), members(&["later", "other", "later"])]
        }
        Feature::BadSyntax if format == Format::MessagePack => {
            each_alone(vec![member("later", raw(b"\xc1")), member("later", raw(b"\x91\xc1"))])
        }
        Feature::BadKey => {
            // Latin-1, a surrogate, an overlong character, and one past the last.
            let mut keys = vec![
                Text(b"caf\xe9"),
                Text(b"a\xed\xa0\x80"),
                Text(b"a\xc0\x80"),
                Text(b"a\xf4\x90\x80\x80"),
            ];
            keys.extend(match format {
                Format::Json => vec![Integer(1), raw(r#""\ud800""#)],
                Format::Xml => Vec::new(),
                _ => vec![Integer(1), Spelled::Null, List(Vec::new()), raw(b"\xc4\x01\xff")],
            });
            each_alone(keys.into_iter().map(|key| (key, Integer(1))).collect())
        }
        Feature::MixedSample if *class == FRAME => {
            each_alone(vec![member("load_address", Integer(1))])
        }
        Feature::MixedSample => {
            let entry = || object([("name", Text(b"text")), ("address", Integer(1))]);
            each_alone(vec![member("dlinfo", object([("location", entry()), ("symbol", entry())]))])
        }
        Feature::NotOneDocument => {
            let empty = || List(Vec::new());
            let roots = [&OMNITRACE, &ROCPROFSYS].map(|top| top.fields[0].key);
            let other_roots = roots.into_iter().filter(|key| class.field(key).is_none());
            let root = || object([("causal", object([("records", empty())]))]);
            let mut members = Vec::from_iter(other_roots.map(|key| member(key, root())));
            if *class != TABLE {
                let binary =
                    object(["path", "build_id", "architecture"].map(|key| (key, Text(b"ab"))));
                members.extend([
                    member("symbols", empty()),
                    member("binary", binary),
                    member("convention", Integer(0)),
                    member("unattached_rows", empty()),
                ]);
            }
            each_alone(members)
        }
        _ => Vec::new(),
    }
}
