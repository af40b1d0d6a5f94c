//! Lists the stops of the tour. They must fit into a lap, so not every form comes to every site.

use std::mem::{Discriminant, discriminant};

use symarc_formats::Format;

use super::sharing::shared;
use super::sites::{Site, add_derived_members, fits};
use super::stop::{Part, Reach, Stop, passes};
use crate::classes::{Type, U64};
use crate::dice::Dice;
use crate::feature::{Features, Group};
use crate::make::{complete, list_lengths, remove_features};
use crate::node::Node;
use crate::write::form_count;
use crate::{Feature, Layout};

/// How a feature's forms are dealt to its sites. A **family** is the sites that a reader is likely to
/// treat with the same code, such as all signed integers.
enum Deal {
    /// Each site gets a form, and each form comes to each family.
    InTurn,
    /// The first form is the likeliest to pass, so each site gets that. The others come to each family.
    FirstToAll,
    /// Each site gets each form.
    AllToAll,
    /// It is a matter of syntax and not of fields, so each form comes once to each family.
    Once,
}

fn deal(feature: Feature) -> Deal {
    use Feature::*;
    match feature {
        WrongType => Deal::FirstToAll,
        Overflow | Underflow | NegativeUnsigned | UnknownNumber | UnknownString => Deal::FirstToAll,
        UnknownTag | NotOneDocument | SomeAddedKeys => Deal::AllToAll,
        DeepNesting | MissingComma | WrongClosingTag | BadNumber | BadSyntax | BadKey => Deal::Once,
        _ => Deal::InTurn,
    }
}

/// Sites of one family have the same forms.
fn family(feature: Feature, holds: Type) -> (Discriminant<Type>, bool) {
    match holds {
        Type::Id => family(feature, Type::Text),
        // These are found before a number's own type matters.
        Type::Integer { .. } | Type::Numbered { .. } | Type::Double
            if feature == Feature::WrongType =>
        {
            (discriminant(&U64), false)
        }
        Type::Numbered { .. } if feature == Feature::NotANumber => family(feature, U64),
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
    shared(stops)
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
    /// Its node in the first of the layouts, and the route to that.
    node: &'a Node,
    route: &'a [usize],
    /// Those that have the site.
    layouts: Vec<Layout>,
}

impl Survey {
    fn new(format: Format, layouts: &[Layout], left_out: &Features) -> Self {
        let example = |&layout: &Layout| {
            let mut document = complete(layout, &mut Dice::Seeded(0));
            remove_features(&mut document, left_out);
            add_derived_members(&mut document, format);
            // A list's last item stands for all, and shows what a reader keeps of the one before.
            let mut routes = document.routes_where(|_, _| true);
            routes.reverse();
            let mut sites = Vec::new();
            routes.retain(|route| {
                let site = Site::of(Feature::WrongType, &document, route);
                let is_new = !sites.contains(&site);
                sites.extend(is_new.then_some(site));
                is_new
            });
            routes.reverse();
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
        Stop {
            format: self.format,
            layouts: layouts.to_vec(),
            parts: vec![Part { feature, reach, form }],
        }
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
        let forms = form_count(feature, Type::Text, self.format);
        // A field's width is its own, so each field meets each form.
        let count = if feature == Feature::WideNumbers {
            forms * sets.len()
        } else {
            forms.max(sets.len())
        };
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
            let Candidate { site, route, layouts, .. } = &members[member % members.len()];
            if feature.is_defect() {
                return self.stop(feature, Reach::Site(*site), layouts, form);
            }
            let alike = self.distinct_layouts().into_iter().find(|set| set.contains(&layouts[0]));
            self.stop(feature, Reach::Route(route.to_vec()), &alike.unwrap_or_default(), form)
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
                        route,
                        layouts: vec![*layout],
                    }),
                }
            }
        }
        candidates
    }
}
