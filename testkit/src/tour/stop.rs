//! Makes the plan of one stop of the tour.

use symarc_formats::Format;

use super::showing::{companion, give_doubles, give_to_all, thin_out, values_that_show};
use super::sites::{Site, add_derived_members, fits, prune};
use crate::dice::Dice;
use crate::feature::Features;
use crate::make::{DOUBLES, IDS, complete, remove_features, value_with};
use crate::node::{Defect, Node};
use crate::plan::Plan;
use crate::{Feature, Kind, Layout};

/// A complete profile has two records of two experiments.
const DOUBLES_IN_A_PROFILE: usize = 4;

#[derive(Clone, Debug)]
pub(crate) struct Stop {
    pub(super) format: Format,
    /// Any of these will do.
    pub(super) layouts: Vec<Layout>,
    /// One defect, or some values and at most one spelling.
    pub(super) parts: Vec<Part>,
}

/// One feature of a stop.
#[derive(Clone, Debug)]
pub(super) struct Part {
    pub(super) feature: Feature,
    pub(super) reach: Reach,
    pub(super) form: usize,
}

/// What has the feature.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Reach {
    Spelling,
    /// All that can have the value. They take its examples in turn.
    AllNodes,
    /// The node there has the value.
    Route(Vec<usize>),
    /// Any one node of the site has the defect.
    Site(Site),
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
    /// `None` if its features cannot do without one that is left out.
    pub(crate) fn plan(
        &self,
        lap: usize,
        left_out: &Features,
        dice: &mut Dice<'_>,
    ) -> Option<Plan> {
        let layout = dice.pick(&self.layouts);
        let kind = if self.parts[0].feature.is_defect() { Kind::Broken } else { Kind::Edge };
        let mut plan = Plan::new(kind, layout, self.format, complete(layout, dice));
        remove_features(&mut plan.document, left_out);
        for part in &self.parts {
            let (feature, form) = (part.feature, part.form + lap);
            match &part.reach {
                Reach::Spelling => spell(&mut plan, feature, form, left_out),
                Reach::AllNodes => {
                    give_to_all(&mut plan.document, &[feature], form, passes(feature))
                }
                Reach::Route(route) => {
                    let node = plan.document.at_mut(route);
                    node.value = value_with(feature, node, &mut |count| form % count);
                }
                Reach::Site(site) => {
                    self.damage(&mut plan.document, *site, Defect { feature, form }, dice)?
                }
            }
            thin_out(&mut plan.document, feature);
        }
        remove_features(&mut plan.document, left_out);
        let features = plan.features();
        self.parts.iter().any(|part| features.contains(&part.feature)).then_some(plan)
    }

    fn damage(
        &self,
        document: &mut Node,
        site: Site,
        defect: Defect,
        dice: &mut Dice<'_>,
    ) -> Option<()> {
        add_derived_members(document, self.format);
        let routes = document.routes_where(|_, route| {
            fits(defect.feature, self.format, document, route)
                && Site::of(defect.feature, document, route) == site
        });
        document.at_mut(routes.get(dice.position(routes.len().max(1)))?).defect = Some(defect);
        prune(document);
        Some(())
    }
}

fn spell(plan: &mut Plan, spelling: Feature, form: usize, left_out: &Features) {
    plan.spellings.insert(spelling, form);
    let may_have =
        |feature: &Feature| feature.applies_to(plan.format) && !left_out.contains(feature);
    let companion = companion(spelling, form).filter(|(feature, _)| may_have(feature));
    plan.spellings.extend(companion);
    let mut values = values_that_show(plan, spelling).to_vec();
    values.retain(|value| !left_out.contains(value));
    give_to_all(&mut plan.document, &values, form, 1);
    if let Some(form) = plan.spelling() {
        give_doubles(&mut plan.document, form);
    }
}
