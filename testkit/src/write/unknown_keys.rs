//! The keys that a reader must skip, and their values.

use symarc_formats::Format;

use super::msgpack;
use super::spelled::Spelled::{self, Bool, Double, Integer, List, Nested, Text};
use super::spelled::{Member, member, object, raw};
use crate::classes::CLASS_VERSION;
use crate::forms::Unknown;

/// How many levels a document may have.
pub(super) const MAX_DEPTH: usize = 64;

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
            if format == Format::MessagePack {
                members.push(member(CLASS_VERSION, Integer(0)));
            }
            if depth == 1 {
                // More members than a byte counts, with keys of every length.
                let keys = (1..=LONG_KEY.len()).map(|length| &LONG_KEY[..length]);
                members.extend(keys.map(|key| (Text(key), Integer(1))));
            }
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
        _ => values.extend(msgpack::every_marker().into_iter().map(Spelled::Raw)),
    }
    values
}
