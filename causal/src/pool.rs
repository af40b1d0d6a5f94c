//! Sorts the experiments of any number of profiles into curves.

use std::collections::BTreeMap;

use foldhash::HashMap;
use symarc_model::{
    CausalProfile, Code, Experiment, ItemCount, ProgressPoint, Runs, Selection, Text,
};

use crate::period::{Period, Trial};
use crate::{Curve, Disagreement, Point, PointKind, Report, Selected, Shortfall};

/// Collects the experiments of any number of profiles. It keeps some 150 bytes of each, and
/// [a run counts once](Runs).
#[derive(Clone, Debug, Default)]
pub struct Pool {
    runs: Runs,
    /// How many of `runs` are [of an earlier pool](Self::into_later).
    earlier_runs: usize,
    /// For each of `runs` that counts here.
    origins: HashMap<usize, Origin>,
    inputs: Vec<Text>,
    selections: Numbered<Selected>,
    point_names: Numbered<Text>,
    /// By the numbers of the point and of the selection.
    curves: BTreeMap<(usize, PointKind, usize), Vec<Trial>>,
    experiments: usize,
    impossible: usize,
    /// Whether an experiment was left out as a repeat.
    has_repeats: bool,
}

/// Where a run was first met.
#[derive(Clone, Copy, Debug)]
struct Origin {
    input: usize,
    /// Its position there, unless it is the only one.
    record: Option<usize>,
}

/// Values with the profiler's names for them.
#[derive(Clone, Debug)]
struct Numbered<T> {
    values: Vec<T>,
    by_name: HashMap<Vec<u8>, usize>,
    /// By where the current profile has a name's text. Many experiments may share one huge text.
    by_address: HashMap<(usize, Option<u32>), usize>,
}

impl Pool {
    /// Adds a profile, and counts the experiments that are left out as repeats. `name` is for
    /// [saying which ranks disagree](Disagreement).
    pub fn add(&mut self, name: impl Into<Text>, profile: &CausalProfile) -> ItemCount {
        let (input, mut repeats) = (self.inputs.len(), ItemCount::default());
        self.inputs.push(name.into());
        for (position, record) in profile.records.iter().enumerate() {
            let (run, are_new) = self.runs.add_experiments(record);
            let are_new = Vec::from_iter(are_new);
            if run >= self.earlier_runs || are_new.contains(&true) {
                let record = (profile.records.len() > 1).then_some(position);
                self.origins.entry(run).or_insert(Origin { input, record });
            }
            for (experiment, is_new) in record.experiments.iter().zip(are_new) {
                // A repeat may still know more of its selection than a `.coz` file did.
                let selection = self.number_of(&experiment.selection);
                if is_new {
                    self.add_experiment(experiment, selection, run);
                } else {
                    repeats.experiments += 1;
                }
            }
        }
        self.selections.by_address.clear();
        self.point_names.by_address.clear();
        self.has_repeats |= !repeats.is_zero();
        repeats
    }

    /// An empty pool for later runs, which takes this one's experiments for repeats. The profiler
    /// appends each run to its file, so a later file often has the earlier runs too.
    pub fn into_later(self) -> Self {
        let count = self.origins.keys().max().map_or(0, |last| last + 1);
        Self { runs: self.runs, earlier_runs: count.max(self.earlier_runs), ..Self::default() }
    }

    /// Why its report would have no figure at all, if it would not.
    pub fn shortfall(&self) -> Option<Shortfall> {
        if self.experiments == 0 {
            Some(if self.has_repeats { Shortfall::OnlyEarlier } else { Shortfall::NoExperiments })
        } else if self.curves.is_empty() {
            Some(Shortfall::NoProgress)
        } else {
            let has_baseline = self.curves.values().flatten().any(|it| it.virtual_speedup == 0);
            (!has_baseline).then_some(Shortfall::NoBaseline)
        }
    }

