//! Makes the plan of one stop of the tour.

use symarc_formats::Format;

use super::sites::{Site, add_derived_members, fits, prune};
use crate::classes::{Field, Presence};
use crate::dice::Dice;
use crate::feature::Features;
use crate::forms::{Doubles, Escapes, StringType};
use crate::make::{DOUBLES, IDS, can_have, complete, remove_features, value_with};
use crate::node::{Defect, Node, Value};
use crate::plan::Plan;
use crate::{Feature, Kind, Layout};

/// A complete profile has two records of two experiments.
const DOUBLES_IN_A_PROFILE: usize = 4;
/// Strings after so many are no longer than a long one must be, which keeps the file small.
const LONGEST_STRINGS: usize = 6;

#[derive(Clone, Debug)]
pub(crate) struct Stop {
    pub(super) format: Format,
    /// Any of these will do.
    pub(super) layouts: Vec<Layout>,
    pub(super) feature: Feature,
    pub(super) reach: Reach,
    pub(super) form: usize,
    /// A second value for all nodes, and its form.
    pub(super) partner: Option<(Feature, usize)>,
}

/// What has the stop's feature.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Reach {
    Spelling,
    /// All that can have it. They take its examples in turn.
    AllNodes,
    OneNode(Site),
}

/// How many documents it takes to show all examples of a value.
pub(super) fn passes(feature: Feature) -> usize {
    match feature {
        Feature::ExtremeDouble => DOUBLES.len().div_ceil(DOUBLES_IN_A_PROFILE),
        Feature::UnusualId => IDS.len(),
        _ => 1,
    }
}

impl Stop {
    /// `None` if the feature cannot do without one that is left out.
    pub(crate) fn plan(
        &self,
        lap: usize,
        left_out: &Features,
        dice: &mut Dice<'_>,
    ) -> Option<Plan> {
        let (feature, form) = (self.feature, self.form + lap);
        let layout = dice.pick(&self.layouts);
        let kind = if feature.is_defect() { Kind::Broken } else { Kind::Edge };
        let mut plan = Plan::new(kind, layout, self.format, complete(layout, dice));
        remove_features(&mut plan.document, left_out);
        match self.reach {
            Reach::Spelling => {
                plan.spellings.insert(feature, form);
                // An editor that changes the encoding often changes the line ends too.
                let is_encoding = matches!(feature, Feature::Utf16 | Feature::ByteOrderMark);
                if is_encoding && form % 2 == 1 && !left_out.contains(&Feature::Crlf) {
                    plan.spellings.insert(Feature::Crlf, 0);
                }
                let mut values = values_that_show(&plan, feature).to_vec();
                values.retain(|value| !left_out.contains(value));
                give_to_all(&mut plan.document, &values, form, 1);
            }
            Reach::AllNodes => {
                for (feature, form) in [(feature, self.form)].into_iter().chain(self.partner) {
                    give_to_all(&mut plan.document, &[feature], form + lap, passes(feature));
                }
            }
            Reach::OneNode(site) => self.give_to_one(&mut plan.document, site, form, dice)?,
        }
        thin_out(&mut plan.document, feature);
        remove_features(&mut plan.document, left_out);
        let features = plan.features();
        let has_partner = self.partner.is_some_and(|(partner, _)| features.contains(&partner));
        (features.contains(&feature) || has_partner).then_some(plan)
    }

    fn give_to_one(
        &self,
        document: &mut Node,
        site: Site,
        form: usize,
        dice: &mut Dice<'_>,
    ) -> Option<()> {
        let Self { feature, format, .. } = *self;
        if feature.is_defect() {
            add_derived_members(document, format);
        }
        let routes = document.routes_where(|_, route| {
            fits(feature, format, document, route) && Site::of(feature, document, route) == site
        });
        let node = document.at_mut(routes.get(dice.position(routes.len().max(1)))?);
        if feature.is_defect() {
            node.defect = Some(Defect { feature, form });
            prune(document);
        } else {
            node.value = value_with(feature, node, &mut |count| form % count);
        }
        Some(())
    }
}

/// The values on which a reader is likely to get this spelling wrong.
fn values_that_show(plan: &Plan, spelling: Feature) -> &'static [Feature] {
    use Feature::*;
    match spelling {
        UnicodeEscapes if plan.spelling() == Some(Escapes::UnpairedSurrogate) => &[NotUtf8],
        OneStringType if plan.spelling() == Some(StringType::Str) => &[NotUtf8],
        UnicodeEscapes => &[NonAscii, Quote, Control],
        OtherDoubles if plan.spelling() == Some(Doubles::LongInteger) => &[ExtremeDouble],
        OneStringType => &[NonAscii],
        Utf16 | ByteOrderMark => &[NonAscii, LineBreak],
        Compact | Crlf => &[LineBreak, CarriageReturn],
        Cdata | PaddedValues => &[Markup, OuterSpace, NonAscii, EmptyString],
        CharacterReferences => &[Markup, OuterSpace, NonAscii, Nul],
        OtherMarkup => &[Markup, OuterSpace, Quote, EmptyString],
        QuotedNumbers | OtherIntegers => &[Largest, Negative, Above53Bits, Zero, Smallest],
        WideNumbers => &[Boundary, Negative, Largest, NotUtf8],
        FullRows => &[Zero, EmptyString],
        _ => &[],
    }
}

/// Gives each node one of the features that it can have. The first takes the example `first`, and
/// each next one the example that is `step` further on.
fn give_to_all(document: &mut Node, features: &[Feature], first: usize, step: usize) {
    let mut given = 0;
    document.edit_all(&mut |node| {
        let possible = Vec::from_iter(features.iter().copied().filter(|&it| can_have(node, it)));
        if possible.is_empty() {
            return;
        }
        let turn = first + given * step;
        let (feature, mut example) = (possible[turn % possible.len()], turn / possible.len());
        if feature == Feature::LongString && given >= LONGEST_STRINGS {
            example = 0;
        }
        node.value = value_with(feature, node, &mut |count| example % count);
        given += 1;
    });
}

/// Some features show only where something is missing, so this takes that away.
fn thin_out(document: &mut Node, feature: Feature) {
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
                node.drop_version_1_keys();
            }
            Feature::OtherNulls
                if node.class().is_some_and(|it| it.fields.iter().any(is_optional))
                    && takes_turn() =>
            {
                node.drop_members(is_optional);
            }
            Feature::OtherIndent | Feature::OtherMarkup
                if node.key == Some("inlines") && takes_turn() =>
            {
                node.value = Value::Children(Vec::new());
            }
            _ => {}
        });
    }
}
