//! Tells which records of causal profiles are of one run, so that the run counts once.
//!
//! An **item** is an experiment or a sample. Two records **contradict** one another if they have
//! different experiments under one `index`. Records with one `startup_time` that do not are of one
//! **run**: copies, or the pieces that filters or a salvage have left. An item that its run has had
//! already is a **repeat**.

use std::borrow::Cow;
use std::fmt;
use std::ops::AddAssign;

use foldhash::{HashMap, HashSet};

use crate::fingerprint::{Fingerprint, file_name, fingerprint, name_key};
use crate::{CausalProfile, Experiment, Record, Sample, SampleInfo, Symbol};

/// A number of experiments and of samples. It prints as `1 experiment and 4 samples`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ItemCount {
    /// The experiments.
    pub experiments: usize,
    /// The samples.
    pub samples: usize,
}

impl ItemCount {
    /// Whether both are 0.
    pub fn is_zero(self) -> bool {
        self == Self::default()
    }
}

impl AddAssign for ItemCount {
    fn add_assign(&mut self, other: Self) {
        self.experiments += other.experiments;
        self.samples += other.samples;
    }
}

impl fmt::Display for ItemCount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { experiments, samples } = *self;
        let plural = |count| if count == 1 { "" } else { "s" };
        write!(
            f,
            "{experiments} experiment{} and {samples} sample{}",
            plural(experiments),
            plural(samples)
        )
    }
}

impl Record {
    /// How many experiments and samples it has.
    pub fn item_count(&self) -> ItemCount {
        ItemCount { experiments: self.experiments.len(), samples: self.samples.len() }
    }
}

/// The runs that some causal profiles hold. It keeps a few bytes of each experiment and sample.
///
/// Records with one `startup_time` are copies or pieces of one run, unless they have different
/// experiments under one `index`. A copy is known in any format, and with its source paths remapped.
///
/// ```
/// use symarc_model::{CausalProfile, Experiment, Record, Runs};
///
/// let mut record = Record::default();
/// record.experiments.push(Experiment::default());
/// let mut profile = CausalProfile::default();
/// profile.records.push(record);
///
/// let mut runs = Runs::default();
/// runs.add(&profile);
/// let (rest, repeats) = runs.without_repeats(&profile);
/// assert_eq!((rest.experiments().count(), repeats.experiments), (0, 1));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Runs {
    runs: Vec<Run>,
    /// The positions in `runs`, by `startup_time`.
    by_start: HashMap<i64, Vec<usize>>,
}

#[derive(Clone, Debug, Default)]
struct Run {
    /// How many of each item it has. One record may have equal items, and those all count.
    items: HashMap<Fingerprint, usize>,
    indexes: HashSet<u64>,
    count: ItemCount,
    /// 0 if only records that were cut off are known.
    runtime: u64,
}

/// What a record adds to its run.
pub(super) struct Addition {
    /// The run's number. They count from 0, in the order in which they first came.
    pub(super) run: usize,
    /// For each experiment and then each sample, whether the run lacked it.
    is_new: Vec<bool>,
    pub(super) repeats: ItemCount,
    /// The record has all that the run had, and more.
    pub(super) supersedes: bool,
}

impl Runs {
    /// Adds a profile's runs.
    pub fn add(&mut self, profile: &CausalProfile) {
        for record in &profile.records {
            self.add_record(record);
        }
    }

