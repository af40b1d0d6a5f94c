//! Prepares a complete document so that a mistake in a feature shows.

use crate::Feature;
use crate::classes::{Field, Presence, Type};
use crate::forms::{Doubles, Escapes, StringType, Unknown};
use crate::make::{can_have, value_with};
use crate::node::{Node, Value};
use crate::plan::Plan;

/// Strings after so many long ones take the shortest example, which keeps the file small.
const LONGEST_STRINGS: usize = 4;

/// A second spelling and its form, for some forms of one whose code it may bypass.
pub(super) fn companion(spelling: Feature, form: usize) -> Option<(Feature, usize)> {
    use Feature::*;
    let is_odd = form % 2 == 1;
    match spelling {
        // An editor that changes the encoding often changes the line ends too.
        Utf16 | ByteOrderMark | Cdata if is_odd => Some((Crlf, 0)),
        PaddedValues if is_odd => Some((TypeAttributes, 0)),
        OneStringType | UnicodeEscapes if is_odd => {
            Some((UnknownKeys, Unknown::EveryType as usize))
        }
        WideNumbers if is_odd => Some((OneStringType, StringType::Str as usize)),
        Comments if is_odd => Some((PaddedValues, 0)),
        Cdata | CharacterReferences if form % 3 == 2 => Some((PaddedValues, 0)),
        _ => None,
    }
}

/// The values on which a reader is likely to get this spelling wrong.
pub(super) fn values_that_show(plan: &Plan, spelling: Feature) -> &'static [Feature] {
    use Feature::*;
    match spelling {
        UnicodeEscapes if plan.spelling() == Some(Escapes::UnpairedSurrogate) => &[NotUtf8],
        UnicodeEscapes => &[NonAscii, Quote, Control],
        OneStringType if plan.spelling() == Some(StringType::Str) => &[NotUtf8],
        OneStringType => &[NonAscii, Boundary, LongString],
        UnknownKeys if plan.spelling() == Some(Unknown::EveryType) => &[NotUtf8, Quote, Markup],
        SpareStrings => &[NotUtf8],
        Utf16 => &[NonAscii, LineBreak],
        ByteOrderMark => &[NonAscii, LineBreak, NotUtf8],
        Compact | Crlf => &[LineBreak, CarriageReturn],
        Cdata => &[Markup, OuterSpace, NonAscii, EmptyString, LineBreak],
        PaddedValues => &[Markup, OuterSpace, NonAscii, EmptyString],
        CharacterReferences => &[Markup, OuterSpace, NonAscii, Nul, Control],
        OtherMarkup => &[Markup, OuterSpace, Quote, EmptyString, CarriageReturn],
        QuotedNumbers | OtherIntegers => {
            &[Largest, Negative, Above53Bits, Zero, Smallest, ExtremeDouble]
        }
        WideNumbers => &[Boundary, Negative, Largest, NotUtf8],
        FullRows => &[Zero, EmptyString],
        _ => &[],
    }
}

/// Gives each node one of the features that it can have. The first takes the example `first`, and
/// each next one the example that is `step` further on.
pub(super) fn give_to_all(document: &mut Node, features: &[Feature], first: usize, step: usize) {
    // Each feature counts for itself, so that none skips an example.
    let (mut given, mut given_of) = (0, vec![0; features.len()]);
    document.edit_all(&mut |node| {
        let possible =
            Vec::from_iter((0..features.len()).filter(|&it| can_have(node, features[it])));
        if possible.is_empty() {
            return;
        }
        let chosen = possible[(first + given) % possible.len()];
        let (feature, turn) = (features[chosen], given_of[chosen]);
        let is_long_enough = feature == Feature::LongString && turn >= LONGEST_STRINGS;
        let example = if is_long_enough { 0 } else { first + turn * step };
        node.value = value_with(feature, node, &mut |count| example % count);
        given += 1;
        given_of[chosen] += 1;
    });
}

/// Gives the document's doubles values that this form can spell.
pub(super) fn give_doubles(document: &mut Node, form: Doubles) {
    let doubles = match form {
        Doubles::Integer => [1.0, -2.0, 300.0, (1u64 << 63) as f64],
        // The shortest digits of a `float 32` are those of another double.
        Doubles::Short => [0.5, 2.0, 0.1f32.into(), (-1e-7f32).into()],
        Doubles::Long => [0.5, 1.0, 0.1, 1e-7],
        Doubles::LongInteger => [1e21, -1e21, 1e23, f64::MAX],
    };
    let mut turn = 0;
    document.edit_all(&mut |node| {
        if node.holds == Type::Double {
            node.value = Value::Double(doubles[turn % doubles.len()]);
            turn += 1;
        }
    });
}

/// Some features show only where something is missing, so this takes that away.
pub(super) fn thin_out(document: &mut Node, feature: Feature) {
    let is_optional = |field: &Field| field.is_optional && field.presence == Presence::Version1;
    // Objects of one class then have the keys in turn.
    let mut is_turn = false;
    let mut takes_turn = || {
        is_turn = !is_turn;
        is_turn
    };
    for child in document.children_mut() {
        child.edit_all(&mut |node| match feature {
            Feature::NeedlessVersion => node.drop_version_1_keys(),
            Feature::Version1
                if node.key.is_none() && node.has_version_1_keys() && takes_turn() =>
            {
                blank(node)
            }
            Feature::OtherNulls
                if node.class().is_some_and(|it| it.fields.iter().any(is_optional))
                    && takes_turn() =>
            {
                node.drop_members(is_optional);
            }
            Feature::OtherIndent | Feature::OtherMarkup | Feature::WideNumbers
                if node.key == Some("inlines") && takes_turn() =>
            {
                node.value = Value::Children(Vec::new());
            }
            _ => {}
        });
    }
}

/// Leaves an object nothing that a format could leave out, since a reader may keep the previous one's.
fn blank(object: &mut Node) {
    object.drop_version_1_keys();
    for member in object.children_mut() {
        match member.holds {
            Type::Integer { .. } => member.value = Value::Integer(0),
            Type::Text => member.value = "".into(),
            _ => {}
        }
    }
}
