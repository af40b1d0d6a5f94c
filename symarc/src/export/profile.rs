//! The tables `experiments`, `progress-points` and `samples`. The columns `record` and `experiment`
//! join them.

use std::sync::LazyLock;

use symarc_model::{CausalProfile, Experiment, InlinedSymbol, Sample, SampleInfo, Symbol, Text};

use super::cell::{Row, Rows};

static UNKNOWN: LazyLock<Symbol> = LazyLock::new(Symbol::default);

pub(super) fn experiments<'a, E>(
    profile: &'a CausalProfile,
    rows: &mut Rows<'a, '_, E>,
) -> Result<(), E> {
    for (record_position, record) in profile.records.iter().enumerate() {
        for (position, experiment) in record.experiments.iter().enumerate() {
            rows.add(|row| {
                row.count("record", record_position);
                row.count("experiment", position);
                add_selection(row, experiment);
                add_measurements(row, experiment);
                row.signed("startup_time", record.startup_time);
                row.unsigned("runtime", record.runtime);
            })?;
        }
    }
    Ok(())
}

fn add_selection<'a>(row: &mut Row<'a>, experiment: &'a Experiment) {
    let selection = &experiment.selection;
    add_symbol(row, &selection.info);
    row.bits("address", selection.address);
    row.bits("symbol_address", selection.symbol_address);
    row.range(selection.info.address);
    row.bits("load_address", selection.info.load_address);
}

fn add_measurements(row: &mut Row<'_>, experiment: &Experiment) {
    row.unsigned("index", experiment.index);
    row.unsigned("virtual_speedup", experiment.virtual_speedup);
    row.unsigned("sampling_period", experiment.sampling_period);
    row.unsigned("start_time", experiment.start_time);
    row.unsigned("end_time", experiment.end_time);
    row.unsigned("experiment_time", experiment.experiment_time);
    row.unsigned("batch_size", experiment.batch_size);
    row.unsigned("duration", experiment.duration);
    row.unsigned("scaling_factor", experiment.scaling_factor);
    row.unsigned("selected", experiment.selected);
    row.unsigned("sample_delay", experiment.sample_delay);
    row.float("delay_scaling", experiment.delay_scaling);
    row.unsigned("total_delay", experiment.total_delay);
    row.unsigned("global_delay", experiment.global_delay);

    let periods = experiment.period_stats.as_ref();
    row.signed("period_sum", periods.map(|periods| periods.sum));
    row.signed("period_count", periods.map(|periods| periods.count));
    row.signed("period_min", periods.map(|periods| periods.min));
    row.signed("period_max", periods.map(|periods| periods.max));
    row.signed("period_sqr", periods.map(|periods| periods.sqr));
    row.signed("period_mean", periods.map(|periods| periods.mean));
    row.signed("period_stddev", periods.map(|periods| periods.stddev));
}

pub(super) fn progress_points<'a, E>(
    profile: &'a CausalProfile,
    rows: &mut Rows<'a, '_, E>,
) -> Result<(), E> {
    for (record_position, record) in profile.records.iter().enumerate() {
        for (position, experiment) in record.experiments.iter().enumerate() {
            for point in &experiment.progress_points {
                rows.add(|row| {
                    row.count("record", record_position);
                    row.count("experiment", position);
                    row.text("name", &point.name);
                    row.bits("hash", point.hash);
                    row.signed("delta", point.delta);
                    row.signed("arrival", point.arrival);
                    row.signed("departure", point.departure);
                    // With these, a plot of progress against speed-up needs no join.
                    row.unsigned("virtual_speedup", experiment.virtual_speedup);
                    row.unsigned("duration", experiment.duration);
                    add_symbol(row, &experiment.selection.info);
                    row.bits("symbol_address", experiment.selection.symbol_address);
                    row.signed("in_flight", point.in_flight);
                })?;
            }
        }
    }
    Ok(())
}

pub(super) fn samples<'a, E>(
    profile: &'a CausalProfile,
    rows: &mut Rows<'a, '_, E>,
) -> Result<(), E> {
    for (record_position, record) in profile.records.iter().enumerate() {
        for (position, sample) in record.samples.iter().enumerate() {
            rows.add(|row| {
                row.count("record", record_position);
                row.count("sample", position);
                row.unsigned("count", sample.count);
                row.text("location", &sample.location);
                add_sampled_place(row, sample);
            })?;
        }
    }
    Ok(())
}

/// Both layouts of a sample get the same columns.
fn add_sampled_place<'a>(row: &mut Row<'a>, sample: &'a Sample) {
    let symbol = if let SampleInfo::Symbol(symbol) = &sample.info { Some(symbol) } else { None };
    let frame = if let SampleInfo::Frame(frame) = &sample.info { Some(frame) } else { None };
    match (symbol, frame) {
        (Some(symbol), _) => add_symbol(row, symbol),
        (_, Some(frame)) => {
            add_stack(row, &frame.function, &frame.file, frame.line, &frame.inlines)
        }
        // A later release of the model may have a further layout.
        (None, None) => add_symbol(row, &UNKNOWN),
    }
    row.range(symbol.map(|symbol| symbol.address));
    row.bits("load_address", symbol.map(|symbol| symbol.load_address));
    row.bits("address", frame.map(|frame| frame.address));
    row.text("module", frame.map(|frame| &frame.module.name));
    row.bits("module_address", frame.map(|frame| frame.module.address));
    row.text("dynamic_symbol", frame.map(|frame| &frame.symbol.name));
    row.bits("dynamic_symbol_address", frame.map(|frame| frame.symbol.address));
}

fn add_symbol<'a>(row: &mut Row<'a>, symbol: &'a Symbol) {
    add_stack(row, &symbol.function, &symbol.file, symbol.line, &symbol.inlines);
}

/// The frame that the profiler names, and the function that it is inlined into, or else itself.
fn add_stack<'a>(
    row: &mut Row<'a>,
    function: &'a Text,
    file: &'a Text,
    line: u32,
    callers: &'a [InlinedSymbol],
) {
    row.frame(function, file, line);
    row.readable("outermost_function", callers.last().map_or(function, |last| &last.function));
}
