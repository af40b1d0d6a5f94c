//! What an experiment or a sample is known by.
//!
//! The profiler saves a run twice: in full in its archive, and in **brief** in a `.coz` file, which
//! has names and counts but no addresses. An item's **outline** is what both say of it.

use crate::fingerprint::{Fingerprint, file_name, fingerprint, name_key};
use crate::{Code, Experiment, Record, Sample, SampleInfo, Symbol};

#[derive(Clone, Copy, Hash)]
pub(super) struct Item {
    pub(super) outline: Fingerprint,
    /// `None` if it is in brief.
    pub(super) full: Option<Fingerprint>,
}

impl Item {
    /// Those of its experiments, and then those of its samples.
    pub(super) fn all_of(record: &Record) -> Vec<Self> {
        let experiments = record.experiments.iter().map(Self::of_experiment);
        experiments.chain(record.samples.iter().map(Self::of_sample)).collect()
    }

    pub(super) fn of_experiment(experiment: &Experiment) -> Self {
        let Experiment { selection, virtual_speedup, duration, selected, .. } = experiment;
        Self {
            outline: fingerprint((of_code(selection.code()), virtual_speedup, duration, selected)),
            full: (!experiment.is_brief()).then(|| of_experiment(experiment)),
        }
    }

    fn of_sample(sample: &Sample) -> Self {
        Self {
            outline: fingerprint((of_code(sample.code()), sample.count)),
            full: (!sample.is_brief()).then(|| of_sample(sample)),
        }
    }
}

fn of_code(code: Code<'_>) -> Fingerprint {
    match code {
        Code::Function(function) => fingerprint(name_key(function.demangled())),
        Code::Line(file, line) => fingerprint((file_name(file), line)),
    }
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
