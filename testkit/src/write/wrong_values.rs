//! The forms of the defects that replace a value or a length. Each is as nearly right as it can be, so
//! that only the check for that defect refuses it.

use symarc_formats::Format::{self, Bincode, Json, MessagePack, Xml};

use super::spelled::Spelled::{self, Bool, Double, Integer, List, Text};
use super::spelled::{object, raw};
use crate::Feature;
use crate::classes::{RANGE, Type};
use crate::node::Node;

/// Parsers that are in wide use take each of these, or its start, for 0 or 1.
const NOT_INTEGERS: &[&str] = &[
    "1A4", "0x1", "", "0_1", "0,1", "0 1", "+", "++1", "+ 1", "\u{661}", "1\u{a0}", "\x0c1", "+-1",
];
const NOT_DOUBLES: &[&str] = &["0.5x", "0x1p-1", "", "0_1.5", "0,5", "1e"];

/// What stands in the node's place, if its defect replaces it.
pub(super) fn wrong_value(node: &Node, format: Format) -> Option<Spelled<'static>> {
    let defect = node.defect?;
    defect.pick_any(&wrong_values(defect.feature, node.holds, format))
}

/// What can stand in the place of a value of this type. It is empty for other defects.
pub(super) fn wrong_values(feature: Feature, holds: Type, format: Format) -> Vec<Spelled<'static>> {
    let is_numbered = matches!(holds, Type::Numbered { .. });
    let texts = |texts: &[&'static str]| Vec::from_iter(texts.iter().map(|it| Text(it.as_bytes())));
    let words = |words: &[&str]| Vec::from_iter(words.iter().map(raw));
    match (feature, holds, format) {
        (Feature::Null, ..) => vec![Spelled::Null],
        (Feature::EmptyValue, _, Xml) => words(&[""]),
        (Feature::EmptyValue, ..) => vec![object([])],
        (Feature::WrongType, ..) => of_other_types(holds, format),

        (Feature::NotANumber, _, MessagePack) => texts(&["1"]),
        (Feature::NotANumber, Type::Double, _) => texts(NOT_DOUBLES),
        (Feature::NotANumber, ..) if is_numbered => texts(NOT_INTEGERS),
        (Feature::NotANumber, ..) => [texts(&["53A4"]), texts(&NOT_INTEGERS[1..])].concat(),

        (Feature::Fraction, ..) => {
            let mut forms = vec![Double(if is_numbered { 0.5 } else { 16.5 })];
            forms.extend(match format {
                Json => words(&["1.0", "\"1.0\"", "1e0", "1E0"]),
                Xml => words(&["1.0", "1e0", "1E0"]),
                _ => vec![Double(1.0)],
            });
            forms
        }

        (Feature::NegativeUnsigned, ..) => out_of_range(&[-1, -(1 << 32)], format),
        (Feature::Overflow, Type::Integer { most, .. }, _) => {
            out_of_range(&[most + 1, (1 << 64) + 1, 10i128.pow(30)], format)
        }
        (Feature::Overflow, ..) => out_of_range(&[256, 1 << 32], format),
        (Feature::Underflow, Type::Integer { least, .. }, _) => {
            out_of_range(&[least - 1, -(1 << 64) - 1], format)
        }
        // In bincode, a row's flags share their byte with these two bits.
        (Feature::UnknownNumber, Type::Numbered { most: 31, .. }, Bincode) => vec![Integer(32)],
        (Feature::UnknownNumber, Type::Numbered { most, .. }, _) => {
            let mut forms = [i128::from(most) + 1, 64, 128].map(Integer).to_vec();
            // It is 1 to a reader that takes the byte for the start of an integer.
            forms.extend((format == Bincode).then(|| raw([251, 1, 0])));
            forms
        }

        (Feature::TooWide, ..) => vec![raw([253, 2, 0, 0, 0, 0, 0, 0, 0])],

        (Feature::NotFinite, _, Json) => words(&[
            "NaN",
            "Infinity",
            "-Infinity",
            "1e999",
            "-1e999",
            "\"nan\"",
            "\"inf\"",
            "\"1e999\"",
        ]),
        (Feature::NotFinite, _, Xml) => words(&["nan", "inf", "-inf", "1e999", "Infinity"]),
        (Feature::NotFinite, ..) => {
            let mut forms = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY].map(Double).to_vec();
            // Infinity in 32 bits.
            forms.extend((format == MessagePack).then(|| raw(b"\xca\x7f\x80\0\0")));
            forms
        }

        (Feature::BadNumber, Type::Double, _) => words(&["1.", ".5", "1e", "+0.5", "00.5", "-01"]),
        (Feature::BadNumber, _, Json) => words(&["01", "+1", "0x1", "1_0", "-"]),
        // The marker that MessagePack never uses.
        (Feature::BadNumber, _, MessagePack) => vec![raw(b"\xc1")],
        // A reader may take the two markers that are left for numbers, or for ones of 8 or 16 bytes.
        (Feature::BadNumber, ..) => [(254, 16), (255, 8), (254, 0), (255, 0), (254, 8)]
            .map(|(marker, size)| raw([&[marker], &1u128.to_le_bytes()[..size]].concat()))
            .to_vec(),
        _ => Vec::new(),
    }
}

