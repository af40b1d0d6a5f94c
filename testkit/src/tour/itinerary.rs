//! Lists the stops of the tour. They must fit into a lap, so not every form comes to every site.

use std::mem::{Discriminant, discriminant};

use symarc_formats::Format;

use super::sites::{Site, add_derived_members, fits};
use super::stop::{Reach, Stop, passes};
use crate::classes::{Type, U64};
use crate::dice::Dice;
use crate::feature::{Features, Group};
use crate::make::{can_have, complete, list_lengths, remove_features};
use crate::node::{Node, Value};
use crate::write::form_count;
use crate::{Feature, Layout};

/// How a feature's forms are dealt to its sites. A **family** is the sites that a reader is likely to
/// treat with the same code, such as all signed integers.
enum Deal {
    /// Each site gets a form, and each form comes to each family.
    InTurn,
    /// The first form is just past a limit, so each site gets that. The others come to each family.
    FirstToAll,
    /// Each site gets each form.
    AllToAll,
    /// It is a matter of syntax and not of fields, so each form comes once to each family.
    Once,
}

fn deal(feature: Feature) -> Deal {
    use Feature::*;
    match feature {
        Overflow | Underflow | NegativeUnsigned | UnknownNumber | UnknownString => Deal::FirstToAll,
        UnknownTag | NotOneDocument | SomeAddedKeys => Deal::AllToAll,
        DeepNesting | MissingComma | WrongClosingTag | BadNumber | BadSyntax | BadKey
        | RepeatedUnknownKey => Deal::Once,
        _ => Deal::InTurn,
    }
}

/// Sites of one family have the same forms.
fn family(feature: Feature, holds: Type) -> (Discriminant<Type>, bool) {
    match holds {
        Type::Id => family(feature, Type::Text),
        // Flags have wrong values of their own.
        Type::Numbered { most, .. } => {
            (discriminant(&holds), feature == Feature::UnknownNumber && most == 31)
        }
        Type::Integer { least, .. } => (discriminant(&holds), least < 0),
        _ => (discriminant(&holds), feature == Feature::LongList && holds == Type::List(&U64)),
    }
}

/// The features take turns, so that a short run has all of them.
pub(crate) fn stops(
    features: impl Iterator<Item = Feature>,
    formats: &[Format],
    layouts: &[Layout],
    left_out: &Features,
) -> Vec<Stop> {
    let surveys =
        Vec::from_iter(formats.iter().map(|&format| Survey::new(format, layouts, left_out)));
    let stops = take_turns(features.map(|feature| {
        let mut surveys = Vec::from_iter(surveys.iter().filter(|it| feature.applies_to(it.format)));
        let first = feature as usize % surveys.len();
        surveys.rotate_left(first);
        take_turns(surveys.into_iter().map(|survey| survey.stops(feature)))
    }));
    paired(stops)
}

/// Lets a value of strings share its file with one of numbers or ranges, since they have no node in
/// common.
fn paired(stops: Vec<Stop>) -> Vec<Stop> {
    let fits = |holds, feature| can_have(&Node::new(None, holds, Value::plain(holds, 1)), feature);
    let is_of_strings = |feature| fits(Type::Text, feature) || fits(Type::Id, feature);
    let can_share = |stop: &Stop| {
        // One of these is of both, and the other takes fields away.
        stop.reach == Reach::AllNodes
            && !matches!(stop.feature, Feature::Boundary | Feature::Version1)
    };
    let mut kept = Vec::<Stop>::new();
    for stop in stops {
        let is_partner = |earlier: &&mut Stop| {
            can_share(earlier)
                && earlier.partner.is_none()
                && (earlier.format, &earlier.layouts) == (stop.format, &stop.layouts)
                && is_of_strings(earlier.feature) != is_of_strings(stop.feature)
        };
        match can_share(&stop).then(|| kept.iter_mut().find(is_partner)).flatten() {
            Some(earlier) => earlier.partner = Some((stop.feature, stop.form)),
            None => kept.push(stop),
        }
    }
    kept
}

/// The first stop of each list, then the second of each, and so on.
fn take_turns(lists: impl Iterator<Item = Vec<Stop>>) -> Vec<Stop> {
    let mut numbered = Vec::from_iter(lists.flat_map(|list| list.into_iter().enumerate()));
    numbered.sort_by_key(|&(turn, _)| turn);
    numbered.into_iter().map(|(_, stop)| stop).collect()
}

/// What the documents of one format can hold.
struct Survey {
    format: Format,
    examples: Vec<Example>,
}

/// The complete document of a layout.
struct Example {
    layout: Layout,
    document: Node,
    /// The route to one node of each site.
    routes: Vec<Vec<usize>>,
}

/// A site that can take a feature.
struct Candidate<'a> {
    site: Site,
    node: &'a Node,
    /// Those that have the site.
    layouts: Vec<Layout>,
}

impl Survey {
    fn new(format: Format, layouts: &[Layout], left_out: &Features) -> Self {
        let example = |&layout: &Layout| {
            let mut document = complete(layout, &mut Dice::Seeded(0));
            remove_features(&mut document, left_out);
            add_derived_members(&mut document, format);
            // A list's later items are like its first.
            let mut routes = document.routes_where(|_, _| true);
            let mut sites = Vec::new();
            routes.retain(|route| {
                let site = Site::of(Feature::WrongType, &document, route);
                let is_new = !sites.contains(&site);
                sites.extend(is_new.then_some(site));
                is_new
            });
            Example { layout, document, routes }
        };
        Self { format, examples: layouts.iter().map(example).collect() }
    }

