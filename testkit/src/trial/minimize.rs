//! Makes a failure's plan as simple as it can be, with the same verdict and the same symptom.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;

use super::Reader;
use super::simpler::simpler_values;
use super::symptom::Symptom;
use crate::classes::Type;
use crate::feature::{Features, Group};
use crate::inspect::own_features;
use crate::make::defect_fits;
use crate::node::{Defect, Node, Value};
use crate::plan::Plan;
use crate::{Feature, write};

/// The most runs of the reader that one failure gets.
const MAX_RUNS: usize = 500;

pub(super) struct Minimizer<'a> {
    reader: &'a dyn Reader,
    /// The simplest plan so far, its features, and its symptom.
    plan: Plan,
    features: Features,
    symptom: Symptom,
    may_empty_lists: bool,
    /// The hashes of the files that the reader has been given.
    tried: HashSet<u64>,
}

impl<'a> Minimizer<'a> {
    pub(super) fn new(
        reader: &'a dyn Reader,
        plan: Plan,
        symptom: Symptom,
        left_out: &Features,
    ) -> Self {
        let may_empty_lists = !left_out.contains(&Feature::EmptyList);
        let features = plan.features();
        Self { reader, plan, features, symptom, may_empty_lists, tried: HashSet::new() }
    }

    /// The steps that take away most come first, since each step that succeeds for a hang costs a
    /// whole time-out.
    pub(super) fn run(mut self) -> io::Result<(Plan, Symptom)> {
        loop {
            let before = self.plan.clone();
            self.simplify_nodes(|node| matches!(node.holds, Type::List(_)))?;
            self.simplify_spellings()?;
            self.flatten_values()?;
            self.simplify_nodes(|_| true)?;
            self.simplify_defect()?;
            self.raise_defect()?;
            if self.plan == before {
                return Ok((self.plan, self.symptom));
            }
        }
    }

    /// Takes the candidate if it is a sound plan on which the reader fails in the same way.
    fn attempt(&mut self, candidate: Plan) -> io::Result<bool> {
        if self.tried.len() >= MAX_RUNS || candidate == self.plan {
            return Ok(false);
        }
        match candidate.defect() {
            Some((defect, route))
                if defect_fits(&candidate.document, candidate.format, defect.feature, &route) => {}
            None if self.plan.defect().is_none() => {}
            _ => return Ok(false),
        }
        // A new feature could bring in another fault, or one that the user has ruled out.
        let features = candidate.features();
        let is_allowed = |&new: &Feature| new == Feature::EmptyList && self.may_empty_lists;
        if !features.difference(&self.features).all(is_allowed) {
            return Ok(false);
        }

        let file = write::file(&candidate);
        // A value that a defect replaces does not show in the file.
        if file != write::file(&self.plan) {
            let mut hasher = DefaultHasher::new();
            file.hash(&mut hasher);
            if !self.tried.insert(hasher.finish()) {
                return Ok(false);
            }
            match Symptom::of(&candidate, &self.reader.read(&file, candidate.format)?) {
                Some(symptom) if symptom.is_like(&self.symptom) => self.symptom = symptom,
                _ => return Ok(false),
            }
        }
        (self.plan, self.features) = (candidate, features);
        Ok(true)
    }

    /// A spelling that cannot go may still take its simplest form.
    fn simplify_spellings(&mut self) -> io::Result<()> {
        for spelling in self.plan.spellings.clone().into_keys() {
            let (mut without, mut simplest) = (self.plan.clone(), self.plan.clone());
            without.spellings.remove(&spelling);
            simplest.spellings.insert(spelling, 0);
            if !self.attempt(without)? {
                self.attempt(simplest)?;
            }
        }
        Ok(())
    }

    /// Makes all the scalars and ranges plain at once, or else all but those of one feature.
    fn flatten_values(&mut self) -> io::Result<()> {
        let values = self.features.iter().copied().filter(|it| it.group() == Group::Value);
        for spared in Vec::from_iter([None].into_iter().chain(values.map(Some))) {
            let mut candidate = self.plan.clone();
            flatten(&mut candidate.document, spared);
            if candidate == self.plan || self.attempt(candidate)? {
                break;
            }
        }
        Ok(())
    }

    /// Tries simpler values for the chosen nodes, parents first.
    fn simplify_nodes(&mut self, is_chosen: impl Fn(&Node) -> bool) -> io::Result<()> {
        let mut routes = self.plan.document.routes_where(|node, _| is_chosen(node));
        let mut next = 0;
        while next < routes.len() && self.tried.len() < MAX_RUNS {
            if self.simplify_node(&routes[next])? {
                // The nodes before this one are as they were, and it may get simpler still.
                routes = self.plan.document.routes_where(|node, _| is_chosen(node));
            } else {
                next += 1;
            }
        }
        Ok(())
    }

    fn simplify_node(&mut self, route: &[usize]) -> io::Result<bool> {
        for value in simpler_values(self.plan.document.at(route)) {
            let mut candidate = self.plan.clone();
            candidate.document.at_mut(route).value = value;
            if self.attempt(candidate)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Moves the defect nearer to the root, so that the list that held it can go.
    fn raise_defect(&mut self) -> io::Result<()> {
        let Some((defect, old_route)) = self.plan.defect() else { return Ok(()) };
        let mut routes = self.plan.document.routes_where(|_, route| route.len() < old_route.len());
        routes.sort_by_key(Vec::len);
        for route in routes {
            let mut candidate = self.plan.clone();
            candidate.document.at_mut(&old_route).defect = None;
            candidate.document.at_mut(&route).defect = Some(defect);
            if self.attempt(candidate)? {
                break;
            }
        }
        Ok(())
    }

    fn simplify_defect(&mut self) -> io::Result<()> {
        let Some((defect, route)) = self.plan.defect() else { return Ok(()) };
        for form in 0..defect.form.min(3) {
            let mut candidate = self.plan.clone();
            candidate.document.at_mut(&route).defect = Some(Defect { form, ..defect });
            if self.attempt(candidate)? {
                break;
            }
        }
        Ok(())
    }
}

fn flatten(node: &mut Node, spared: Option<Feature>) {
    let is_spared =
        |node: &Node| spared.is_some_and(|feature| own_features(node).contains(&feature));
    if node.ends().is_some() {
        if !is_spared(node) && !node.children().iter().any(is_spared) {
            // Each end keeps its defect.
            node.children_mut()[0].value = Value::Integer(1);
            node.children_mut()[1].value = Value::Integer(2);
        }
    } else if matches!(node.value, Value::Children(_)) {
        for child in node.children_mut() {
            flatten(child, spared);
        }
    } else if !is_spared(node) {
        node.value = Value::plain(node.holds, 1);
    }
}
