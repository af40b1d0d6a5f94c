//! Where each defect can stand, so that the specification is sure to forbid the file.

use symarc_formats::Format;

use crate::classes::{EARLY_SAMPLE, FRAME, Presence, ROOT, SAMPLE, Type, U8, U64};
use crate::dice::Dice;
use crate::forms::Nesting;
use crate::node::{Defect, Node};
use crate::plan::Plan;
use crate::{Feature, Kind};

pub(super) fn add(plan: &mut Plan, feature: Feature, dice: &mut Dice<'_>) {
    let Plan { document, format, .. } = &*plan;
    let routes = document.routes_where(|_, route| defect_fits(document, *format, feature, route));
    if routes.is_empty() {
        return;
    }
    let route = &routes[dice.position(routes.len())];
    // The deepest form finds the most, and minimizing tries the others.
    let form = match feature {
        Feature::DeepNesting => Nesting::Deepest as usize,
        _ => dice.position(256),
    };
    plan.document.at_mut(route).defect = Some(Defect { feature, form });
    plan.kind = Kind::Broken;
}

/// Whether this defect, at the node that `route` leads to, makes the file invalid.
pub(crate) fn defect_fits(
    document: &Node,
    format: Format,
    feature: Feature,
    route: &[usize],
) -> bool {
    let node = document.at(route);
    let parent = route.split_last().map(|(_, above)| document.at(above));
    let field = || parent.and_then(|parent| parent.field_of(node));
    let is_optional = || field().is_some_and(|field| field.is_optional);
    let is_integer = matches!(node.holds, Type::Integer { .. } | Type::Numbered { .. });
    let is_signed = matches!(node.holds, Type::Integer { least: ..0, .. });
    let is_string = matches!(node.holds, Type::Text | Type::Id);
    let is_list = matches!(node.holds, Type::List(_));
    let class = node.class();
    match feature {
        Feature::MissingKey => {
            field().is_some_and(|field| field.presence == Presence::Required && !field.is_optional)
        }
        Feature::EmptyValue => {
            let is_added = field().is_some_and(|field| field.presence == Presence::Version1);
            is_optional() || (is_added && class.is_some())
        }
        Feature::Null => parent.is_some() && !is_optional(),
        Feature::RepeatedKey => node.key.is_some(),
        Feature::WrongType => parent.is_some(),
        Feature::WrongClosingTag => true,
        Feature::NotANumber => is_integer || node.holds == Type::Double,
        Feature::Fraction => is_integer,
        Feature::NegativeUnsigned => is_integer && !is_signed,
        Feature::Overflow => is_integer && can_pass_its_end(node.holds, format),
        Feature::Underflow => is_signed && can_go_below(node.holds, format),
        Feature::UnknownNumber => matches!(node.holds, Type::Numbered { .. }),
        Feature::TooWide => matches!(node.holds, Type::Integer { most: 0x100..=0xffff_ffff, .. }),
        Feature::NotFinite => node.holds == Type::Double,
        Feature::BadNumber => {
            node.holds == U64 || (node.holds == Type::Double && format == Format::Json)
        }
        Feature::DeepNesting | Feature::BadKey | Feature::RepeatedUnknownKey => class.is_some(),
        Feature::BadEscape | Feature::RawControl | Feature::UnknownString => is_string,
        Feature::BadSyntax if format == Format::MessagePack => class.is_some(),
        Feature::MissingComma | Feature::BadSyntax => node.children().len() > 1,
        Feature::ItemsOutOfOrder => is_list && node.children().len() > 1,
        // In bincode, the root's length is that of the list of strings.
        Feature::FalseLength => is_list || is_string || parent.is_none(),
        Feature::MixedSample => class == Some(&EARLY_SAMPLE) || class == Some(&FRAME),
        Feature::UnknownTag => {
            let is_root = class.is_some_and(|class| class.specified_name() == ROOT.name);
            let is_sample = class == Some(&EARLY_SAMPLE) || class == Some(&SAMPLE);
            parent.is_none() || is_root || is_sample || is_optional()
        }
        // The rest are defects of the whole file.
        _ => parent.is_none(),
    }
}

/// Whether the format can spell the number that is one above the largest of this type.
fn can_pass_its_end(holds: Type, format: Format) -> bool {
    match format {
        Format::MessagePack => holds != U64,
        // There these are plain bytes.
        Format::Bincode => holds != U8 && !matches!(holds, Type::Numbered { .. }),
        _ => true,
    }
}

fn can_go_below(holds: Type, format: Format) -> bool {
    format != Format::MessagePack
        || matches!(holds, Type::Integer { least, .. } if least > i64::MIN.into())
}