    fn stops(&self, feature: Feature) -> Vec<Stop> {
        use Feature::{EmptyList, LongList, MixedLayouts, SomeAddedKeys};
        match feature.group() {
            Group::Spelling => self.spelling_stops(feature),
            // The rest take away or move the nodes around them.
            Group::Value
                if !matches!(feature, EmptyList | LongList | MixedLayouts | SomeAddedKeys) =>
            {
                self.value_stops(feature)
            }
            _ => self.stops_at_sites(feature),
        }
    }

    fn stop(&self, feature: Feature, reach: Reach, layouts: &[Layout], form: usize) -> Stop {
        Stop { format: self.format, layouts: layouts.to_vec(), feature, reach, form, partner: None }
    }

    /// Sets of layouts, such that any one of each set leaves out no class. The two later layouts of a
    /// profile differ only in their root.
    fn distinct_layouts(&self) -> Vec<Vec<Layout>> {
        let layouts = Vec::from_iter(self.examples.iter().map(|example| example.layout));
        let alike = layouts
            .chunk_by(|&one, &other| (one, other) == (Layout::Omnitrace1_10, Layout::Rocprofsys));
        alike.map(<[Layout]>::to_vec).collect()
    }

    fn spelling_stops(&self, feature: Feature) -> Vec<Stop> {
        let mut sets = self.distinct_layouts();
        if feature == Feature::OtherDoubles {
            sets.retain(|set| set != &[Layout::Table]);
        }
        if matches!(feature, Feature::Compact | Feature::Crlf | Feature::OtherRoot) {
            // They are the same for any field.
            sets.truncate(1);
        }
        let count = form_count(feature, Type::Text, self.format).max(sets.len());
        let turns = sets.iter().cycle().take(count).enumerate();
        turns.map(|(form, layouts)| self.stop(feature, Reach::Spelling, layouts, form)).collect()
    }

    fn value_stops(&self, feature: Feature) -> Vec<Stop> {
        let mut left = self.candidates(feature);
        let mut stops = Vec::new();
        for layouts in self.distinct_layouts() {
            let before = left.len();
            left.retain(|candidate| !candidate.layouts.contains(&layouts[0]));
            // A complete document has the keys of version 1 already, so no node can take them.
            if left.len() < before || feature == Feature::Version1 {
                let passes = 0..passes(feature);
                stops
                    .extend(passes.map(|pass| self.stop(feature, Reach::AllNodes, &layouts, pass)));
            }
        }
        stops
    }

    fn stops_at_sites(&self, feature: Feature) -> Vec<Stop> {
        let mut families = Vec::<Vec<Candidate<'_>>>::new();
        for candidate in self.candidates(feature) {
            let is_kin = |members: &&mut Vec<Candidate<'_>>| {
                family(feature, members[0].node.holds) == family(feature, candidate.node.holds)
            };
            match families.iter_mut().find(is_kin) {
                Some(members) => members.push(candidate),
                None => families.push(vec![candidate]),
            }
        }
        take_turns(families.iter().map(|members| self.family_stops(feature, members)))
    }

    fn family_stops(&self, feature: Feature, members: &[Candidate<'_>]) -> Vec<Stop> {
        let forms_at = |member: usize| self.forms(feature, members[member % members.len()].node);
        let sites = 0..members.len();
        // Each is the number of a member, and that of its form.
        let dealt: Vec<(usize, usize)> = match deal(feature) {
            Deal::InTurn => (0..sites.len().max(forms_at(0))).map(|turn| (turn, turn)).collect(),
            Deal::FirstToAll => {
                let others = (1..forms_at(0)).map(|form| (form, form));
                sites.map(|member| (member, 0)).chain(others).collect()
            }
            Deal::AllToAll => sites
                .flat_map(|member| (0..forms_at(member)).map(move |form| (member, form)))
                .collect(),
            Deal::Once => (0..forms_at(0)).map(|form| (form, form)).collect(),
        };
        let stop = |(member, form): (usize, usize)| {
            let Candidate { site, layouts, .. } = &members[member % members.len()];
            self.stop(feature, Reach::OneNode(*site), layouts, form)
        };
        dealt.into_iter().map(stop).collect()
    }

    fn forms(&self, feature: Feature, node: &Node) -> usize {
        match (feature, node.holds) {
            (Feature::LongList, Type::List(&item)) => list_lengths(item).len(),
            (Feature::SomeAddedKeys, _) => node.added_keys().count(),
            _ => form_count(feature, node.holds, self.format),
        }
    }

    fn candidates(&self, feature: Feature) -> Vec<Candidate<'_>> {
        let mut candidates = Vec::<Candidate<'_>>::new();
        for Example { layout, document, routes } in &self.examples {
            for route in routes.iter().filter(|route| fits(feature, self.format, document, route)) {
                let site = Site::of(feature, document, route);
                match candidates.iter_mut().find(|known| known.site == site) {
                    Some(known) if known.layouts.contains(layout) => {}
                    Some(known) => known.layouts.push(*layout),
                    None => candidates.push(Candidate {
                        site,
                        node: document.at(route),
                        layouts: vec![*layout],
                    }),
                }
            }
        }
        candidates
    }
}
