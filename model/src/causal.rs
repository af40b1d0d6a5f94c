use std::fmt;

use serde::{Deserialize, Serialize};

use crate::attributes::numbered;
use crate::{Convention, InlinedSymbol, LineRow, Symbol, SymbolTable, Text};

/// Plain data that a profile holds: every field is public, and more may come.
macro_rules! profile_data {
    ($($(#[$meta:meta])* pub struct $name:ident $fields:tt)*) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, Default, PartialEq)]
        #[cfg_attr(feature = "arbitrary", derive(arbitrary::Arbitrary))]
        #[non_exhaustive]
        pub struct $name $fields
    )*};
}

numbered! {
    /// The profiler that wrote a profile. Its name is the archive's root key.
    Profiler {
        /// omnitrace, up to 1.12.
        Omnitrace = 0 "omnitrace",
        /// rocprofiler-systems.
        #[default]
        Rocprofsys = 1 "rocprofsys",
    }
}

profile_data! {
    /// The profiler's `experiments.json`, in any of its three layouts. Times are in nanoseconds,
    /// and symbols follow [`Convention::Rocprof`].
    ///
    /// ```
    /// fn print_experiments(profile: &symarc_model::CausalProfile) {
    ///     for experiment in profile.experiments() {
    ///         let name = experiment.selection.info.function.display_readable();
    ///         println!("{name} sped up by {}%", experiment.virtual_speedup);
    ///     }
    /// }
    /// ```
    pub struct CausalProfile {
        /// Who wrote it.
        pub profiler: Profiler,
        /// One record per run.
        pub records: Vec<Record>,
    }

    /// One run of the profiled program.
    pub struct Record {
        /// When the run started.
        pub startup_time: i64,
        /// Its experiments.
        pub experiments: Vec<Experiment>,
        /// How long it ran, or 0 if that was lost where its file is cut off.
        pub runtime: u64,
        /// Where it was sampled.
        pub samples: Vec<Sample>,
    }

    /// One virtual speed-up of one piece of code.
    pub struct Experiment {
        /// Its number within the run.
        pub index: u64,
        /// The speed-up, in percent.
        pub virtual_speedup: u64,
        /// The time between samples.
        pub sampling_period: u64,
        /// When it started.
        pub start_time: u64,
        /// When it ended.
        pub end_time: u64,
        /// How long it ran.
        pub experiment_time: u64,
        /// How many samples are processed at once.
        pub batch_size: u64,
        /// How long it ran, less the delays.
        pub duration: u64,
        /// The multiplier of its planned length.
        pub scaling_factor: u64,
        /// How many samples fell in the selection.
        pub selected: u64,
        /// The delay per such sample.
        pub sample_delay: u64,
        /// The speed-up, as a fraction. No archive holds one that is not finite.
        #[cfg_attr(feature = "arbitrary", arbitrary(with = finite))]
        pub delay_scaling: f64,
        /// The delay in all.
        pub total_delay: u64,
        /// The process-wide delay counter.
        pub global_delay: u64,
        /// The code that was sped up.
        pub selection: Selection,
        /// The progress that the program made meanwhile.
        pub progress_points: Vec<ProgressPoint>,
        /// Only in the layout of omnitrace 1.8 and 1.9.
        pub period_stats: Option<PeriodStats>,
    }

    /// The code that an experiment speeds up.
    pub struct Selection {
        /// The sampled address.
        pub address: u64,
        /// The address of its function, or 0 if a line is selected. It is 1 if it is not known.
        pub symbol_address: u64,
        /// The function or line.
        pub info: Symbol,
    }

    /// A counter of the program's progress.
    pub struct ProgressPoint {
        /// The hash of its name.
        pub hash: u64,
        /// Its name.
        pub name: Text,
        /// Visits, for a throughput point.
        pub delta: i64,
        /// Arrivals, for a latency point.
        pub arrival: i64,
        /// Departures, for a latency point.
        pub departure: i64,
        /// How many requests were under way at the end. Only coz counts that.
        pub in_flight: Option<i64>,
    }

    /// Statistics of the measured sampling period.
    pub struct PeriodStats {
        /// The sum.
        pub sum: i64,
        /// The number of periods.
        pub count: i64,
        /// The shortest.
        pub min: i64,
        /// The longest.
        pub max: i64,
        /// The sum of squares.
        pub sqr: i64,
        /// The mean.
        pub mean: i64,
        /// The standard deviation.
        pub stddev: i64,
    }

    /// How often one place was sampled.
    pub struct Sample {
        /// The number of samples.
        pub count: u64,
        /// The place, as the profiler labels it.
        pub location: Text,
        /// What is known of the place.
        pub info: SampleInfo,
    }

    /// A sampled address, as omnitrace 1.10 and later save it.
    pub struct SampledFrame {
        /// The address in the process.
        pub address: u64,
        /// The line.
        pub line: u32,
        /// The source file.
        pub file: Text,
        /// The function, as mangled.
        pub function: Text,
        /// Its line rows.
        pub rows: Vec<LineRow>,
        /// Its callers by inlining.
        pub inlines: Vec<InlinedSymbol>,
        /// The module that `dladdr` found: `dlinfo.location`.
        pub module: LoaderEntry,
        /// The symbol that `dladdr` found: `dlinfo.symbol`.
        pub symbol: LoaderEntry,
    }

    /// A name and an address from the dynamic loader.
    pub struct LoaderEntry {
        /// The name, or empty.
        pub name: Text,
        /// The address, or 0.
        pub address: u64,
    }
}

/// What a sample says of its place, by the profile's layout.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "arbitrary", derive(arbitrary::Arbitrary))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SampleInfo {
    /// omnitrace 1.8 and 1.9.
    Symbol(Symbol),
    /// omnitrace 1.10 and later.
    Frame(SampledFrame),
}

