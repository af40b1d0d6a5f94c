//! Tells which features a value has, by looking at it.

use crate::Feature;
use crate::classes::Type;
use crate::feature::Features;
use crate::names::demangled;
use crate::node::{Node, Value};

/// Each feature of a number's size, with the count of bits that the number exceeds.
pub(crate) const WIDTHS: [(Feature, u32); 4] = [
    (Feature::Above31Bits, 31),
    (Feature::Above32Bits, 32),
    (Feature::Above53Bits, 53),
    (Feature::Above63Bits, 63),
];

/// The first and last numbers of each length in bincode and MessagePack, but for those that have
/// features of their own. bincode doubles a signed number.
pub(crate) const BOUNDARIES: [i128; 16] = [
    125, 126, 127, 128, 250, 251, 255, 256, 32_767, 32_768, 65_535, 65_536, -32, -125, -128,
    -32_768,
];

/// White space, as cereal's XML means it.
pub(crate) fn has_outer_space(text: &[u8]) -> bool {
    let is_space = |byte: &u8| matches!(byte, b' ' | b'\t' | b'\n' | b'\r');
    text.first().is_some_and(is_space) || text.last().is_some_and(is_space)
}

/// The features of this node itself, without those of its children.
pub(crate) fn own_features(node: &Node) -> Features {
    let mut found = Features::new();
    add_own_features(node, &mut found);
    found
}

pub(crate) fn add_own_features(node: &Node, found: &mut Features) {
    let mut note = |feature, is_there| {
        if is_there {
            found.insert(feature);
        }
    };
    match (node.holds, &node.value) {
        (Type::Integer { least, most }, &Value::Integer(number)) => {
            for (feature, bits) in WIDTHS {
                note(feature, number.abs() >> bits != 0);
            }
            note(Feature::Zero, number == 0);
            note(Feature::Boundary, BOUNDARIES.contains(&number));
            note(Feature::Largest, number == most);
            note(Feature::Negative, number < 0);
            note(Feature::Smallest, number < 0 && number == least);
        }
        (_, &Value::Double(number)) => {
            let is_usual = number.to_bits() == 0 || (1e-4..1e15).contains(&number);
            note(Feature::ExtremeDouble, !is_usual);
        }
        (Type::Text, Value::Text(text)) => {
            add_text_features(text, found);
            if node.key == Some("func") {
                add_text_features(demangled(text), found);
            }
        }
        (Type::Id, Value::Text(id)) => {
            let is_hex = id.iter().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'));
            note(Feature::UnusualId, !is_hex || id.len() % 2 == 1);
            add_text_features(id, found);
        }
        (Type::List(item_type), Value::Children(items)) => {
            note(Feature::MixedLayouts, items.iter().any(|item| item.holds != *item_type));
            note(Feature::EmptyList, items.is_empty());
            note(Feature::LongList, items.len() > 10);
        }
        (Type::Object(class), _) => {
            let added = node.added_keys().count();
            note(Feature::Version1, added > 0);
            note(Feature::SomeAddedKeys, added > 0 && added < class.added_fields().count());
            if let Some((low, high)) = node.ends() {
                note(Feature::EmptyRange, high == low);
                note(Feature::BackwardRange, high < low);
            }
        }
        _ => {}
    }
}

fn add_text_features(text: &[u8], found: &mut Features) {
    for byte in text {
        found.insert(match byte {
            0 => Feature::Nul,
            b'\n' | b'\t' => Feature::LineBreak,
            b'\r' => Feature::CarriageReturn,
            1..0x20 | 0x7f => Feature::Control,
            b'<' | b'>' | b'&' | b'\'' => Feature::Markup,
            b'"' | b'\\' => Feature::Quote,
            _ => continue,
        });
    }
    let whole = [
        (Feature::EmptyString, text.is_empty()),
        (Feature::LongString, text.len() > 250),
        (Feature::NumberLike, !text.is_empty() && text.iter().all(u8::is_ascii_digit)),
        (Feature::OuterSpace, has_outer_space(text)),
        (Feature::NonAscii, text.utf8_chunks().any(|chunk| !chunk.valid().is_ascii())),
        (Feature::NotUtf8, str::from_utf8(text).is_err()),
    ];
    for (feature, is_there) in whole {
        if is_there {
            found.insert(feature);
        }
    }
}
