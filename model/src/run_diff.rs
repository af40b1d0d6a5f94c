//! Compares two causal profiles, run by run.
//!
//! Runs are paired by `startup_time`. In a pair, items with the same **key** are the same experiment
//! or sample, and their **fields** say whether it has changed.

use std::collections::{BTreeMap, VecDeque};

use foldhash::HashMap;

use crate::fingerprint::{Fingerprint, fingerprint, name_key};
use crate::{CausalProfile, ChangeKind, Code, Experiment, Record, Sample, SampleInfo, Text};

/// How a run, or one of its experiments or samples, differs between two profiles.
///
/// ```
/// use symarc_model::{CausalProfile, Record, RunItem};
///
/// let mut old = CausalProfile::default();
/// old.records.push(Record::default());
/// old.records[0].experiments.push(Default::default());
/// let mut new = old.clone();
/// new.records[0].experiments[0].virtual_speedup = 5;
/// let [change] = &old.diff(&new)[..] else { panic!() };
/// assert_eq!((change.item, &change.fields[..]), (RunItem::Experiment(0), &["virtual_speedup"][..]));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RunChange {
    /// Which run it is.
    pub startup_time: i64,
    /// Which part of that run.
    pub item: RunItem,
    /// The function or the file that an experiment or a sample [names](Code).
    pub name: Text,
    /// The line, if `name` is a file.
    pub line: Option<u32>,
    /// What happened to it. It is never `Moved`.
    pub kind: ChangeKind,
    /// What differs, such as `duration`.
    pub fields: Vec<&'static str>,
}

/// What a [`RunChange`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunItem {
    /// The whole run. If that was added or removed, its items are not listed.
    Run,
    /// The experiment with this `index`.
    Experiment(u64),
    /// A sampled place.
    Sample,
}

type Fields = Vec<(&'static str, Fingerprint)>;

struct Item<'a> {
    what: RunItem,
    code: Code<'a>,
    key: Fingerprint,
    fields: Fields,
}

impl CausalProfile {
    /// The runs, experiments and samples that were added, removed or changed from this profile to `new`,
    /// in order of `startup_time`. If either [is brief](Self::is_brief), only what a `.coz` file holds is
    /// compared. Symbols are compared by [`SymbolTable::diff`](crate::SymbolTable::diff).
    pub fn diff(&self, new: &CausalProfile) -> Vec<RunChange> {
        let is_brief = self.is_brief() || new.is_brief();
        let mut by_start = BTreeMap::<i64, [Vec<&Record>; 2]>::new();
        for (side, profile) in [self, new].into_iter().enumerate() {
            for record in &profile.records {
                by_start.entry(record.startup_time).or_default()[side].push(record);
            }
        }
        let mut changes = Vec::new();
        for (startup_time, [olds, news]) in by_start {
            for position in 0..olds.len().max(news.len()) {
                match (olds.get(position), news.get(position)) {
                    (Some(old), Some(new)) => compare_runs(old, new, is_brief, &mut changes),
                    (None, _) => changes.push(of_run(startup_time, ChangeKind::Added, vec![])),
                    (_, None) => changes.push(of_run(startup_time, ChangeKind::Removed, vec![])),
                }
            }
        }
        changes
    }
}

fn of_run(startup_time: i64, kind: ChangeKind, fields: Vec<&'static str>) -> RunChange {
    RunChange { startup_time, item: RunItem::Run, name: Text::default(), line: None, kind, fields }
}

fn compare_runs(old: &Record, new: &Record, is_brief: bool, changes: &mut Vec<RunChange>) {
    let startup_time = old.startup_time;
    if old.runtime != new.runtime {
        changes.push(of_run(startup_time, ChangeKind::Changed, vec!["runtime"]));
    }
    let mut add = |item: &Item<'_>, kind, fields| {
        let (name, line) = match item.code {
            Code::Function(function) => (function.clone(), None),
            Code::Line(file, line) => (file.clone(), Some(line)),
        };
        changes.push(RunChange { startup_time, item: item.what, name, line, kind, fields });
    };
    let (old_items, new_items) = (items_of(old, is_brief), items_of(new, is_brief));
    // Of several items with one key, those that stayed must not pair up with others.
    let (olds, news) = (without(&old_items, &new_items), without(&new_items, &old_items));
    let mut by_key = HashMap::<Fingerprint, VecDeque<usize>>::default();
    for (position, new) in news.iter().enumerate() {
        by_key.entry(new.key).or_default().push_back(position);
    }
    let mut unpaired = Vec::from_iter(news.into_iter().map(Some));
    for old in olds {
        match by_key.get_mut(&old.key).and_then(|same| unpaired[same.pop_front()?].take()) {
            Some(new) => {
                let differing = old.fields.iter().zip(&new.fields).filter(|(old, new)| old != new);
                add(old, ChangeKind::Changed, differing.map(|((name, _), _)| *name).collect());
            }
            None => add(old, ChangeKind::Removed, vec![]),
        }
    }
    unpaired.into_iter().flatten().for_each(|new| add(new, ChangeKind::Added, vec![]));
}

