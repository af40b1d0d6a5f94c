//! The `document` of a MessagePack archive.

use super::false_numbers::FALSE_LENGTHS;
use super::keyed::Spelled;
use crate::Feature;
use crate::node::Defect;
use crate::plan::Plan;

const NIL: u8 = 0xc0;
const FLOAT_64: u8 = 0xcb;
/// The markers of the 16-, 32- and 64-bit forms follow each of these two.
const UINT_8: u8 = 0xcc;
const INT_8: u8 = 0xd0;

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
    let mut writer = Writer { out: Vec::new(), is_wide: plan.spells(Feature::WideNumbers) };
    writer.value(document);
    writer.out
}

struct Writer {
    out: Vec<u8>,
    is_wide: bool,
}

impl Writer {
    fn value(&mut self, value: &Spelled<'_>) {
        let (value, defect) = value.split();
        let claimed = |length: usize| match defect {
            Some(defect @ Defect { feature: Feature::FalseLength, .. }) => {
                defect.pick(FALSE_LENGTHS) as usize
            }
            _ => length,
        };
        match value {
            Spelled::Null | Spelled::Damaged(..) => self.out.push(NIL),
            Spelled::Integer(number) => self.integer(*number),
            Spelled::Double(number) => self.marked(FLOAT_64, number.to_bits().into(), 8),
            Spelled::Text(text) => {
                let family = if str::from_utf8(text).is_ok() { &STR } else { &BIN };
                self.length(family, claimed(text.len()));
                self.out.extend_from_slice(text);
            }
            Spelled::List(items) => {
                self.length(&ARRAY, claimed(items.len()));
                for item in items {
                    self.value(item);
                }
            }
            Spelled::Object(members) => {
                self.length(&MAP, members.len());
                for (key, member) in members {
                    self.value(&Spelled::Text(key.as_bytes()));
                    self.value(member);
                }
            }
            Spelled::Nested(levels) => {
                // Arrays of one item, around an empty one.
                self.out.extend_from_slice(&[0x91].repeat(levels - 1));
                self.out.push(0x90);
            }
        }
    }

    /// A marker, and the low `size` bytes of a number, the highest first.
    fn marked(&mut self, marker: u8, number: i128, size: usize) {
        self.out.push(marker);
        self.out.extend_from_slice(&number.to_be_bytes()[16 - size..]);
    }

    fn integer(&mut self, number: i128) {
        if !self.is_wide && (-32..128).contains(&number) {
            return self.out.push(number as u8);
        }
        let fits = |size: usize| match number {
            0.. => number >> (8 * size) == 0,
            _ => number >> (8 * size - 1) == -1,
        };
        let step = (0..3).find(|step| !self.is_wide && fits(1 << step)).unwrap_or(3);
        let first_marker = if number < 0 { INT_8 } else { UINT_8 };
        self.marked(first_marker + step, number, 1 << step);
    }

    fn length(&mut self, family: &Family, length: usize) {
        let number = length as i128;
        match (family.fixed, family.with_8_bits) {
            _ if self.is_wide || length > 0xffff => self.marked(family.with_16_bits + 1, number, 4),
            (Some((marker, limit)), _) if length < limit => self.out.push(marker | length as u8),
            (_, Some(marker)) if length <= 0xff => self.marked(marker, number, 1),
            _ => self.marked(family.with_16_bits, number, 2),
        }
    }
}
