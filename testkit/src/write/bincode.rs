//! What follows the header of a bincode archive: the list of strings, and the document.

use std::collections::HashMap;
use std::mem;

use super::false_numbers::FALSE_LENGTHS;
use crate::classes::{Class, Presence, Type, U8};
use crate::names::demangled;
use crate::node::{Defect, Node, Value};
use crate::plan::Plan;
use crate::{Feature, Layout};

/// The bits of a row's first byte, above its flags.
const NEW_FILE: u8 = 0x40;
const RARE_FIELDS: u8 = 0x80;

pub(super) fn write(plan: &Plan) -> Vec<u8> {
    let mut writer = Writer { version: version(plan), ..Writer::default() };
    writer.string_number(b"");
    let tag = match plan.layout {
        _ if has(&plan.document, Feature::UnknownTag).is_some() => 2,
        Layout::Table => 0,
        _ => 1,
    };
    writer.out.push(tag);
    if plan.layout != Layout::Table {
        writer.out.push((plan.layout == Layout::Rocprofsys).into());
    }
    writer.value(&plan.document);

    let mut body = Vec::new();
    put_unsigned(&mut body, writer.strings.len() as u128);
    for (number, string) in writer.strings.iter().enumerate() {
        let length = match writer.false_string {
            Some((false_number, length)) if false_number == number => length.into(),
            _ => string.len() as u128,
        };
        put_unsigned(&mut body, length);
        body.extend_from_slice(string);
    }
    body.extend_from_slice(&writer.out);
    body
}

/// Version 2 is for a table whose binary has the keys of class version 1.
pub(super) fn version(plan: &Plan) -> u8 {
    if plan.document.member("binary").is_some_and(Node::has_version_1_keys) { 2 } else { 1 }
}

fn has(node: &Node, feature: Feature) -> Option<Defect> {
    node.defect.filter(|defect| defect.feature == feature)
}

fn put_unsigned(out: &mut Vec<u8>, number: u128) {
    let (marker, size) = match number {
        0..251 => return out.push(number as u8),
        251..=0xffff => (251, 2),
        0x1_0000..=0xffff_ffff => (252, 4),
        0x1_0000_0000..=0xffff_ffff_ffff_ffff => (253, 8),
        // Only an overflow is this large.
        _ => (254, 16),
    };
    out.push(marker);
    out.extend_from_slice(&number.to_le_bytes()[..size]);
}

fn put_signed(out: &mut Vec<u8>, number: i128) {
    put_unsigned(out, (if number < 0 { -2 * number - 1 } else { 2 * number }) as u128);
}

/// The integer to store for a node: `valid`, unless the node's defect is to be out of range.
fn stored(node: &Node, valid: i128) -> i128 {
    match node.holds {
        Type::Integer { most, .. } if node.defect.is_some() => most + 1,
        Type::Numbered { most, .. } if node.defect.is_some() => i128::from(most) + 1,
        _ => valid,
    }
}

#[derive(Default)]
struct Writer {
    version: u8,
    out: Vec<u8>,
    strings: Vec<Vec<u8>>,
    numbers: HashMap<Vec<u8>, usize>,
    /// The number of the string whose length is false, and that length.
    false_string: Option<(usize, u32)>,
    previous_low: u64,
    previous_row_file: Vec<u8>,
}

impl Writer {
    fn string_number(&mut self, text: &[u8]) -> usize {
        if let Some(&number) = self.numbers.get(text) {
            return number;
        }
        self.numbers.insert(text.to_vec(), self.strings.len());
        self.strings.push(text.to_vec());
        self.strings.len() - 1
    }

