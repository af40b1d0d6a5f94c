//! Where each defect can stand, so that the specification is sure to forbid the file.

use symarc_formats::Format;

use crate::classes::{Type, U8};
use crate::dice::Dice;
use crate::node::{Defect, Node};
use crate::plan::Plan;
use crate::{Feature, Kind};

/// How deep each form of [`Feature::DeepNesting`] nests.
pub(crate) const DEPTHS: [usize; 4] = [100, 2000, 20_000, 200_000];

pub(super) fn add(plan: &mut Plan, feature: Feature, dice: &mut Dice<'_>) {
    let routes = plan.document.routes_where(|_, route| defect_fits(plan, feature, route));
    if routes.is_empty() {
        return;
    }
    let route = &routes[dice.position(routes.len())];
    // The deepest form finds the most, and minimizing tries the others.
    let form = match feature {
        Feature::DeepNesting => DEPTHS.len() - 1,
        _ => dice.position(256),
    };
    plan.document.at_mut(route).defect = Some(Defect { feature, form: form as u8 });
    plan.kind = Kind::Broken;
}

/// Whether this defect, at the node that `route` leads to, makes the file invalid.
pub(crate) fn defect_fits(plan: &Plan, feature: Feature, route: &[usize]) -> bool {
    let node = plan.document.at(route);
    let parent = route.split_last().map(|(_, above)| plan.document.at(above));
    let is_integer = matches!(node.holds, Type::Integer { .. });
    match feature {
        Feature::MissingKey | Feature::Null => {
            // A profile without `period_stats` has another layout, and is no error.
            parent.is_some_and(|parent| parent.requires(node.key))
                && node.key != Some("period_stats")
        }
        Feature::RepeatedKey => node.key.is_some(),
        Feature::WrongType | Feature::WrongClosingTag => parent.is_some(),
        Feature::NotANumber | Feature::Fraction => is_integer,
        Feature::NegativeUnsigned => matches!(node.holds, Type::Integer { least: 0, .. }),
        Feature::Overflow => can_overflow(node, plan.format),
        Feature::UnknownNumber => matches!(node.holds, Type::Numbered { .. }),
        Feature::NotFinite => node.holds == Type::Double,
        Feature::DeepNesting => node.class().is_some(),
        Feature::BadEscape | Feature::RawControl | Feature::UnknownString => {
            node.holds == Type::Text
        }
        Feature::MissingComma => node.class().is_some() && node.children().len() > 1,
        Feature::ItemsOutOfOrder => node.class().is_none() && node.children().len() > 1,
        Feature::FalseLength => matches!(node.holds, Type::List(_) | Type::Text),
        // The rest are defects of the whole file.
        _ => parent.is_none(),
    }
}

/// Whether the format can spell the number that is one above the largest of this node's type.
fn can_overflow(node: &Node, format: Format) -> bool {
    let Type::Integer { most, .. } = node.holds else { return false };
    match format {
        Format::MessagePack => most < u64::MAX.into(),
        // There it is a plain byte.
        Format::Bincode => node.holds != U8,
        _ => true,
    }
}
