//! What JSON, XML and MessagePack share: which keys are written, in what order, with what values.

use symarc_formats::Format;

use super::false_numbers::LATER_VERSION;
use crate::Feature;
use crate::classes::{CLASS_VERSION, Class, EXPERIMENT, Presence, Type};
use crate::make::DEPTHS;
use crate::names::demangled;
use crate::node::{Defect, Node, Value};
use crate::plan::Plan;

/// Parsers that are in wide use take each of these, or its start, for an integer.
const NOT_NUMBERS: &[&str] = &["53A4", "0x1F", "", "1_000", "1,000", "5 3"];

/// A value as it is to be written, whether or not it suits its field.
#[derive(Clone)]
pub(super) enum Spelled<'a> {
    Null,
    Integer(i128),
    Double(f64),
    Text(&'a [u8]),
    List(Vec<Spelled<'a>>),
    Object(Vec<Member<'a>>),
    /// So many lists, one inside the other.
    Nested(usize),
    /// A value with a defect that only its format's writer can spell.
    Damaged(Defect, Box<Spelled<'a>>),
}

pub(super) type Member<'a> = (&'static str, Spelled<'a>);

impl Spelled<'_> {
    /// The value itself, and the defect that its writer is to give it.
    pub(super) fn split(&self) -> (&Self, Option<Defect>) {
        match self {
            Self::Damaged(defect, value) => (value, Some(*defect)),
            _ => (self, None),
        }
    }
}

pub(super) fn spell(plan: &Plan) -> Spelled<'_> {
    let mut at_version_1 = Vec::new();
    plan.document.walk(&mut |node, _| {
        if node.has_version_1_keys() {
            at_version_1.extend(node.class());
        }
    });
    Speller { plan, at_version_1, seen: Vec::new() }.value(&plan.document)
}

struct Speller<'a> {
    plan: &'a Plan,
    /// The classes of which some object has keys of version 1.
    at_version_1: Vec<&'static Class>,
    /// The classes that have shown their version.
    seen: Vec<&'static Class>,
}

impl<'a> Speller<'a> {
    fn value(&mut self, node: &'a Node) -> Spelled<'a> {
        if let Some(defect) = node.defect
            && let Some(wrong) = wrong_value(defect, node.holds, self.plan.format)
        {
            return wrong;
        }
        let value = match (&node.value, node.class()) {
            (&Value::Integer(number), _) => Spelled::Integer(number),
            (&Value::Double(number), _) => Spelled::Double(number),
            (Value::Text(text), _) => Spelled::Text(text),
            (Value::Children(_), Some(class)) => Spelled::Object(self.members(node, class)),
            (Value::Children(items), None) => {
                Spelled::List(items.iter().map(|item| self.value(item)).collect())
            }
        };
        match node.defect {
            Some(defect) => Spelled::Damaged(defect, Box::new(value)),
            None => value,
        }
    }

    fn members(&mut self, object: &'a Node, class: &'static Class) -> Vec<Member<'a>> {
        let mut members = Vec::new();
        if let Some(version) = self.version_to_show(class) {
            members.push((CLASS_VERSION, Spelled::Integer(version.into())));
        }
        for field in class.fields {
            if field.presence == Presence::Derived && !self.plan.spells(Feature::NoDfunc) {
                let function = object.member("func").map_or(&[][..], Node::text);
                members.push((field.key, Spelled::Text(demangled(function))));
            }
            let Some(member) = object.member(field.key) else { continue };
            let times = match member.defect.map(|defect| defect.feature) {
                Some(Feature::MissingKey) => 0,
                Some(Feature::RepeatedKey) => 2,
                _ => 1,
            };
            for _ in 0..times {
                members.push((field.key, self.value(member)));
            }
        }
        if *class == EXPERIMENT && self.plan.format == Format::MessagePack {
            members.push(("period_stats", Spelled::Null));
        }
        if let Some(defect @ Defect { feature: Feature::DeepNesting, .. }) = object.defect {
            members.push(("nested", Spelled::Nested(defect.pick(&DEPTHS))));
        }
        if self.plan.spells(Feature::UnknownKeys) {
            // It holds a known key, which a reader that only searches for names would take.
            let list = Spelled::List(vec![Spelled::Text(b"skip"), Spelled::Double(1.5)]);
            let unknown = Spelled::Object(vec![("line", Spelled::Integer(9)), ("notes", list)]);
            members.insert(members.len().div_ceil(2), ("later", unknown));
        }
        if self.plan.spells(Feature::SortedKeys) {
            members.sort_by_key(|&(key, _)| key);
        }
        if self.plan.spells(Feature::ReversedKeys) {
            members.reverse();
        }
        members
    }

    fn version_to_show(&mut self, class: &'static Class) -> Option<u8> {
        let plan = self.plan;
        let has_versions =
            plan.format != Format::MessagePack && !plan.spells(Feature::NoClassVersions);
        if !has_versions || !class.is_versioned || self.seen.contains(&class) {
            return None;
        }
        if !plan.spells(Feature::AllClassVersions) {
            self.seen.push(class);
        }
        if plan.spells(Feature::NewerClassVersions) {
            return Some(LATER_VERSION);
        }
        Some(self.at_version_1.contains(&class).into())
    }
}

/// What stands in a value's place, for the defects that replace it.
fn wrong_value(defect: Defect, holds: Type, format: Format) -> Option<Spelled<'static>> {
    let is_container = matches!(holds, Type::List(_) | Type::Object(_));
    Some(match (defect.feature, holds) {
        (Feature::Null, _) => Spelled::Null,
        (Feature::NotANumber, _) => Spelled::Text(defect.pick(NOT_NUMBERS).as_bytes()),
        (Feature::Fraction, _) => Spelled::Double(16.5),
        (Feature::NegativeUnsigned, _) => Spelled::Integer(-1),
        (Feature::Overflow, Type::Integer { most, .. }) => Spelled::Integer(most + 1),
        (Feature::UnknownNumber, Type::Numbered { most, .. }) => {
            Spelled::Integer(i128::from(most) + 1)
        }
        (Feature::NotFinite, _) => Spelled::Double(defect.pick(&[f64::NAN, f64::INFINITY])),
        (Feature::WrongType, _) if is_container => Spelled::Integer(7),
        // In XML a number is also a string.
        (Feature::WrongType, Type::Text)
            if format != Format::Xml && defect.pick(&[true, false]) =>
        {
            Spelled::Integer(7)
        }
        (Feature::WrongType, _) => Spelled::List(vec![Spelled::Integer(7)]),
        _ => return None,
    })
}
