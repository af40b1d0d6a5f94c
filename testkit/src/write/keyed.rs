//! What JSON, XML and MessagePack share: which keys are written, in what order, with what values.

use symarc_formats::Format;

use super::spelled::{Member, Spelled, member, raw};
use super::unknown_keys::add_unknown;
use super::wrong_members::{too_deep, wrong_members};
use super::wrong_values::wrong_value;
use crate::Feature;
use crate::classes::{CLASS_VERSION, Class, Field, Presence, Type};
use crate::forms::{NewerVersion, Repeat, Versions};
use crate::names::demangled;
use crate::node::{Node, Value};
use crate::plan::Plan;

pub(super) fn spell(plan: &Plan) -> Spelled<'_> {
    let mut at_version_1 = Vec::new();
    plan.document.walk(&mut |node, _| {
        if node.has_version_1_keys() {
            at_version_1.extend(node.class().filter(|class| !at_version_1.contains(class)));
        }
    });
    Speller { plan, at_version_1, seen: Vec::new() }.value(&plan.document, 1)
}

struct Speller<'a> {
    plan: &'a Plan,
    /// The classes of which some object has keys of version 1.
    at_version_1: Vec<&'static Class>,
    /// The classes that have shown their version.
    seen: Vec<&'static Class>,
}

impl<'a> Speller<'a> {
    fn value(&mut self, node: &'a Node, depth: usize) -> Spelled<'a> {
        if let Some(wrong) = wrong_value(node, self.plan.format) {
            return wrong;
        }
        let value = match (&node.value, node.class()) {
            (&Value::Integer(number), _) => Spelled::Integer(number),
            (&Value::Double(number), _) => Spelled::Double(number),
            (Value::Text(text), _) => Spelled::Text(text),
            (Value::Children(_), Some(class)) => Spelled::Object(self.members(node, class, depth)),
            (Value::Children(items), None) => {
                Spelled::List(items.iter().map(|item| self.value(item, depth + 1)).collect())
            }
        };
        match node.defect {
            Some(defect) => Spelled::Damaged(defect, Box::new(value)),
            None => value,
        }
    }

    fn members(
        &mut self,
        object: &'a Node,
        class: &'static Class,
        depth: usize,
    ) -> Vec<Member<'a>> {
        let plan = self.plan;
        let mut members = self.known_members(object, class, depth);
        if let Some(defect) = object.defect {
            members.extend(defect.form().map(|nesting| too_deep(nesting, depth)));
            let forms = wrong_members(defect.feature, class, plan.format);
            members.extend(defect.pick_any(&forms).into_iter().flatten());
        }
        if let Some(form) = plan.spelling() {
            add_unknown(&mut members, form, depth, plan.format);
        }
        if plan.spells(Feature::SortedKeys) {
            members.sort_by(|(one, _), (other, _)| one.text().cmp(other.text()));
        }
        if plan.spells(Feature::ReversedKeys) {
            members.reverse();
        }
        members
    }

    fn known_members(
        &mut self,
        object: &'a Node,
        class: &'static Class,
        depth: usize,
    ) -> Vec<Member<'a>> {
        let version =
            self.version_to_show(object, class).map(|version| Spelled::Integer(version.into()));
        let implied =
            class.fields.iter().map(|field| (field.key, self.implied(object, class, field)));
        let keys = Vec::from_iter([(CLASS_VERSION, version)].into_iter().chain(implied));

        let (mut members, mut last) = (Vec::new(), None);
        for (key, implied) in keys {
            let Some(node) = object.member(key) else {
                members.extend(implied.map(|value| member(key, value)));
                continue;
            };
            if node.has(Feature::MissingKey) {
                continue;
            }
            let value = self.value(node, depth + 1);
            match node.defect.and_then(|defect| defect.form()) {
                None => {}
                Some(Repeat::AtEnd) => last = Some(member(key, value.clone())),
                Some(Repeat::AfterBlank) => {
                    members.push(member(key, self.blank(object, node, &value)))
                }
                Some(Repeat::Escaped) if self.plan.format == Format::Json => {
                    let escaped = format!("\"\\u{:04x}{}\"", key.as_bytes()[0], &key[1..]);
                    last = Some((raw(escaped), value.clone()));
                }
                Some(_) => members.push(member(key, value.clone())),
            }
            members.push(member(key, value));
        }
        members.extend(last);
        members
    }

    /// What is written for a field that the object has no node for.
    fn implied(
        &self,
        object: &'a Node,
        class: &'static Class,
        field: &Field,
    ) -> Option<Spelled<'a>> {
        if field.presence == Presence::Derived && !self.plan.spells(Feature::NoDfunc) {
            return Some(Spelled::Text(demangled(object.member("func").map_or(&[], Node::text))));
        }
        let is_added = field.presence == Presence::Version1;
        if !field.is_optional || (is_added && !self.at_version_1.contains(&class)) {
            return None;
        }
        let is_usually_nil =
            self.plan.format == Format::MessagePack && (!is_added || object.has_version_1_keys());
        (is_usually_nil != self.plan.spells(Feature::OtherNulls)).then_some(Spelled::Null)
    }

    /// The emptiest value that is valid in the place of `node`, whose own is `value`.
    fn blank(&self, object: &Node, node: &Node, value: &Spelled<'a>) -> Spelled<'a> {
        let is_optional = object.field_of(node).is_some_and(|field| field.is_optional);
        match node.holds {
            _ if is_optional && self.plan.format != Format::Xml => Spelled::Null,
            Type::Integer { .. } | Type::Numbered { .. } => Spelled::Integer(0),
            Type::Double => Spelled::Double(0.0),
            Type::Text | Type::Id => Spelled::Text(b""),
            Type::List(_) => Spelled::List(Vec::new()),
            Type::Object(_) => value.clone(),
        }
    }

    fn version_to_show(&mut self, object: &Node, class: &'static Class) -> Option<u32> {
        let plan = self.plan;
        let has_versions =
            plan.format != Format::MessagePack && !plan.spells(Feature::NoClassVersions);
        let is_versioned = class.is_versioned || plan.spelling() == Some(Versions::Unversioned);
        if !has_versions || !is_versioned || self.seen.contains(&class) {
            return None;
        }
        if !plan.spells(Feature::AllClassVersions) {
            self.seen.push(class);
        }
        Some(match (plan.spelling(), plan.spelling()) {
            (Some(NewerVersion::Far), _) => 99,
            (Some(NewerVersion::Next), _) => 2,
            (Some(NewerVersion::Largest), _) => u32::MAX,
            (_, Some(Versions::Zero)) => 0,
            (_, Some(Versions::OfTheObject)) => object.has_version_1_keys().into(),
            _ => self.at_version_1.contains(&class).into(),
        })
    }
}
