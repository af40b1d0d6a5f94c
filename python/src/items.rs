//! The items of documents, as the dataclasses of `_data.py`.

use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};
use symarc::{
    Addressing, Binary, Convention, Experiment, InlineCall, InlinedSymbol, LineRow, ProgressPoint,
    Record, Sample, SampleInfo, SampledFrame, Symbol, Text,
};

use crate::value::{text, value};

type Item<'py> = PyResult<Bound<'py, PyAny>>;

pub(crate) fn binary<'py>(py: Python<'py>, binary: &Binary) -> Item<'py> {
    let build_id = Some(&binary.build_id).filter(|build_id| !build_id.is_empty());
    let id = binary.module_id();
    value!(
        py,
        "symarc._data",
        Binary {
            path: text(py, &binary.path)?,
            build_id: build_id.map(|build_id| text(py, build_id)).transpose()?,
            architecture: text(py, &binary.architecture)?,
            name: text(py, &id.name)?,
            system: text(py, &id.system)?,
            debug_id: id.has_debug_id().then(|| text(py, &id.debug_id)).transpose()?,
            code_id: (!id.code_id.is_empty()).then(|| text(py, &id.code_id)).transpose()?,
            base_address: binary.base_address,
            is_relative: binary.addressing == Addressing::Relative,
        }
    )
}

pub(crate) fn symbol<'py>(py: Python<'py>, symbol: &Symbol, convention: Convention) -> Item<'py> {
    value!(
        py,
        "symarc._data",
        Symbol {
            low: symbol.address.low,
            high: symbol.address.high,
            load_address: symbol.load_address,
            function: readable(py, &symbol.function)?,
            mangled: text(py, &symbol.function)?,
            file: text(py, &symbol.file)?,
            line: symbol.line,
            outermost_function: readable(py, symbol.own_function(convention))?,
            name: text(py, &symbol.name)?,
            kind: symbol.kind.to_string(),
            inlines: tuple(py, &symbol.inlines, inline)?,
            rows: tuple(py, &symbol.rows, row)?,
        }
    )
}

pub(crate) fn record<'py>(py: Python<'py>, record: &Record) -> Item<'py> {
    value!(
        py,
        "symarc._data",
        Record {
            startup_time: record.startup_time,
            runtime: record.runtime,
            experiments: tuple(py, &record.experiments, experiment)?,
            samples: tuple(py, &record.samples, sample)?,
        }
    )
}

fn inline<'py>(py: Python<'py>, inline: &InlinedSymbol) -> Item<'py> {
    value!(
        py,
        "symarc._data",
        InlinedSymbol {
            function: readable(py, &inline.function)?,
            mangled: text(py, &inline.function)?,
            file: text(py, &inline.file)?,
            line: inline.line,
            calls: tuple(py, &inline.calls, call)?,
        }
    )
}

fn call<'py>(py: Python<'py>, call: &InlineCall) -> Item<'py> {
    value!(
        py,
        "symarc._data",
        InlineCall {
            low: call.address.low,
            high: call.address.high,
            depth: call.depth,
            file: text(py, &call.file)?,
            line: call.line,
            column: call.column,
        }
    )
}

fn row<'py>(py: Python<'py>, row: &LineRow) -> Item<'py> {
    value!(
        py,
        "symarc._data",
        LineRow {
            low: row.address.low,
            high: row.address.high,
            file: text(py, &row.file)?,
            line: row.line,
            column: row.column,
            discriminator: row.discriminator,
        }
    )
}

fn experiment<'py>(py: Python<'py>, experiment: &Experiment) -> Item<'py> {
    value!(
        py,
        "symarc._data",
        Experiment {
            index: experiment.index,
            virtual_speedup: experiment.virtual_speedup,
            address: experiment.selection.address,
            symbol: symbol(py, &experiment.selection.info, Convention::Rocprof)?,
            start_time: experiment.start_time,
            end_time: experiment.end_time,
            duration: experiment.duration,
            selected: experiment.selected,
            progress_points: tuple(py, &experiment.progress_points, progress_point)?,
        }
    )
}

fn progress_point<'py>(py: Python<'py>, point: &ProgressPoint) -> Item<'py> {
    value!(
        py,
        "symarc._data",
        ProgressPoint {
            name: text(py, &point.name)?,
            hash: point.hash,
            delta: point.delta,
            arrival: point.arrival,
            departure: point.departure,
            in_flight: point.in_flight,
        }
    )
}

fn sample<'py>(py: Python<'py>, sample: &Sample) -> Item<'py> {
    let unknown = SampledFrame::default();
    let (function, file, line, inlines, rows, frame) = match &sample.info {
        SampleInfo::Symbol(it) => (&it.function, &it.file, it.line, &it.inlines, &it.rows, None),
        SampleInfo::Frame(it) => (&it.function, &it.file, it.line, &it.inlines, &it.rows, Some(it)),
        _ => (&unknown.function, &unknown.file, 0, &unknown.inlines, &unknown.rows, None),
    };
    value!(
        py,
        "symarc._data",
        Sample {
            count: sample.count,
            location: text(py, &sample.location)?,
            function: readable(py, function)?,
            mangled: text(py, function)?,
            file: text(py, file)?,
            line: line,
            address: frame.map(|frame| frame.address),
            module: frame.map(|frame| text(py, &frame.module.name)).transpose()?,
            inlines: tuple(py, inlines, inline)?,
            rows: tuple(py, rows, row)?,
        }
    )
}

fn readable<'py>(py: Python<'py>, function: &Text) -> PyResult<Bound<'py, PyString>> {
    text(py, &function.readable())
}

fn tuple<'py, T>(
    py: Python<'py>,
    items: &[T],
    convert: fn(Python<'py>, &T) -> Item<'py>,
) -> PyResult<Bound<'py, PyTuple>> {
    let converted = items.iter().map(|item| convert(py, item));
    PyTuple::new(py, converted.collect::<PyResult<Vec<_>>>()?)
}