    fn value(&mut self, node: &Node) {
        let false_length = has(node, Feature::FalseLength).map(|it| it.pick(FALSE_LENGTHS));
        match (&node.value, node.holds) {
            (_, Type::Object(class)) => self.object(node, class),
            (&Value::Integer(number), holds) => match (stored(node, number), holds) {
                (number, U8 | Type::Numbered { .. }) => self.out.push(number as u8),
                (number, Type::Integer { least: 0, .. }) => {
                    put_unsigned(&mut self.out, number as u128);
                }
                (number, _) => put_signed(&mut self.out, number),
            },
            (&Value::Double(valid), _) => {
                let number = node.defect.map_or(valid, |it| it.pick(&[f64::NAN, f64::INFINITY]));
                self.out.extend_from_slice(&number.to_le_bytes());
            }
            (Value::Text(text), _) => {
                let mut number = self.string_number(text);
                if let Some(length) = false_length {
                    self.false_string = Some((number, length));
                }
                if let Some(defect) = has(node, Feature::UnknownString) {
                    number = defect.pick(FALSE_LENGTHS) as usize;
                }
                put_unsigned(&mut self.out, number as u128);
            }
            (Value::Children(items), _) => {
                put_unsigned(&mut self.out, false_length.map_or(items.len() as u128, u128::from));
                for item in items {
                    self.value(item);
                }
            }
        }
    }

    /// Writes these members of an object. One that it leaves out has its default.
    fn members(&mut self, object: &Node, class: &Class, keys: &[&str]) {
        for &key in keys {
            match object.member(key) {
                Some(member) => self.value(member),
                None => {
                    let field = class.fields.iter().find(|field| field.key == key);
                    self.value(&Node::default_of(field.expect("the class has this key")));
                }
            }
        }
    }

    fn in_order(&mut self, object: &Node, class: &Class) {
        for field in class.fields.iter().filter(|field| field.presence != Presence::Derived) {
            self.members(object, class, &[field.key]);
        }
    }

    fn dfunc(&mut self, object: &Node) {
        let number = self.string_number(demangled(object.member("func").map_or(&[], Node::text)));
        put_unsigned(&mut self.out, number as u128);
    }

    fn object(&mut self, object: &Node, class: &Class) {
        match class.name {
            "table" => {
                self.members(
                    object,
                    class,
                    &["binary", "convention", "symbols", "unattached_rows"],
                );
            }
            "binary" => {
                self.members(object, class, &["path", "build_id", "architecture"]);
                if self.version == 2 {
                    self.members(object, class, &["name", "system", "debug_id", "code_id"]);
                    // It is an optional value.
                    self.out.push(1);
                    self.members(object, class, &["base_address", "addressing"]);
                }
            }
            "range" => self.range(&object.children()[0], &object.children()[1]),
            "row" => self.row(object, class),
            "symbol" => {
                self.in_order(object, class);
                self.dfunc(object);
            }
            // `period_stats` is an optional value.
            "experiment" => {
                self.in_order(object, class);
                self.out.push(0);
            }
            "period_stats" => {
                self.out.push(1);
                self.in_order(object, class);
            }
            "early_sample" => {
                self.members(object, class, &["count", "location"]);
                self.out.push(0);
                self.members(object, class, &["info"]);
            }
            "sample" => {
                self.members(object, class, &["count", "location"]);
                self.out.push(1);
                self.members(object, class, &["info", "dlinfo"]);
                self.dfunc(object.member("info").expect("a sample has a frame"));
            }
            _ => self.in_order(object, class),
        }
    }

    fn range(&mut self, low: &Node, high: &Node) {
        let start = low.integer() as u64;
        let step = start.wrapping_sub(mem::replace(&mut self.previous_low, start)).cast_signed();
        let size = (high.integer() as u64).wrapping_sub(start);
        put_signed(&mut self.out, stored(low, step.into()));
        put_unsigned(&mut self.out, stored(high, size.into()) as u128);
    }

    fn row(&mut self, row: &Node, class: &Class) {
        const RARE: &[&str] = &["discriminator", "vliw_op_index", "isa"];
        // A member with a defect is never left out.
        let file = row.member("file").expect("a row has a file");
        let has_file = file.text() != self.previous_row_file || file.defect.is_some();
        let mut rare = RARE.iter().filter_map(|key| row.member(key));
        let has_rare = rare.any(|member| member.integer() != 0 || member.defect.is_some());
        let flags = row.member("flags").map_or(0, |flags| stored(flags, flags.integer()) as u8);

        self.out.push(flags | (NEW_FILE * u8::from(has_file)) | (RARE_FIELDS * u8::from(has_rare)));
        if has_file {
            self.previous_row_file = file.text().to_vec();
            self.value(file);
        }
        self.members(row, class, &["address", "line", "col"]);
        if has_rare {
            self.members(row, class, RARE);
        }
    }
}
