//! The `document` of a MessagePack archive.

use symarc_formats::Format;

use super::spelled::Spelled;
use super::wrong_values::false_lengths;
use crate::Feature;
use crate::forms::{Doubles, StringType, Width};
use crate::plan::Plan;

const NIL: u8 = 0xc0;
const FALSE: u8 = 0xc2;
const NEVER_USED: u8 = 0xc1;
const FLOAT_32: u8 = 0xca;
const FLOAT_64: u8 = 0xcb;
/// The markers of the 16-, 32- and 64-bit forms follow each of these two.
const UINT_8: u8 = 0xcc;
const INT_8: u8 = 0xd0;
/// Those of the longer forms follow these two.
const EXT_8: u8 = 0xc7;
const FIXEXT_1: u8 = 0xd4;

/// The markers that can start a string, a list or a map.
struct Family {
    /// The marker that holds a short length in its low bits, and the first length that it cannot.
    fixed: Option<(u8, usize)>,
    with_8_bits: Option<u8>,
    /// The marker of a 32-bit length follows it.
    with_16_bits: u8,
}

const STR: Family = Family { fixed: Some((0xa0, 32)), with_8_bits: Some(0xd9), with_16_bits: 0xda };
const BIN: Family = Family { fixed: None, with_8_bits: Some(0xc4), with_16_bits: 0xc5 };
const ARRAY: Family = Family { fixed: Some((0x90, 16)), with_8_bits: None, with_16_bits: 0xdc };
const MAP: Family = Family { fixed: Some((0x80, 16)), with_8_bits: None, with_16_bits: 0xde };

pub(super) fn write(document: &Spelled<'_>, plan: &Plan) -> Vec<u8> {
    let mut writer = Writer {
        out: Vec::new(),
        width: plan.spelling(),
        doubles: plan.spelling(),
        string_type: plan.spelling(),
    };
    writer.value(document);
    writer.out
}

/// A value for each marker that has bytes after it. Those are the marker that is never used wherever they
/// can be, so that a reader which skips too few fails.
pub(super) fn every_marker() -> Vec<Vec<u8>> {
    let filled = |head: &[u8], size: usize| [head, &vec![NEVER_USED; size]].concat();
    let not_a_number = [&[FLOAT_32], &0x7fc0_0000u32.to_be_bytes()[..]].concat();
    // An extension's type comes before its bytes.
    let mut values = vec![not_a_number, filled(&[EXT_8, 0], 1)];
    for step in 0..5 {
        values.push(filled(&[FIXEXT_1 + step], 1 + (1 << step)));
    }
    for step in 0..4 {
        values.extend([UINT_8, INT_8].map(|marker| filled(&[marker + step], 1 << step)));
    }
    for (step, length) in [(0, &[128][..]), (1, &[0, 128]), (2, &[0, 0, 0, 128])] {
        let head = |with_8_bits: u8| [&[with_8_bits + step], length].concat();
        values.extend([filled(&head(BIN.with_16_bits - 1), 128), filled(&head(EXT_8), 129)]);
        values.push([head(STR.with_16_bits - 1), vec![b'e'; 128]].concat());
    }
    for (step, count) in [(0, &[0, 1][..]), (1, &[0, 0, 0, 1])] {
        values.push([&[ARRAY.with_16_bits + step], count, b"\x01"].concat());
        values.push([&[MAP.with_16_bits + step], count, b"\xa1a\x01"].concat());
    }
    values
}

struct Writer {
    out: Vec<u8>,
    width: Option<Width>,
    doubles: Option<Doubles>,
    string_type: Option<StringType>,
}