    /// The analysis of all that was added.
    pub fn report(&self) -> Report {
        let mut curves = Vec::new();
        let mut baselines = BTreeMap::<_, Vec<Trial>>::new();
        for (&(name, kind, selection), trials) in &self.curves {
            let mut trials = trials.clone();
            trials.sort_by_key(|trial| trial.virtual_speedup);
            let at_zero = trials.iter().take_while(|trial| trial.virtual_speedup == 0);
            baselines.entry((name, kind)).or_default().extend(at_zero);

            let selection = self.selections.values[selection].clone();
            let mut curve = Curve::new(selection, self.point(name, kind), &trials);
            curve.disagreement = self.disagreement(&trials);
            curves.push(curve);
        }
        baselines.retain(|_, trials| !trials.is_empty());
        let pace = |(&(name, kind), trials): (_, &Vec<Trial>)| {
            (self.point(name, kind), Period::of(trials), trials.len())
        };
        let mut report = Report {
            curves,
            inputs: self.inputs.len(),
            runs: self.origins.len(),
            experiments: self.experiments,
            impossible: self.impossible,
            shortfall: self.shortfall(),
            paces: baselines.iter().map(pace).collect(),
        };
        report.rank();
        report
    }

    fn number_of(&mut self, selection: &Selection) -> usize {
        let number = self.selections.number_of(selection.code(), || Selected::of(selection));
        let (known, info) = (&mut self.selections.values[number], &selection.info);
        if !known.is_complete() && !info.function.is_empty() && !info.file.is_empty() {
            *known = Selected::of(selection);
        }
        number
    }

    fn add_experiment(&mut self, experiment: &Experiment, selection: usize, run: usize) {
        self.experiments += 1;
        // coz has let a duration wrap around below 0, when its delays came to more than the time.
        if experiment.duration.cast_signed() <= 0 {
            self.impossible += 1;
            return;
        }
        let is_impossible = |point: &ProgressPoint| {
            point.delta < 0 || point.arrival < 0 || point.requests_in_flight() < 0
        };
        self.impossible += usize::from(experiment.progress_points.iter().any(is_impossible));

        let Experiment { virtual_speedup, duration, .. } = *experiment;
        for point in &experiment.progress_points {
            let measured = [
                (PointKind::Throughput, point.delta, 1),
                (PointKind::Latency, point.arrival, point.requests_in_flight()),
            ];
            for (kind, visits, in_flight) in measured {
                if visits <= 0 || in_flight < 0 {
                    continue;
                }
                // Like a function, a point is demangled in a `.coz` file.
                let readable = || point.name.readable()[..].into();
                let name = self.point_names.number_of(Code::Function(&point.name), readable);
                let (cost, visits) = (duration as f64 * in_flight as f64, visits.cast_unsigned());
                let trials = self.curves.entry((name, kind, selection)).or_default();
                trials.push(Trial { virtual_speedup, cost, visits, run });
            }
        }
    }

    fn point(&self, name: usize, kind: PointKind) -> Point {
        Point { name: self.point_names.values[name].clone(), kind }
    }

    fn disagreement(&self, trials: &[Trial]) -> Option<Disagreement> {
        let input_of = |trial: &Trial| self.origins[&trial.run].input;
        let of_inputs = Disagreement::among(trials, input_of, |input| self.inputs[input].clone());
        if of_inputs.as_ref().is_some_and(Disagreement::is_of_gain) {
            return of_inputs;
        }
        Disagreement::among(trials, |trial| trial.run, |run| self.name_of_run(run)).or(of_inputs)
    }

    fn name_of_run(&self, run: usize) -> Text {
        let Origin { input, record } = self.origins[&run];
        let input = &self.inputs[input];
        record.map_or(input.clone(), |record| format!("record {record} of {input}").into())
    }
}

impl<T> Numbered<T> {
    fn number_of(&mut self, code: Code<'_>, make: impl FnOnce() -> T) -> usize {
        let address = match code {
            Code::Function(function) => (function.as_ptr().addr(), None),
            Code::Line(file, line) => (file.as_ptr().addr(), Some(line)),
        };
        *self.by_address.entry(address).or_insert_with(|| {
            *self.by_name.entry(code.name().into_owned()).or_insert_with(|| {
                self.values.push(make());
                self.values.len() - 1
            })
        })
    }
}

impl<T> Default for Numbered<T> {
    fn default() -> Self {
        Self { values: Vec::new(), by_name: HashMap::default(), by_address: HashMap::default() }
    }
}
