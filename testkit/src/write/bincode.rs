//! What follows the header of a bincode archive: the list of strings, and the document.

use std::collections::HashMap;
use std::mem;

use symarc_formats::Format;

use super::spelled::Spelled;
use super::wrong_values::{false_lengths, wrong_value};
use crate::classes::{BINARY, Class, FRAME, I64, PROGRESS_POINT, Presence, Type, U8, U64};
use crate::forms::{FirstString, Position, Spare, Tag, Width};
use crate::names::demangled;
use crate::node::{Defect, Node, Value};
use crate::plan::Plan;
use crate::{Feature, Layout};

/// The bits of a row's first byte, above its flags.
const NEW_FILE: u8 = 0x40;
const RARE_FIELDS: u8 = 0x80;

pub(super) fn write(plan: &Plan) -> Vec<u8> {
    if plan.document.defect.and_then(Defect::form) == Some(FirstString::NoStrings) {
        // A profile without records is the one document that needs none.
        return vec![0, 1, 0, 0];
    }
    let mut writer = Writer::of(plan, 0);
    if plan.defect().is_some_and(|(defect, _)| defect.feature == Feature::UnknownString) {
        // Only now is it known where the list ends.
        writer = Writer::of(plan, writer.strings.len());
    }
    let document = mem::take(&mut writer.out);
    let strings = mem::take(&mut writer.strings);
    writer.length(strings.len(), plan.document.defect);
    for (text, defect) in strings {
        writer.length(text.len(), defect);
        writer.out.extend(text);
    }
    [writer.out, document].concat()
}

/// Version 2 is for a binary or a progress point with the keys of class version 1.
pub(super) fn version(plan: &Plan) -> u8 {
    let mut is_needed = plan.spells(Feature::NeedlessVersion);
    plan.document.walk(&mut |node, _| {
        is_needed |= node.class().is_some_and(grows_in_version_2) && node.has_version_1_keys();
    });
    1 + u8::from(is_needed)
}

fn grows_in_version_2(class: &Class) -> bool {
    *class == BINARY || *class == PROGRESS_POINT
}

struct Writer<'a> {
    plan: &'a Plan,
    version: u8,
    width: Option<Width>,
    out: Vec<u8>,
    /// The list of strings, each with the defect of its length.
    strings: Vec<(Vec<u8>, Option<Defect>)>,
    positions: HashMap<Vec<u8>, usize>,
    /// How many strings the list will have at last.
    string_count: usize,
    previous_low: u64,
    previous_row_file: Vec<u8>,
}

impl<'a> Writer<'a> {
    /// A writer that has written the document, and gathered its strings.
    fn of(plan: &'a Plan, string_count: usize) -> Self {
        let mut writer = Self {
            plan,
            version: version(plan),
            width: plan.spelling(),
            out: Vec::new(),
            strings: Vec::new(),
            positions: HashMap::new(),
            string_count,
            previous_low: 0,
            previous_row_file: Vec::new(),
        };
        writer.position(if plan.document.has(Feature::FirstString) { b"first" } else { b"" });
        let unused = match plan.spelling() {
            Some(Spare::Unused) => 300,
            Some(Spare::ManyUnused) => 66_000,
            _ => 0,
        };
        writer.strings.resize(1 + unused, (b"u".to_vec(), None));
        writer.tag(&plan.document, plan.layout != Layout::Table);
        writer.value(&plan.document);
        if plan.spelling() == Some(Spare::Unused) {
            let used = writer.strings[1 + unused..].iter();
            let likes = Vec::from_iter(used.map(|(text, _)| ([text, &b"u"[..]].concat(), None)));
            writer.strings.extend(likes);
        }
        writer
    }

    fn position(&mut self, text: &[u8]) -> usize {
        match self.positions.get(text) {
            Some(&position) if self.plan.spelling() != Some(Spare::Repeated) => position,
            _ => {
                self.positions.insert(text.to_vec(), self.strings.len());
                self.strings.push((text.to_vec(), None));
                self.strings.len() - 1
            }
        }
    }

    /// `most` is the largest number of the type, which bounds how wide it may be written.
    fn unsigned(&mut self, number: u128, most: i128) {
        let least = match self.width {
            None => 0,
            Some(Width::One | Width::Two) => 251,
            Some(Width::Widest) if most > u32::MAX.into() => 0x1_0000_0000,
            Some(_) => 0x1_0000,
        };
        let (marker, size) = match number.max(least) {
            0..251 => return self.out.push(number as u8),
            251..=0xffff => (251, 2),
            0x1_0000..=0xffff_ffff => (252, 4),
            0x1_0000_0000..=0xffff_ffff_ffff_ffff => (253, 8),
            // Only an overflow is this large.
            _ => (254, 16),
        };
        self.out.push(marker);
        self.out.extend_from_slice(&number.to_le_bytes()[..size]);
    }

    fn count(&mut self, count: u64) {
        self.unsigned(count.into(), u64::MAX.into());
    }

    fn length(&mut self, length: usize, defect: Option<Defect>) {
        self.count(match defect {
            Some(defect) if defect.feature == Feature::FalseLength => {
                defect.pick(&false_lengths(length, true, Format::Bincode))
            }
            _ => length as u64,
        });
    }

