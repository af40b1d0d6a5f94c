//! Extreme and awkward values, all of them valid.

use crate::Feature;
use crate::classes::{Presence, RANGE, Type};
use crate::dice::Dice;
use crate::feature::Features;
use crate::inspect::{WIDTHS, own_features};
use crate::node::{Node, Value};

/// Gives the feature to one of the nodes that can have it, or now and then to all of them.
pub(super) fn add(document: &mut Node, feature: Feature, dice: &mut Dice<'_>) {
    let mut routes = document.routes_where(|node, _| can_have(node, feature));
    if routes.is_empty() {
        return;
    }
    // These would make a huge file, or move the nodes that the other routes lead to.
    let is_once = matches!(feature, Feature::LongString | Feature::LongList | Feature::EmptyList);
    if is_once || !dice.one_in(3) {
        routes = vec![routes.swap_remove(dice.position(routes.len()))];
    }
    for route in routes {
        let node = document.at_mut(&route);
        node.value = value_with(feature, node, dice);
    }
}

/// Replaces each value that has one of these features with a plain one.
pub(crate) fn remove_features(document: &mut Node, features: &Features) {
    if features.is_empty() {
        return;
    }
    let is_unwanted = |node: &Node| !own_features(node).is_disjoint(features);
    document.edit_all(&mut |node| {
        if !is_unwanted(node) {
            return;
        }
        match node.holds {
            Type::List(&item) => node.value = Value::list(item, [Value::plain(item, 1)]),
            Type::Object(class) if *class != RANGE => node.drop_version_1_keys(),
            holds => node.value = Value::plain(holds, 1),
        }
    });
    // Replacing one end of a range may have made it empty or backward.
    document.edit_all(&mut |node| {
        if node.ends().is_some() && is_unwanted(node) {
            node.value = Value::plain(node.holds, 1);
        }
    });
}

fn can_have(node: &Node, feature: Feature) -> bool {
    match node.holds {
        Type::Integer { least, most } => !integers_with(feature, least, most).is_empty(),
        Type::Numbered { .. } => matches!(feature, Feature::Zero | Feature::Largest),
        Type::Double => feature == Feature::ExtremeDouble,
        Type::Text => feature == Feature::LongString || !strings_with(feature).is_empty(),
        Type::Hex => false,
        Type::List(_) => matches!(feature, Feature::EmptyList | Feature::LongList),
        Type::Object(class) if *class == RANGE => {
            matches!(feature, Feature::EmptyRange | Feature::BackwardRange)
        }
        Type::Object(class) => {
            let can_grow = class.fields.iter().any(|field| field.presence == Presence::Version1);
            feature == Feature::Version1 && can_grow && !node.has_version_1_keys()
        }
    }
}

/// A new value for a node that [`can_have`] the feature.
fn value_with(feature: Feature, node: &Node, dice: &mut Dice<'_>) -> Value {
    const DOUBLES: &[f64] = &[
        f64::MAX,
        f64::MIN,
        f64::MIN_POSITIVE,
        5e-324,
        -0.0,
        -0.1,
        1e-7,
        1e21,
        1.234_567_890_123_456_7e300,
    ];
    const TOP: u64 = u64::MAX;
    match (node.holds, feature) {
        (Type::Integer { least, most }, _) => {
            Value::Integer(dice.pick(&integers_with(feature, least, most)))
        }
        (Type::Numbered { most, .. }, Feature::Largest) => Value::Integer(most.into()),
        (Type::Numbered { .. }, _) => Value::Integer(0),
        (Type::Double, _) => Value::Double(dice.pick(DOUBLES)),
        // These lengths are just past those at which a binary format's prefix grows.
        (_, Feature::LongString) => Value::Text(vec![b'w'; dice.pick(&[251, 256, 5000, 65_536])]),
        (Type::Text | Type::Hex, _) => Value::Text(dice.pick(strings_with(feature)).to_vec()),
        (Type::List(&item), Feature::LongList) => {
            let length = dice.pick(&[11, 16, 16, 256]);
            Value::list(item, (1..=length).map(|ordinal| Value::plain(item, ordinal)))
        }
        (Type::List(_), _) => Value::Children(Vec::new()),
        (_, Feature::EmptyRange) => {
            let address = dice.pick(&[0x1000, 0, TOP]);
            Value::range(address, address)
        }
        (_, Feature::BackwardRange) => {
            let (low, high) = dice.pick(&[(0x2000, 0x1000), (TOP, 0)]);
            Value::range(low, high)
        }
        (Type::Object(class), _) => {
            let mut members = node.children().to_vec();
            for field in class.fields.iter().filter(|field| field.presence == Presence::Version1) {
                let value = match field.holds {
                    Type::Numbered { most, .. } => dice.between(0, most.into()).into(),
                    Type::List(&item) => Value::list(item, [Value::plain(item, 2)]),
                    holds => Value::plain(holds, 3),
                };
                members.push(Node::new(Some(field.key), field.holds, value));
            }
            Value::Children(members)
        }
    }
}

/// The numbers from `least` to `most` that are examples of the feature.
fn integers_with(feature: Feature, least: i128, most: i128) -> Vec<i128> {
    let mut numbers = match feature {
        Feature::Zero => vec![0],
        Feature::Largest => vec![most],
        Feature::Smallest if least < 0 => vec![least],
        // Each is just past the range of a shorter encoding.
        Feature::Negative => vec![-1, -33, -126, -129, -32_769, -(1 << 31) - 1],
        _ => match WIDTHS.iter().find(|(each, _)| *each == feature) {
            Some((_, bits)) => vec![1 << bits, (1 << bits) + 1, (2 << bits) - 3],
            None => Vec::new(),
        },
    };
    numbers.retain(|number| (least..=most).contains(number));
    numbers
}

fn strings_with(feature: Feature) -> &'static [&'static [u8]] {
    match feature {
        Feature::EmptyString => &[b""],
        Feature::NumberLike => &[b"42", b"007", b"18446744073709551616"],
        Feature::OuterSpace => &[b" lead", b"trail ", b"  both  ", b" ", b"   "],
        Feature::Markup => {
            &[b"a<b>", b"a & b", b"&amp;", b"&#65;", b"it's", b"]]>", b"<!-- no -->", b"</func>"]
        }
        Feature::Quote => &[b"say \"so\"", b"C:\\new\\table.c", b"ends\\", b"\\u0041", b"\"}]"],
        Feature::LineBreak => &[b"one\ntwo", b"one\ttwo", b"line\n", b"\n"],
        Feature::CarriageReturn => &[b"one\rtwo", b"one\r\ntwo", b"line\r"],
        Feature::Control => &[b"a\x01b", b"\x1b[0m", b"a\x08\x0cb", b"\x0bend\x1f", b"a\x7fb"],
        Feature::Nul => &[b"before\0after", b"\0", b"end\0"],
        Feature::NonAscii => {
            const STRINGS: &[&[u8]] = &[
                "größe".as_bytes(),
                "计算.cpp".as_bytes(),
                "\u{1f980}".as_bytes(),
                "a\u{2028}b".as_bytes(),
                "\u{feff}mark".as_bytes(),
                "\u{a0}wide\u{a0}".as_bytes(),
            ];
            STRINGS
        }
        // Latin-1, bytes that UTF-8 never has, a cut character, a surrogate, and an overlong one.
        Feature::NotUtf8 => {
            &[b"caf\xe9.c", b"\xff\xfe", b"cut\xe2\x82", b"\xed\xa0\x80", b"\xc0\xaf"]
        }
        _ => &[],
    }
}