    /// Adds a profile's runs. It gives the profile without the experiments and samples that had been
    /// added before, and counts those. Every record stays, and a profile with no repeats is borrowed.
    pub fn without_repeats<'a>(
        &mut self,
        profile: &'a CausalProfile,
    ) -> (Cow<'a, CausalProfile>, ItemCount) {
        let (mut rest, mut repeats) = (Cow::Borrowed(profile), ItemCount::default());
        for (position, record) in profile.records.iter().enumerate() {
            let addition = self.add_record(record);
            if !addition.repeats.is_zero() {
                addition.keep_only_new(&mut rest.to_mut().records[position]);
                repeats += addition.repeats;
            }
        }
        (rest, repeats)
    }

    /// How many of the record's experiments and samples are missing here. `None` if its run is, or
    /// that run's `runtime`.
    pub fn missing_from(&self, record: &Record) -> Option<ItemCount> {
        let items = fingerprints(record);
        let run = &self.runs[self.position_of(record, &items)?];
        let is_new = run.lacks(&items);
        (run.runtime >= record.runtime).then(|| count_where(record, &is_new, true))
    }

    pub(super) fn add_record(&mut self, record: &Record) -> Addition {
        let items = fingerprints(record);
        let position = self.position_of(record, &items).unwrap_or_else(|| {
            self.by_start.entry(record.startup_time).or_default().push(self.runs.len());
            self.runs.push(Run::default());
            self.runs.len() - 1
        });
        let run = &mut self.runs[position];
        let is_new = run.lacks(&items);
        let (new, repeats) =
            (count_where(record, &is_new, true), count_where(record, &is_new, false));
        let supersedes = repeats == run.count && !new.is_zero();

        for (&item, _) in items.iter().zip(&is_new).filter(|&(_, &is_new)| is_new) {
            *run.items.entry(item).or_default() += 1;
        }
        run.indexes.extend(record.experiments.iter().map(|experiment| experiment.index));
        run.count += new;
        run.runtime = run.runtime.max(record.runtime);
        Addition { run: position, is_new, repeats, supersedes }
    }

    /// Of the runs that the record does not contradict, the first that has the most of its items.
    fn position_of(&self, record: &Record, items: &[Fingerprint]) -> Option<usize> {
        let candidates = self.by_start.get(&record.startup_time)?.iter().copied();
        let fitting =
            candidates.filter(|&position| !self.runs[position].contradicts(record, items));
        fitting.min_by_key(|&position| {
            items.iter().filter(|item| !self.runs[position].items.contains_key(item)).count()
        })
    }
}

impl Run {
    fn contradicts(&self, record: &Record, items: &[Fingerprint]) -> bool {
        let mut experiments = record.experiments.iter().zip(items);
        experiments.any(|(experiment, item)| {
            self.indexes.contains(&experiment.index) && !self.items.contains_key(item)
        })
    }

    /// For each of a record's items, whether this run lacks it.
    fn lacks(&self, items: &[Fingerprint]) -> Vec<bool> {
        let mut met = HashMap::<Fingerprint, usize>::default();
        let lacks = |item: &Fingerprint| {
            let times = met.entry(*item).or_default();
            *times += 1;
            self.items.get(item).is_none_or(|known| known < times)
        };
        items.iter().map(lacks).collect()
    }
}

impl Addition {
    pub(super) fn keep_only_new(&self, record: &mut Record) {
        let mut is_new = self.is_new.iter();
        record.experiments.retain(|_| is_new.next() == Some(&true));
        record.samples.retain(|_| is_new.next() == Some(&true));
    }
}

fn count_where(record: &Record, is_new: &[bool], wanted: bool) -> ItemCount {
    let count = |flags: &[bool]| flags.iter().filter(|&&flag| flag == wanted).count();
    let (experiments, samples) = is_new.split_at(record.experiments.len());
    ItemCount { experiments: count(experiments), samples: count(samples) }
}

/// Those of its experiments, and then those of its samples.
fn fingerprints(record: &Record) -> Vec<Fingerprint> {
    let experiments = record.experiments.iter().map(of_experiment);
    experiments.chain(record.samples.iter().map(of_sample)).collect()
}

fn of_experiment(experiment: &Experiment) -> Fingerprint {
    let Experiment { selection, progress_points, period_stats, .. } = experiment;
    let measurements = [
        experiment.index,
        experiment.virtual_speedup,
        experiment.sampling_period,
        experiment.start_time,
        experiment.end_time,
        experiment.experiment_time,
        experiment.batch_size,
        experiment.duration,
        experiment.scaling_factor,
        experiment.selected,
        experiment.sample_delay,
        experiment.delay_scaling.to_bits(),
        experiment.total_delay,
        experiment.global_delay,
    ];
    let selected = (selection.address, selection.symbol_address, of_symbol(&selection.info));
    let points = progress_points.iter();
    let progress =
        points.map(|it| (it.hash, name_key(&it.name), it.delta, it.arrival, it.departure));
    let periods = period_stats.as_ref().map(|it| [it.sum, it.count, it.min, it.max, it.sqr]);
    fingerprint((measurements, selected, Vec::from_iter(progress), periods))
}

fn of_sample(sample: &Sample) -> Fingerprint {
    let place = match &sample.info {
        SampleInfo::Symbol(symbol) => of_symbol(symbol),
        SampleInfo::Frame(frame) => fingerprint((
            frame.address,
            name_key(&frame.function),
            file_name(&frame.file),
            frame.line,
        )),
    };
    fingerprint((sample.count, file_name(&sample.location), place))
}

fn of_symbol(symbol: &Symbol) -> Fingerprint {
    let Symbol { load_address, address, function, file, line, .. } = symbol;
    fingerprint((load_address, address, name_key(function), file_name(file), line))
}
