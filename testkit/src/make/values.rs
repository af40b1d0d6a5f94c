//! Extreme and awkward values, all of them valid.

use crate::Feature;
use crate::classes::{RANGE, Type, U64};
use crate::dice::Dice;
use crate::feature::Features;
use crate::inspect::{BOUNDARIES, WIDTHS, own_features};
use crate::node::{Node, Value};

pub(crate) const DOUBLES: &[f64] = &[
    f64::MAX,
    f64::MIN,
    f64::MIN_POSITIVE,
    5e-324,
    -0.0,
    -0.1,
    1e21,
    1e-7,
    1.234_567_890_123_456_7e300,
    // A parser that multiplies by a power of ten rounds these wrongly.
    1e23,
    2.225_073_858_507_201e-308,
    -0.300_000_000_000_000_04,
];

/// No hex, upper case, an odd length, Windows' debug id, and all that a string can hold.
pub(crate) const IDS: &[&[u8]] =
    &[b"not-hex", b"ABCDEF", b"abc", b"0123456789ABCDEF0123456789ABCDEFa", b" <\"\0\xff "];

/// Gives the feature to one of the nodes that can have it, or now and then to all of them.
pub(super) fn add(document: &mut Node, feature: Feature, dice: &mut Dice<'_>) {
    let mut routes = document.routes_where(|node, _| can_have(node, feature));
    if routes.is_empty() {
        return;
    }
    // These would make a huge file, or move the nodes that the other routes lead to.
    let is_once = matches!(
        feature,
        Feature::LongString | Feature::LongList | Feature::EmptyList | Feature::SomeAddedKeys
    );
    if is_once || !dice.one_in(3) {
        routes = vec![routes.swap_remove(dice.position(routes.len()))];
    }
    for route in routes {
        let node = document.at_mut(&route);
        node.value = value_with(feature, node, &mut |count| dice.position(count));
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

pub(crate) fn can_have(node: &Node, feature: Feature) -> bool {
    match node.holds {
        Type::Integer { least, most } => !integers_with(feature, least, most).is_empty(),
        Type::Numbered { .. } => matches!(feature, Feature::Zero | Feature::Largest),
        Type::Double => feature == Feature::ExtremeDouble,
        Type::Text => {
            matches!(feature, Feature::LongString | Feature::Boundary)
                || !strings_with(feature).is_empty()
        }
        Type::Id => {
            matches!(feature, Feature::UnusualId | Feature::EmptyString | Feature::LongString)
        }
        Type::List(Type::Object(class)) if feature == Feature::MixedLayouts => {
            class.twin().is_some()
        }
        Type::List(_) => matches!(feature, Feature::EmptyList | Feature::LongList),
        Type::Object(class) if *class == RANGE => {
            matches!(feature, Feature::EmptyRange | Feature::BackwardRange)
        }
        Type::Object(class) => match feature {
            Feature::Version1 => {
                class.added_fields().next().is_some() && !node.has_version_1_keys()
            }
            Feature::SomeAddedKeys => node.added_keys().count() > 1,
            _ => false,
        },
    }
}

/// The lengths of long lists. Only one of numbers can pass 16 bits without making a huge file.
pub(crate) fn list_lengths(item: Type) -> &'static [u32] {
    if item == U64 { &[65_535, 65_536] } else { &[11, 15, 16, 251, 256] }
}

/// A new value for a node that [`can_have`] the feature. `choose` picks one of so many examples.
pub(crate) fn value_with(
    feature: Feature,
    node: &Node,
    choose: &mut dyn FnMut(usize) -> usize,
) -> Value {
    fn pick<T: Copy>(examples: &[T], choose: &mut dyn FnMut(usize) -> usize) -> T {
        examples[choose(examples.len())]
    }
    const TOP: u64 = u64::MAX;
    match (node.holds, feature) {
        (Type::Integer { least, most }, _) => {
            Value::Integer(pick(&integers_with(feature, least, most), choose))
        }
        (Type::Numbered { most, .. }, Feature::Largest) => Value::Integer(most.into()),
        (Type::Numbered { .. }, _) => Value::Integer(0),
        (Type::Double, _) => Value::Double(pick(DOUBLES, choose)),
        // A binary format's prefix grows at these lengths.
        (_, Feature::Boundary) => Value::Text(vec![b'e'; pick(&[31, 32, 250, 251, 255], choose)]),
        (_, Feature::LongString) => {
            Value::Text(vec![b'e'; pick(&[256, 5000, 65_535, 65_536], choose)])
        }
        (_, Feature::UnusualId) => Value::Text(pick(IDS, choose).to_vec()),
        (Type::Text | Type::Id, _) => Value::Text(pick(strings_with(feature), choose).to_vec()),
        (Type::List(&item), Feature::LongList) => {
            let length = pick(list_lengths(item), choose);
            // The first two are equal, which a reader may take for a repeat.
            Value::list(item, (1..=length).map(|ordinal| Value::plain(item, ordinal.max(2))))
        }
        (Type::List(Type::Object(class)), Feature::MixedLayouts) => {
            let twin = Type::Object(class.twin().expect("only such a list can have the feature"));
            let mut items = node.children().to_vec();
            items.insert(items.len() / 2, Node::new(None, twin, Value::plain(twin, 2)));
            Value::Children(items)
        }
        (Type::List(_), _) => Value::Children(Vec::new()),
        (_, Feature::EmptyRange) => {
            let address = pick(&[0x1000, 0, TOP], choose);
            Value::range(address, address)
        }
        (_, Feature::BackwardRange) => {
            let (low, high) = pick(&[(0x2000, 0x1000), (TOP, 0)], choose);
            Value::range(low, high)
        }
        (_, Feature::SomeAddedKeys) => {
            let dropped = pick(&Vec::from_iter(node.added_keys()), choose);
            let mut object = node.clone();
            object.drop_members(|field| field.key == dropped);
            object.value
        }
        (Type::Object(class), _) => {
            let mut members = node.children().to_vec();
            for field in class.added_fields() {
                let value = match field.holds {
                    Type::Numbered { most, .. } => (choose(usize::from(most) + 1) as u64).into(),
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
        Feature::Boundary => BOUNDARIES.to_vec(),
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
        Feature::NumberLike => &[b"42", b"007", b"18446744073709551616", b"0"],
        Feature::OuterSpace => &[b" lead", b"trail ", b"  both  ", b" ", b"   ", b"\ttab\t"],
        Feature::Markup => &[
            b"a<b>[0]",
            b"a & b",
            b"&amp;",
            b"&#65;",
            b"it's",
            b"]]>",
            b"<!-- no -->",
            b"</func>",
            b"&lt;",
            b"<![CDATA[",
        ],
        Feature::Quote => &[
            b"say \"so\"",
            b"C:\\new\\table.c",
            b"ends\\",
            b"\\u0041",
            b"\"}]",
            b"\"/quoted\"",
            b"\\n",
        ],
        Feature::LineBreak => &[b"one\ntwo", b"one\ttwo", b"line\n", b"\n", b"one\n\n  two"],
        Feature::CarriageReturn => &[b"one\rtwo", b"one\r\ntwo", b"line\r"],
        Feature::Control => {
            &[b"a\x01b", b"\x1b[0m", b"a\x08\x0cb", b"\x0bend\x1f", b"a\x7fb", b"\x0cfeed\x0c"]
        }
        Feature::Nul => &[b"before\0after", b"\0", b"end\0"],
        Feature::NonAscii => {
            const STRINGS: &[&[u8]] = &[
                "größe".as_bytes(),
                "计算.cpp".as_bytes(),
                "\u{1f980}".as_bytes(),
                "a\u{2028}b".as_bytes(),
                "\u{feff}mark".as_bytes(),
                "\u{a0}wide\u{a0}".as_bytes(),
                "a\u{fffd}b".as_bytes(),
                // The ends of each length in UTF-8, and a letter that normalizing would change.
                "\u{80}\u{85}\u{7ff}\u{800}\u{ffff}\u{10000}\u{10ffff}".as_bytes(),
                "e\u{301}".as_bytes(),
            ];
            STRINGS
        }
        // Latin-1, bytes that UTF-8 never has, a cut character, unpaired surrogates, and an overlong one.
        Feature::NotUtf8 => &[
            b"caf\xe9.c",
            b"\xff\xfe",
            b"cut\xe2\x82",
            b"\xed\xb2\x80\xed\xb0\x80\xed\xa0\x80A\xed\xa0\x80\xf0\x9f\xa6\x80\xed\xa0\x80\\",
            b"\xc0\xaf",
        ],
        _ => &[],
    }
}
