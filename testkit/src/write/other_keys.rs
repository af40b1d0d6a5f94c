//! The members that an object's class does not have: unknown ones, and those that are defects.

use symarc_formats::Format;

use super::spelled::Spelled::{self, Bool, Double, Integer, List, Nested, Text};
use super::spelled::{Member, member, object, raw};
use crate::Feature;
use crate::classes::{Class, FRAME, OMNITRACE, ROCPROFSYS, TABLE};
use crate::forms::{Nesting, Unknown};

/// How many levels a document may have.
const MAX_DEPTH: usize = 64;

/// Adds keys that a reader must skip to an object at this depth. The top level's is 1.
pub(super) fn add_unknown(
    members: &mut Vec<Member<'_>>,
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
            let mut keys: Vec<&[u8]> =
                vec![b"value0", b"LINE", b"line_", b"lin", "größe".as_bytes(), &[b'k'; 300]];
            if format != Format::Xml {
                keys.extend([&b""[..], b"line\0"]);
            }
            // It is known, but only in one class.
            if !members.iter().any(|(key, _)| key.text() == b"depth") {
                keys.push(b"depth");
            }
            members.splice(..0, keys.into_iter().map(|key| (Text(key), Text(b"skip"))));
        }
        Unknown::EveryType => {
            members.insert(0, member("before", Text(b"\"}]\\ </before>")));
            let mut values =
                vec![Spelled::Null, Bool(true), Bool(false), Integer(-9), Double(-1e300)];
            values.extend([Integer(u64::MAX.into()), List(Vec::new()), object([])]);
            if format == Format::MessagePack {
                // A `bin`, a `float 32`, and extensions with a fixed and with a stated length.
                let others: [&[u8]; 4] =
                    [b"\xc4\x01\xc1", b"\xca\0\0\0\0", b"\xd5\x01\xc1\xc1", b"\xc7\x01\x01\xc1"];
                values.extend(others.map(raw));
            } else {
                values.push(Integer(10i128.pow(30)));
            }
            members.extend([member("after", List(values)), member("last", Spelled::Null)]);
        }
    }
    members.insert(members.len().div_ceil(2), member("later", later));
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
        Feature::RepeatedUnknownKey => vec![vec![member("later", Integer(1)); 2]],
        Feature::BadKey => {
            let mut keys = vec![Text(b"caf\xe9")];
            keys.extend((format != Format::Xml).then_some(Integer(1)));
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