/// The difference of two multisets.
fn without<'a>(items: &'a [Item<'a>], others: &[Item<'_>]) -> Vec<&'a Item<'a>> {
    let whole = |item: &Item<'_>| fingerprint((item.key, &item.fields));
    let mut counts = HashMap::<Fingerprint, isize>::default();
    others.iter().for_each(|other| *counts.entry(whole(other)).or_default() += 1);
    let is_unmatched = |item: &&Item<'_>| {
        let count = counts.entry(whole(item)).or_default();
        *count -= 1;
        *count < 0
    };
    items.iter().filter(is_unmatched).collect()
}

fn items_of(record: &Record, is_brief: bool) -> Vec<Item<'_>> {
    let experiments = record.experiments.iter().map(|it| of_experiment(it, is_brief));
    experiments.chain(record.samples.iter().map(|it| of_sample(it, is_brief))).collect()
}

fn of_experiment(experiment: &Experiment, is_brief: bool) -> Item<'_> {
    let (code, selection) = (experiment.selection.code(), &experiment.selection);
    let mut fields = vec![
        ("selection", of_code(code)),
        ("virtual_speedup", experiment.virtual_speedup),
        ("duration", experiment.duration),
        ("selected", experiment.selected),
        ("progress_points", of_points(experiment)),
    ];
    if !is_brief {
        let info = &selection.info;
        let periods = experiment.period_stats.as_ref();
        fields.extend([
            (
                "address",
                fingerprint((selection.address, selection.symbol_address, info.load_address)),
            ),
            ("sampling_period", experiment.sampling_period),
            ("start_time", experiment.start_time),
            ("end_time", experiment.end_time),
            ("experiment_time", experiment.experiment_time),
            ("batch_size", experiment.batch_size),
            ("scaling_factor", experiment.scaling_factor),
            ("sample_delay", experiment.sample_delay),
            ("delay_scaling", experiment.delay_scaling.to_bits()),
            ("total_delay", experiment.total_delay),
            ("global_delay", experiment.global_delay),
            (
                "period_stats",
                fingerprint(periods.map(|it| [it.sum, it.count, it.min, it.max, it.sqr])),
            ),
        ]);
    }
    // A `.coz` file does not number its experiments.
    let key = match is_brief {
        true => fingerprint(("experiment", of_code(code), experiment.virtual_speedup)),
        false => fingerprint(("experiment", experiment.index)),
    };
    Item { what: RunItem::Experiment(experiment.index), code, key, fields }
}

/// The points come in the order of a hash map, and a `.coz` file has only those that were visited.
fn of_points(experiment: &Experiment) -> Fingerprint {
    let points = experiment.progress_points.iter();
    let visited = points.filter(|it| [it.delta, it.arrival, it.departure] != [0; 3]);
    let each = visited.map(|it| {
        let counts = [it.delta, it.arrival, it.departure, it.requests_in_flight()];
        fingerprint((name_key(it.name.demangled()), counts))
    });
    each.fold(0, Fingerprint::wrapping_add)
}

fn of_sample(sample: &Sample, is_brief: bool) -> Item<'_> {
    let address = match &sample.info {
        _ if is_brief => 0,
        SampleInfo::Symbol(symbol) => symbol.address.low,
        SampleInfo::Frame(frame) => frame.address,
    };
    let (code, fields) = (sample.code(), vec![("count", sample.count)]);
    Item {
        what: RunItem::Sample,
        code,
        key: fingerprint(("sample", of_code(code), address)),
        fields,
    }
}

fn of_code(code: Code<'_>) -> Fingerprint {
    match code {
        Code::Function(function) => fingerprint(name_key(function.demangled())),
        Code::Line(file, line) => fingerprint((name_key(file), line)),
    }
}
