//! The defects that add members to an object.

use symarc_formats::Format;

use super::spelled::Spelled::{self, Integer, List, Nested, Text};
use super::spelled::{Member, member, object, raw};
use super::unknown_keys::MAX_DEPTH;
use crate::Feature;
use crate::classes::{Class, FRAME, OMNITRACE, ROCPROFSYS, TABLE};
use crate::forms::Nesting;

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