impl Default for SampleInfo {
    fn default() -> Self {
        Self::Frame(SampledFrame::default())
    }
}

impl CausalProfile {
    /// Its symbols as a table: sorted, with load addresses zeroed and exact duplicates dropped.
    /// If they are of several binaries they keep their load addresses, which alone tell those apart.
    /// A `.coz` file has none. Nor are sampled frames symbols; [`lookup_table`](Self::lookup_table) adds them.
    pub fn symbol_table(&self) -> SymbolTable {
        let sampled = self.samples().filter_map(|sample| match &sample.info {
            SampleInfo::Symbol(symbol) => Some(symbol),
            SampleInfo::Frame(_) => None,
        });
        let in_full = self.experiments().filter(|each| !each.is_brief());
        let symbols = in_full.map(|each| &each.selection.info).chain(sampled);
        let mut table = SymbolTable::new(Convention::Rocprof, symbols.cloned().collect());
        if !self.has_several_binaries() {
            table.iter_mut().for_each(|symbol| symbol.load_address = 0);
        }
        table.sort();
        table
    }

    /// The experiments of all records.
    pub fn experiments(&self) -> impl Iterator<Item = &Experiment> {
        self.records.iter().flat_map(|record| &record.experiments)
    }

    /// The samples of all records.
    pub fn samples(&self) -> impl Iterator<Item = &Sample> {
        self.records.iter().flat_map(|record| &record.samples)
    }

    /// Whether it has experiments or samples, and says no more of them than a `.coz` file does.
    pub fn is_brief(&self) -> bool {
        let has_items = self.experiments().next().is_some() || self.samples().next().is_some();
        has_items && self.has_early_layout().is_none()
    }

    /// Whether it has the layout of omnitrace 1.8 and 1.9; `None` if it holds nothing to tell by.
    pub(crate) fn has_early_layout(&self) -> Option<bool> {
        let experiments = self.experiments().filter(|each| !each.is_brief());
        let samples = self.samples().filter(|each| !each.is_brief());
        let by_experiment = experiments.map(|each| each.period_stats.is_some());
        let by_sample = samples.map(|each| matches!(each.info, SampleInfo::Symbol(_)));
        by_experiment.chain(by_sample).next()
    }
}

impl Experiment {
    /// Whether it was timed, and yet lacks what only an archive has.
    pub(crate) fn is_brief(&self) -> bool {
        let Self { sampling_period, start_time, experiment_time, selection, .. } = self;
        self.duration != 0
            && [*sampling_period, *start_time, *experiment_time, selection.address] == [0; 4]
            && !selection.info.address.is_valid()
            && self.period_stats.is_none()
    }
}

impl Sample {
    /// Whether it has only what its `location` says: a line or a function, and no module.
    pub(crate) fn is_brief(&self) -> bool {
        let SampleInfo::Frame(frame) = &self.info else { return false };
        !self.location.is_empty()
            && (frame.function.is_empty() || frame.file.is_empty())
            && frame.module == LoaderEntry::default()
            && frame.rows.is_empty()
    }
}

impl ProgressPoint {
    /// [`in_flight`](Self::in_flight), or else the profiler's stand-in for it: one more than the
    /// arrivals that did not depart, and at least 1.
    pub fn requests_in_flight(&self) -> i64 {
        let not_departed = self.arrival.saturating_sub(self.departure);
        self.in_flight.unwrap_or(not_departed.saturating_add(1).max(1))
    }
}

#[cfg(feature = "arbitrary")]
fn finite(input: &mut arbitrary::Unstructured<'_>) -> arbitrary::Result<f64> {
    input.arbitrary().map(|number: f64| if number.is_finite() { number } else { 0.0 })
}