    /// Writes `valid` as a number of this type, or what the node's defect puts in its place.
    fn integer(&mut self, node: &Node, holds: Type, valid: i128) {
        let number = match wrong_value(node, Format::Bincode) {
            Some(Spelled::Raw(bytes)) => return self.out.extend(bytes),
            Some(Spelled::Integer(wrong)) => wrong,
            _ => valid,
        };
        match holds {
            Type::Integer { least: ..0, most } => {
                self.unsigned(
                    (if number < 0 { -2 * number - 1 } else { 2 * number }) as u128,
                    most,
                );
            }
            Type::Integer { most, .. } if holds != U8 => self.unsigned(number as u128, most),
            _ => self.out.push(number as u8),
        }
    }

    /// Writes 0 or 1, unless the node's defect is its tag.
    fn tag(&mut self, node: &Node, is_one: bool) {
        match node.defect.and_then(Defect::form) {
            Some(Tag::Two | Tag::TwoAlone) => self.out.push(2),
            Some(Tag::Largest) => self.out.push(u8::MAX),
            Some(Tag::Wide) => self.out.extend([251, is_one.into(), 0]),
            None => self.out.push(is_one.into()),
        }
    }

    fn string(&mut self, text: &[u8], defect: Option<Defect>) {
        let position = self.position(text);
        self.strings[position].1 = self.strings[position].1.or(defect);
        self.count(match defect.and_then(Defect::form) {
            Some(Position::JustPast) => self.string_count as u64,
            Some(Position::Huge) => u64::MAX,
            Some(Position::Wrapping) => (1 << 32) + position as u64,
            None => position as u64,
        });
    }

    fn value(&mut self, node: &Node) {
        match (&node.value, node.holds) {
            (_, Type::Object(class)) => self.object(node, class),
            (&Value::Integer(number), holds) => self.integer(node, holds, number),
            (&Value::Double(valid), _) => {
                let number =
                    if let Some(Spelled::Double(wrong)) = wrong_value(node, Format::Bincode) {
                        wrong
                    } else {
                        valid
                    };
                self.out.extend_from_slice(&number.to_le_bytes());
            }
            (Value::Text(text), _) => self.string(text, node.defect),
            (Value::Children(items), _) => {
                self.length(items.len(), node.defect);
                for item in items {
                    self.value(item);
                }
            }
        }
    }

    /// Writes these members of an object. One that it leaves out has its default.
    fn members(&mut self, object: &Node, class: &Class, keys: &[&str]) {
        for &key in keys {
            let field = class.field(key).expect("the class has this key");
            match object.member(key) {
                Some(member) if field.is_optional => {
                    self.tag(member, true);
                    if member.defect.and_then(Defect::form) != Some(Tag::TwoAlone) {
                        self.value(member);
                    }
                }
                Some(member) => self.value(member),
                None if field.is_optional => self.out.push(0),
                None if field.presence == Presence::Derived => {
                    self.string(demangled(object.member("func").map_or(&[], Node::text)), None);
                }
                None => self.value(&Node::default_of(field)),
            }
        }
    }

    /// Writes all that the file's version has, but `dfunc`.
    fn in_order(&mut self, object: &Node, class: &Class) {
        let has_added_fields = self.version == 2 || !grows_in_version_2(class);
        for field in class.fields {
            match field.presence {
                Presence::Derived => {}
                Presence::Version1 if !has_added_fields => {}
                _ => self.members(object, class, &[field.key]),
            }
        }
    }

    fn object(&mut self, object: &Node, class: &Class) {
        match class.specified_name() {
            "table" => {
                self.members(
                    object,
                    class,
                    &["binary", "convention", "symbols", "unattached_rows"],
                );
            }
            "root" => {
                self.tag(object, object.key == Some("rocprofsys"));
                self.in_order(object, class);
            }
            "range" => self.range(&object.children()[0], &object.children()[1]),
            "row" => self.row(object, class),
            "symbol" => {
                self.in_order(object, class);
                self.members(object, class, &["dfunc"]);
            }
            "early_sample" => {
                self.members(object, class, &["count", "location"]);
                self.tag(object, false);
                self.members(object, class, &["info"]);
            }
            "sample" => {
                self.members(object, class, &["count", "location"]);
                self.tag(object, true);
                self.members(object, class, &["info", "dlinfo"]);
                self.members(
                    object.member("info").expect("a sample has a frame"),
                    &FRAME,
                    &["dfunc"],
                );
            }
            _ => self.in_order(object, class),
        }
    }

    fn range(&mut self, low: &Node, high: &Node) {
        let start = low.integer() as u64;
        let step = start.wrapping_sub(mem::replace(&mut self.previous_low, start)).cast_signed();
        self.integer(low, I64, step.into());
        self.integer(high, U64, (high.integer() as u64).wrapping_sub(start).into());
    }

    fn row(&mut self, row: &Node, class: &Class) {
        const RARE: &[&str] = &["discriminator", "vliw_op_index", "isa"];
        let is_full = self.plan.spells(Feature::FullRows);
        // A member with a defect is never left out.
        let file = row.member("file").expect("a row has a file");
        let has_file = is_full || file.text() != self.previous_row_file || file.defect.is_some();
        let mut rare = RARE.iter().filter_map(|key| row.member(key));
        let has_rare =
            is_full || rare.any(|member| member.integer() != 0 || member.defect.is_some());

        let first_byte = self.out.len();
        self.members(row, class, &["flags"]);
        self.out[first_byte] |=
            (NEW_FILE * u8::from(has_file)) | (RARE_FIELDS * u8::from(has_rare));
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
