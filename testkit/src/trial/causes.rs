//! Groups failures by their causes.

use std::io;

use symarc_formats::Format;

use super::all_cores::on_all_cores;
use super::minimize::Minimizer;
use super::symptom::Symptom;
use super::{Finding, Reader};
use crate::feature::Features;
use crate::inspect::WIDTHS;
use crate::plan::Plan;
use crate::{Feature, Generator, Layout, write};

/// A file on which the reader went wrong. Its plan is drawn again if it is needed.
pub(super) struct Failure {
    number: u64,
    format: Format,
    layout: Layout,
    features: Features,
    symptom: Symptom,
}

impl Failure {
    pub(super) fn new(number: u64, plan: &Plan, symptom: Symptom) -> Self {
        Self {
            number,
            format: plan.format,
            layout: plan.layout,
            features: plan.features(),
            symptom,
        }
    }

    fn defect(&self) -> Option<Feature> {
        self.features.iter().copied().find(|feature| feature.is_defect())
    }

    /// Whether the two may well have one cause.
    fn resembles(&self, other: &Self) -> bool {
        self.format == other.format
            && self.symptom.is_like(&other.symptom)
            && self.defect() == other.defect()
    }
}

/// A minimized failure, and the count of those that it stands for.
struct Cause {
    plan: Plan,
    symptom: Symptom,
    /// What its plan still has. Empty lists are left out, since minimizing makes them.
    features: Features,
    first_number: u64,
    count: u64,
}

impl Cause {
    fn of(failure: &Failure, generator: &Generator, reader: &dyn Reader) -> io::Result<Self> {
        let (plan, symptom) = (generator.plan(failure.number), failure.symptom.clone());
        let (plan, symptom) = Minimizer::new(reader, plan, symptom, &generator.left_out).run()?;
        let mut features = plan.features();
        features.remove(&Feature::EmptyList);
        Ok(Self { plan, symptom, features, first_number: failure.number, count: 1 })
    }

    fn explains(&self, failure: &Failure) -> bool {
        // With no feature to blame, the layout may be what the reader cannot take.
        let is_in_reach = !self.features.is_empty() || self.plan.layout == failure.layout;
        is_in_reach
            && self.plan.format == failure.format
            && self.symptom.is_like(&failure.symptom)
            && self.features.is_subset(&failure.features)
    }

    /// Whether `other` is the same fault, met in another field or with more features around it.
    fn covers(&self, other: &Self) -> bool {
        if self.plan.format != other.plan.format || self.symptom.problem != other.symptom.problem {
            return false;
        }
        if self.features.is_empty() {
            return other.features.is_empty() && self.symptom.is_like(&other.symptom);
        }
        self.features.is_subset(&other.features)
    }

    fn into_finding(self) -> Finding {
        let mut cause = self.features;
        // A number above 53 bits is also above 32, which goes without saying.
        for pair in WIDTHS.windows(2) {
            if cause.contains(&pair[1].0) {
                cause.remove(&pair[0].0);
            }
        }
        let case = write::case(&self.plan);
        Finding {
            problem: self.symptom.problem,
            cause: Vec::from_iter(cause),
            detail: self.symptom.detail,
            field: self.symptom.changed_field.or_else(|| case.field.clone()),
            count: self.count,
            first_number: self.first_number,
            file_name: String::new(),
            case,
        }
    }
}

pub(super) fn findings(
    generator: &Generator,
    reader: &dyn Reader,
    mut failures: Vec<Failure>,
) -> io::Result<Vec<Finding>> {
    let mut causes = Vec::new();
    while !failures.is_empty() {
        // Each round minimizes failures that are unlike, so the count of cores changes no result.
        let (mut chosen, mut waiting) = (Vec::<Failure>::new(), Vec::new());
        for failure in failures {
            let is_new = !chosen.iter().any(|other| other.resembles(&failure));
            if is_new { chosen.push(failure) } else { waiting.push(failure) }
        }
        let mut found = on_all_cores(chosen.len() as u64, |position| {
            Cause::of(&chosen[position as usize], generator, reader).map(Some)
        })?;

        failures = Vec::new();
        for failure in waiting {
            match found.iter_mut().find(|cause| cause.explains(&failure)) {
                Some(cause) => cause.count += 1,
                None => failures.push(failure),
            }
        }
        causes.append(&mut found);
    }

    let mut findings = Vec::from_iter(merged(causes).into_iter().map(Cause::into_finding));
    findings.sort_by_key(|it| (it.problem, it.case.format.extension(), it.cause.clone()));
    super::report::name_files(&mut findings);
    Ok(findings)
}

/// Of the causes that are one fault, keeps the one with the fewest features and the smallest file.
fn merged(mut causes: Vec<Cause>) -> Vec<Cause> {
    causes
        .sort_by_cached_key(|cause| (cause.features.len(), crate::write::file(&cause.plan).len()));
    let mut kept = Vec::<Cause>::new();
    for cause in causes {
        match kept.iter_mut().find(|simpler| simpler.covers(&cause)) {
            Some(simpler) => {
                simpler.count += cause.count;
                simpler.first_number = simpler.first_number.min(cause.first_number);
            }
            None => kept.push(cause),
        }
    }
    kept
}
