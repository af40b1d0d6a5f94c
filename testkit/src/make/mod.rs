//! Makes realistic and complete documents, and gives them features or takes features away.

mod complete;
mod defects;
mod profile;
mod symbols;
mod values;

use crate::classes::Type;
use crate::dice::Dice;
use crate::feature::Group;
use crate::node::Node;
use crate::plan::Plan;
use crate::{Feature, Kind, Layout};

pub(crate) use complete::complete;
pub(crate) use defects::defect_fits;
pub(crate) use values::{DOUBLES, IDS, can_have, list_lengths, remove_features, value_with};

/// A file has at most one spelling of each set.
const RIVAL_SPELLINGS: &[&[Feature]] = &[
    &[Feature::Compact, Feature::OtherIndent],
    &[Feature::Compact, Feature::Crlf],
    &[Feature::ByteOrderMark, Feature::Utf16],
    &[Feature::SortedKeys, Feature::ReversedKeys],
    &[Feature::NoClassVersions, Feature::AllClassVersions],
    &[Feature::NoClassVersions, Feature::NewerClassVersions],
    &[Feature::Cdata, Feature::CharacterReferences],
    // Without a declaration, CRLF would be data.
    &[Feature::Crlf, Feature::OtherMarkup],
];

pub(crate) fn realistic(layout: Layout, dice: &mut Dice<'_>) -> Node {
    let value = match layout {
        Layout::Table => symbols::table(dice),
        _ => profile::profile(layout, dice),
    };
    Node::new(None, Type::Object(layout.class()), value)
}

/// Gives a valid plan a feature, unless the document has no place for it.
pub(crate) fn add_feature(plan: &mut Plan, feature: Feature, dice: &mut Dice<'_>) {
    plan.kind = Kind::Edge;
    match feature.group() {
        Group::Value => values::add(&mut plan.document, feature, dice),
        Group::Spelling => {
            for rivals in RIVAL_SPELLINGS.iter().filter(|rivals| rivals.contains(&feature)) {
                plan.spellings.retain(|spelling, _| !rivals.contains(spelling));
            }
            plan.spellings.insert(feature, 0);
        }
        Group::Defect => defects::add(plan, feature, dice),
    }
    // UTF-16 has no way to hold such a string.
    if plan.spells(Feature::Utf16) && plan.features().contains(&Feature::NotUtf8) {
        plan.spellings.remove(&Feature::Utf16);
    }
}

/// Gives each of the plan's spellings any of its forms.
pub(crate) fn choose_forms(plan: &mut Plan, dice: &mut Dice<'_>) {
    for form in plan.spellings.values_mut() {
        *form = dice.position(256);
    }
}
