//! The items of documents, as the dataclasses of `_model.py` and `_data.py`.

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use symarc::{
    AddressRange, Addressing, Binary, Convention, Experiment, InlineCall, InlinedSymbol, LineRow,
    ProgressPoint, Record, Sample, SampleInfo, SampledFrame, Section, Symbol,
};

use crate::value::{Object, readable, text, tuple, value};

pub(crate) fn range(py: Python<'_>, range: AddressRange) -> Object<'_> {
    value!(py, "symarc", AddressRange { low: range.low, high: range.high })
}

pub(crate) fn binary<'py>(py: Python<'py>, binary: &Binary) -> Object<'py> {
    let build_id = Some(&binary.build_id).filter(|build_id| !build_id.is_empty());
    let id = binary.module_id();
    value!(
        py,
        "symarc",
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

pub(crate) fn symbol<'py>(py: Python<'py>, symbol: &Symbol, convention: Convention) -> Object<'py> {
    value!(
        py,
        "symarc",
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
            binding: symbol.binding.to_string(),
            visibility: symbol.visibility.to_string(),
            section: section(py, &symbol.section)?,
            breakpoints: PyTuple::new(py, &symbol.breakpoints)?,
            convention: convention.to_string(),
        }
    )
}

fn section<'py>(py: Python<'py>, section: &Section) -> Object<'py> {
    if *section == Section::default() {
        return Ok(py.None().into_bound(py));
    }
    let AddressRange { low, high } = section.address;
    value!(py, "symarc", Section { name: text(py, &section.name)?, low: low, high: high })
}

pub(crate) fn record<'py>(py: Python<'py>, record: &Record) -> Object<'py> {
    value!(
        py,
        "symarc",
        Record {
            startup_time: record.startup_time,
            runtime: record.runtime,
            experiments: tuple(py, &record.experiments, experiment)?,
            samples: tuple(py, &record.samples, sample)?,
        }
    )
}

pub(crate) fn inline<'py>(py: Python<'py>, inline: &InlinedSymbol) -> Object<'py> {
    value!(
        py,
        "symarc",
        InlinedSymbol {
            function: readable(py, &inline.function)?,
            mangled: text(py, &inline.function)?,
            file: text(py, &inline.file)?,
            line: inline.line,
            calls: tuple(py, &inline.calls, call)?,
        }
    )
}

fn call<'py>(py: Python<'py>, call: &InlineCall) -> Object<'py> {
    value!(
        py,
        "symarc",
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

pub(crate) fn row<'py>(py: Python<'py>, row: &LineRow) -> Object<'py> {
    value!(
        py,
        "symarc",
        LineRow {
            low: row.address.low,
            high: row.address.high,
            file: text(py, &row.file)?,
            line: row.line,
            column: row.column,
            discriminator: row.discriminator,
            begin_statement: row.begin_statement,
            end_sequence: row.end_sequence,
            line_block: row.line_block,
            prologue_end: row.prologue_end,
            epilogue_begin: row.epilogue_begin,
            vliw_op_index: row.vliw_op_index,
            isa: row.isa,
        }
    )
}

fn experiment<'py>(py: Python<'py>, experiment: &Experiment) -> Object<'py> {
    value!(
        py,
        "symarc",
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

fn progress_point<'py>(py: Python<'py>, point: &ProgressPoint) -> Object<'py> {
    value!(
        py,
        "symarc",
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

fn sample<'py>(py: Python<'py>, sample: &Sample) -> Object<'py> {
    let unknown = SampledFrame::default();
    let (function, file, line, inlines, rows, frame) = match &sample.info {
        SampleInfo::Symbol(it) => (&it.function, &it.file, it.line, &it.inlines, &it.rows, None),
        SampleInfo::Frame(it) => (&it.function, &it.file, it.line, &it.inlines, &it.rows, Some(it)),
        _ => (&unknown.function, &unknown.file, 0, &unknown.inlines, &unknown.rows, None),
    };
    value!(
        py,
        "symarc",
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
