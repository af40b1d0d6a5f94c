//! Tells which records of causal profiles are of one run, so that the run counts once.
//!
//! An **item** is an experiment or a sample. Two records **contradict** one another if they have
//! different experiments under one `index`. Records with one `startup_time` that do not are of one
//! **run**: copies, or the pieces that filters or a salvage have left. An item that its run has had
//! already is a **repeat**.
//!
//! A `.coz` file has its items only in [brief](super::run_items), and does not number them. So where
//! those are concerned, two records with experiments are of one run only if they share one.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt;
use std::ops::AddAssign;

use foldhash::{HashMap, HashSet};

use super::crowd::{Crowd, FEW};
use super::run_items::Item;
use crate::fingerprint::{Fingerprint, fingerprint};
use crate::{CausalProfile, Record};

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
/// experiments under one `index`. A copy is known in any format, `.coz` too, and with its source paths
/// remapped.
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
    /// The position of the first run with an experiment, by its `startup_time` and outline.
    by_experiment: HashMap<Fingerprint, usize>,
    /// The runs that come after the first few of their start.
    crowd: Crowd,
}

#[derive(Clone, Debug, Default)]
struct Run {
    /// The outlines of all its items.
    outlines: Multiset,
    /// The outlines of those that it has only in brief.
    brief: Multiset,
    /// The others.
    full: Multiset,
    /// Those of the experiments that it has in full.
    indexes: HashSet<u64>,
    count: ItemCount,
    /// 0 if only records that were cut off are known.
    runtime: u64,
}

/// How many there are of each. One record may have equal items, and those all count.
#[derive(Clone, Debug, Default)]
struct Multiset(HashMap<Fingerprint, usize>);

/// What an item of a record is to its run.
#[derive(Clone, Copy, PartialEq)]
enum Novelty {
    New,
    /// A repeat in full of what the run has in brief.
    Fuller,
    Repeat,
}

/// What a record adds to its run.
pub(super) struct Addition {
    /// The run's number. They count from 0, in the order in which they first came.
    pub(super) run: usize,
    /// For each experiment and then each sample.
    novelties: Vec<Novelty>,
    pub(super) repeats: ItemCount,
    /// The record has all that the run had, and more.
    supersedes: bool,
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
                let is_new = addition.novelties.iter().map(|&it| it == Novelty::New);
                retain_items(&mut rest.to_mut().records[position], is_new);
                repeats += addition.repeats;
            }
        }
        (rest, repeats)
    }

    /// Adds a record without its samples. It gives the number of its run, counted from 0 in the order
    /// in which the runs first came, and says of each experiment whether it is new.
    pub fn add_experiments(
        &mut self,
        record: &Record,
    ) -> (usize, impl Iterator<Item = bool> + use<>) {
        let items = Vec::from_iter(record.experiments.iter().map(Item::of_experiment));
        let Addition { run, novelties, .. } = self.add_items(record, &items);
        (run, novelties.into_iter().map(|novelty| novelty == Novelty::New))
    }

    /// How many of the record's experiments and samples are missing here, or are here only as a `.coz`
    /// file has them. `None` if its run is missing, or that run's `runtime`.
    pub fn missing_from(&self, record: &Record) -> Option<ItemCount> {
        let items = Item::all_of(record);
        let run = &self.runs[self.position_of(record, &items)?];
        let missing = count_where(record, &run.novelties(&items), |it| it != Novelty::Repeat);
        (run.runtime >= record.runtime).then_some(missing)
    }

    pub(super) fn add_record(&mut self, record: &Record) -> Addition {
        self.add_items(record, &Item::all_of(record))
    }

    fn add_items(&mut self, record: &Record, items: &[Item]) -> Addition {
        let position = self.position_of(record, items).unwrap_or_else(|| {
            self.by_start.entry(record.startup_time).or_default().push(self.runs.len());
            self.runs.push(Run::default());
            self.runs.len() - 1
        });
        for key in experiment_keys(record, items) {
            self.by_experiment.entry(key).or_insert(position);
        }
        if self.by_start[&record.startup_time].get(FEW).is_some_and(|&first| first <= position) {
            self.crowd.add(record.startup_time, items, position);
        }

        let run = &mut self.runs[position];
        let novelties = run.novelties(items);
        let repeats = count_where(record, &novelties, |it| it != Novelty::New);
        let adds_any = novelties.iter().any(|&it| it != Novelty::Repeat);
        let keeps_detail = run.full.0.is_empty() || items.iter().all(|item| item.full.is_some());
        let supersedes = repeats == run.count && adds_any && keeps_detail;

        for (item, &novelty) in items.iter().zip(&novelties) {
            run.add(item, novelty);
        }
        let in_full = record.experiments.iter().filter(|experiment| !experiment.is_brief());
        run.indexes.extend(in_full.map(|experiment| experiment.index));
        run.count += count_where(record, &novelties, |it| it == Novelty::New);
        run.runtime = run.runtime.max(record.runtime);
        Addition { run: position, novelties, repeats, supersedes }
    }

    /// Of the runs that the record can be of, the first that has the most of its items.
    fn position_of(&self, record: &Record, items: &[Item]) -> Option<usize> {
        let same_start = self.by_start.get(&record.startup_time)?;
        let keys = experiment_keys(record, items);
        let sharing: BTreeSet<usize> =
            keys.filter_map(|key| self.by_experiment.get(&key).copied()).collect();
        let is_numbered = record.experiments.iter().any(|experiment| !experiment.is_brief());
        let mut candidates = BTreeSet::from_iter(same_start.iter().copied().take(FEW));
        if same_start.len() > FEW {
            candidates.extend(self.crowd.likeliest(record.startup_time, items));
        }
        let fitting = candidates.into_iter().filter(|position| {
            let run = &self.runs[*position];
            if is_numbered && !run.indexes.is_empty() {
                !run.contradicts(record, items)
            } else {
                record.experiments.is_empty()
                    || run.count.experiments == 0
                    || sharing.contains(position)
            }
        });
        fitting.min_by_key(|&position| {
            let novelties = self.runs[position].novelties(items);
            novelties.into_iter().filter(|&it| it == Novelty::New).count()
        })
    }
}

