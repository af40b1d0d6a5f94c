//! A **site** is a place that the specification names, such as a row's `line`. A document has many
//! nodes at one site.

use symarc_formats::Format;

use crate::Feature;
use crate::classes::{CLASS_VERSION, Presence, TABLE, Type, U32};
use crate::make::{can_have, defect_fits};
use crate::names::demangled;
use crate::node::{Node, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Site {
    /// The class of the object, and the key in it. Both are empty for the root.
    class: &'static str,
    key: &'static str,
    /// It is an item of the list under that key.
    is_item: bool,
    /// The class that it holds, which tells the two layouts of a sample apart.
    held: &'static str,
}

impl Site {
    /// The site of a node, as far as it matters to the feature.
    pub(super) fn of(feature: Feature, document: &Node, route: &[usize]) -> Self {
        let name_of = |node: &Node| node.class().map_or("", |class| class.specified_name());
        let node = document.at(route);
        let is_table = node.class() == Some(&TABLE);
        if matches!(
            feature,
            Feature::MixedSample | Feature::SomeAddedKeys | Feature::RepeatedUnknownKey
        ) || (feature == Feature::NotOneDocument && is_table)
        {
            // These are about an object's keys, wherever it stands.
            return Self { held: name_of(node), ..Self::default() };
        }
        if route.is_empty() {
            return Self::default();
        }
        let is_item = node.key.is_none();
        let member = &route[..route.len() - usize::from(is_item)];
        let key = document.at(member).key.unwrap_or_default();
        // The class version is one key of the specification, and not one for each class.
        let class = if key == CLASS_VERSION {
            ""
        } else {
            name_of(document.at(&member[..member.len() - 1]))
        };
        let held = if feature == Feature::MixedLayouts {
            name_of(&node.children()[0])
        } else {
            name_of(node)
        };
        Self { class, key, is_item, held }
    }
}

/// Whether the node that `route` leads to can take the feature, which is a value or a defect.
pub(super) fn fits(feature: Feature, format: Format, document: &Node, route: &[usize]) -> bool {
    if feature.is_defect() {
        return defect_fits(document, format, feature, route);
    }
    can_have(document.at(route), feature)
}

/// Gives each object nodes for the keys that writers otherwise derive, so that these can have defects.
pub(super) fn add_derived_members(document: &mut Node, format: Format) {
    document.edit_all(&mut |object| {
        let Some(class) = object.class() else { return };
        let mut derived = Vec::new();
        if class.is_versioned && matches!(format, Format::Json | Format::Xml) {
            let version = Value::Integer(object.has_version_1_keys().into());
            derived.push(Node::new(Some(CLASS_VERSION), U32, version));
        }
        for field in class.fields.iter().filter(|field| field.presence == Presence::Derived) {
            let name = demangled(object.member("func").map_or(&[], Node::text));
            derived.push(Node::new(Some(field.key), Type::Text, Value::Text(name.to_vec())));
        }
        if let Value::Children(members) = &mut object.value {
            members.append(&mut derived);
        }
    });
}

/// Takes away what has no part in the defect: the derived members, and the later items of lists.
/// Returns whether the defect is in this node.
pub(super) fn prune(node: &mut Node) -> bool {
    let is_list = matches!(node.holds, Type::List(_));
    let mut holds_defect = node.defect.is_some();
    let Value::Children(children) = &mut node.value else { return holds_defect };
    children.retain(|child| {
        child.defect.is_some() || !matches!(child.key, Some(CLASS_VERSION | "dfunc"))
    });
    for child in children.iter_mut() {
        holds_defect |= prune(child);
    }
    if is_list && !holds_defect {
        children.truncate(1);
    }
    holds_defect
}