impl Writer {
    fn value(&mut self, value: &Spelled<'_>) {
        let (value, defect) = value.split();
        let claimed = |length: usize| match defect {
            Some(defect) if defect.feature == Feature::FalseLength => {
                let holds_items = !matches!(value, Spelled::Text(_));
                defect.pick(&false_lengths(length, holds_items, Format::MessagePack)) as usize
            }
            _ => length,
        };
        match value {
            Spelled::Null | Spelled::Damaged(..) => self.out.push(NIL),
            Spelled::Bool(truth) => self.out.push(FALSE + u8::from(*truth)),
            Spelled::Raw(bytes) => self.out.extend_from_slice(bytes),
            Spelled::Integer(number) => self.integer(*number),
            Spelled::Double(number) => self.double(*number),
            Spelled::Text(text) => self.string(text, claimed(text.len()), self.string_type),
            Spelled::List(items) => {
                self.length(&ARRAY, claimed(items.len()));
                for item in items {
                    self.value(item);
                }
            }
            Spelled::Object(members) => {
                self.length(&MAP, claimed(members.len()));
                for (key, member) in members {
                    match key {
                        Spelled::Text(key) => self.string(key, key.len(), Some(StringType::Str)),
                        _ => self.value(key),
                    }
                    self.value(member);
                }
            }
            // Arrays of one item or maps of one pair, around an empty one. Their markers take turns.
            &Spelled::Nested { levels, of_objects } => {
                let (outer, innermost): ([&[u8]; 2], u8) = match of_objects {
                    true => ([b"\x81\xa1a", b"\xde\0\x01\xa1a"], 0x80),
                    false => ([b"\x91", b"\xdc\0\x01"], 0x90),
                };
                self.out.extend(outer.into_iter().cycle().take(levels - 1).flatten());
                self.out.push(innermost);
            }
        }
    }

    fn string(&mut self, text: &[u8], length: usize, string_type: Option<StringType>) {
        let is_str = string_type.map_or(str::from_utf8(text).is_ok(), |it| it == StringType::Str);
        self.length(if is_str { &STR } else { &BIN }, length);
        self.out.extend_from_slice(text);
    }

    fn double(&mut self, number: f64) {
        let (whole, single) = (number as i128, number as f32);
        let is_whole = (whole as f64).to_bits() == number.to_bits();
        let has_64_bits = (i64::MIN.into()..=u64::MAX.into()).contains(&whole);
        match self.doubles {
            Some(Doubles::Integer) if is_whole && has_64_bits => self.integer(whole),
            Some(Doubles::Short | Doubles::Long) if f64::from(single) == number => {
                self.marked(FLOAT_32, single.to_bits().into(), 4);
            }
            _ => self.marked(FLOAT_64, number.to_bits().into(), 8),
        }
    }

    /// The fewest bytes that may follow a marker.
    fn least_size(&self) -> usize {
        match self.width {
            None | Some(Width::Signed) => 0,
            Some(Width::One) => 1,
            Some(Width::Two) => 2,
            Some(Width::Four) => 4,
            Some(Width::Widest) => 8,
        }
    }

    /// A marker, and the low `size` bytes of a number, the highest first.
    fn marked(&mut self, marker: u8, number: i128, size: usize) {
        self.out.push(marker);
        self.out.extend_from_slice(&number.to_be_bytes()[16 - size..]);
    }

    fn integer(&mut self, number: i128) {
        if self.width.is_none() && (-32..128).contains(&number) {
            return self.out.push(number as u8);
        }
        let is_signed =
            number < 0 || (self.width == Some(Width::Signed) && number <= i64::MAX.into());
        let fits = |size: usize| match is_signed {
            true => matches!(number >> (8 * size - 1), -1 | 0),
            false => number >> (8 * size) == 0,
        };
        let step =
            (0..3).find(|step| 1 << step >= self.least_size() && fits(1 << step)).unwrap_or(3);
        self.marked(if is_signed { INT_8 } else { UINT_8 } + step, number, 1 << step);
    }

    fn length(&mut self, family: &Family, length: usize) {
        let (number, least_size) = (length as i128, self.least_size());
        match (family.fixed, family.with_8_bits) {
            _ if least_size > 2 || length > 0xffff => {
                self.marked(family.with_16_bits + 1, number, 4)
            }
            (Some((marker, limit)), _) if least_size == 0 && length < limit => {
                self.out.push(marker | length as u8);
            }
            (_, Some(marker)) if least_size < 2 && length <= 0xff => self.marked(marker, number, 1),
            _ => self.marked(family.with_16_bits, number, 2),
        }
    }
}