impl Run {
    fn contradicts(&self, record: &Record, items: &[Item]) -> bool {
        record.experiments.iter().zip(items).any(|(experiment, item)| {
            let is_unknown = item.full.is_some_and(|full| self.full.count(full) == 0);
            is_unknown && self.indexes.contains(&experiment.index)
        })
    }

    fn novelties(&self, items: &[Item]) -> Vec<Novelty> {
        // How many of the run's items the record's earlier ones have been paired with.
        let [mut outlines, mut brief, mut full] = <[Multiset; 3]>::default();
        let novelty = |item: &Item| match item.full {
            None if outlines.add(item.outline) <= self.outlines.count(item.outline) => {
                Novelty::Repeat
            }
            Some(key) if full.add(key) <= self.full.count(key) => Novelty::Repeat,
            Some(_) if brief.add(item.outline) <= self.brief.count(item.outline) => Novelty::Fuller,
            _ => Novelty::New,
        };
        items.iter().map(novelty).collect()
    }

    fn add(&mut self, item: &Item, novelty: Novelty) {
        match novelty {
            Novelty::Repeat => return,
            Novelty::Fuller => _ = self.brief.take(item.outline),
            Novelty::New => _ = self.outlines.add(item.outline),
        }
        match item.full {
            Some(full) => self.full.add(full),
            None => self.brief.add(item.outline),
        };
    }
}

impl Multiset {
    fn count(&self, key: Fingerprint) -> usize {
        self.0.get(&key).copied().unwrap_or(0)
    }

    /// Gives the new count.
    fn add(&mut self, key: Fingerprint) -> usize {
        let count = self.0.entry(key).or_default();
        *count += 1;
        *count
    }

    /// Says whether there was one.
    fn take(&mut self, key: Fingerprint) -> bool {
        self.0.get_mut(&key).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
    }
}

/// What is left to do for a record that others were added to. It takes a pass through all of the record,
/// so it waits for the last of them.
#[derive(Default)]
pub(super) struct Tidying {
    /// The outlines of the brief items that the record now also has in full.
    fuller: Multiset,
    has_new_experiments: bool,
}

impl Addition {
    /// Adds `record`, of which this was made, to the record that has all of its run so far.
    pub(super) fn apply(&self, known: &mut Record, mut record: Record, tidying: &mut Tidying) {
        let runtime = known.runtime.max(record.runtime);
        if self.supersedes {
            // The fuller record has the profiler's own order.
            (*known, *tidying) = (record, Tidying::default());
        } else {
            if self.novelties.contains(&Novelty::Fuller) {
                let items = Item::all_of(&record).into_iter().zip(&self.novelties);
                for (item, _) in items.filter(|(_, novelty)| **novelty == Novelty::Fuller) {
                    tidying.fuller.add(item.outline);
                }
            }
            retain_items(&mut record, self.novelties.iter().map(|&it| it != Novelty::Repeat));
            tidying.has_new_experiments |= !record.experiments.is_empty();
            known.samples.append(&mut record.samples);
            known.experiments.append(&mut record.experiments);
        }
        known.runtime = runtime;
    }
}

impl Tidying {
    pub(super) fn finish(mut self, known: &mut Record) {
        if !self.fuller.0.is_empty() {
            let stays = |item: Item| item.full.is_some() || !self.fuller.take(item.outline);
            retain_items(known, Item::all_of(known).into_iter().map(stays));
        }
        if self.has_new_experiments {
            known.experiments.sort_by_key(|experiment| experiment.index);
        }
    }
}

/// `stays` has a verdict for each experiment, and then for each sample.
fn retain_items(record: &mut Record, mut stays: impl Iterator<Item = bool>) {
    record.experiments.retain(|_| stays.next() == Some(true));
    record.samples.retain(|_| stays.next() == Some(true));
}

fn count_where(record: &Record, novelties: &[Novelty], counts: fn(Novelty) -> bool) -> ItemCount {
    let count = |some: &[Novelty]| some.iter().filter(|&&novelty| counts(novelty)).count();
    let (experiments, samples) = novelties.split_at(record.experiments.len());
    ItemCount { experiments: count(experiments), samples: count(samples) }
}

fn experiment_keys(record: &Record, items: &[Item]) -> impl Iterator<Item = Fingerprint> {
    let experiments = items[..record.experiments.len()].iter();
    experiments.map(|item| fingerprint((record.startup_time, item.outline)))
}