/// The first number, and as many of the others as the format can spell. JSON also has the first in
/// quotes.
fn out_of_range(numbers: &[i128], format: Format) -> Vec<Spelled<'static>> {
    let can_spell = |number: &&i128| match format {
        MessagePack | Bincode => (i128::from(i64::MIN)..=u64::MAX.into()).contains(*number),
        _ => true,
    };
    let mut forms = vec![Integer(numbers[0])];
    forms.extend(numbers[1..].iter().filter(can_spell).map(|&number| Integer(number)));
    forms.extend((format == Json).then(|| raw(format!("\"{}\"", numbers[0]))));
    forms
}

/// The first is the likeliest to pass. As a rule it is empty or false, which a reader may also take for none.
fn of_other_types(holds: Type, format: Format) -> Vec<Spelled<'static>> {
    let (one, list) = (Integer(1), List(vec![Integer(1)]));
    // In XML any scalar is a string, and an empty element is an empty one of anything.
    if format == Xml {
        return match holds {
            Type::List(_) | Type::Object(_) => vec![one],
            Type::Text | Type::Id => {
                vec![list, object([("text", one)]), raw("a<b/>"), raw("<b/>a")]
            }
            _ => vec![list, Bool(true), object([("number", one)]), raw("1<b/>")],
        };
    }
    let mut forms = match holds {
        Type::List(_) => vec![object([]), one, Text(b""), Bool(false)],
        // Some libraries take a list of a struct's fields for the struct.
        Type::Object(class) if *class == RANGE => {
            vec![List(vec![one.clone(), Integer(2)]), one, Text(b""), Bool(false)]
        }
        Type::Object(_) => vec![List(Vec::new()), one, Text(b""), Bool(false)],
        Type::Text | Type::Id => vec![Integer(0), list, Bool(true), object([]), Double(0.5)],
        _ => vec![Bool(false), Bool(true), list, object([])],
    };
    if format == MessagePack {
        // An extension, and a `bin` where that is no string.
        forms.push(raw(b"\xd4\x01\x01"));
        forms.extend((!matches!(holds, Type::Text | Type::Id)).then(|| raw(b"\xc4\x00")));
    }
    forms
}

/// What a file may claim in the place of a true length.
pub(super) fn false_lengths(length: usize, holds_items: bool, format: Format) -> Vec<u64> {
    let length = length as u64;
    let mut lengths = vec![u32::MAX.into(), i32::MAX as u64, 100_000_000];
    match format {
        Bincode => lengths.extend([(1 << 32) + length, u64::MAX]),
        // The document then lacks a value, however the rest is read.
        _ if holds_items => lengths.extend([length + 1, (1 << 31) + length]),
        _ => {}
    }
    lengths
}
