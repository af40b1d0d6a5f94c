//! Compares symbols with other symbols, or with their binary.

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use symarc::Change;
use symarc::model::{RunChange, RunItem};

use crate::arguments::Input;
use crate::loader::Loader;
use crate::value::{self, Object, readable, text, value};
use crate::{items, work};

#[pyfunction]
pub(crate) fn diff(
    py: Python<'_>,
    loader: Loader,
    old: Input,
    new: Input,
) -> PyResult<Vec<Bound<'_, PyAny>>> {
    let differences = work::run(py, move || {
        Ok(loader.inner.compare(loader.open_any(old)?, loader.open_any(new)?)?)
    })?;
    let mut changes = value::all(py, &differences.symbols, change)?;
    changes.extend(value::all(py, &differences.runs, run_change)?);
    Ok(changes)
}

#[pyfunction]
pub(crate) fn check(
    py: Python<'_>,
    loader: Loader,
    source: Input,
    binary: Option<Input>,
) -> Object<'_> {
    let (is_intact, skipped, verdict) = work::run(py, move || {
        let found = loader.inner.examine(loader.open_any(source)?)?;
        let judge = |binary| loader.inner.check_examined(&found, &loader.open(binary)?);
        let verdict = binary.map(judge).transpose()?;
        Ok((found.is_intact, found.skipped, verdict))
    })?;
    value!(
        py,
        "symarc",
        Checked {
            intact: is_intact,
            stale: verdict.map(|verdict| verdict.is_stale),
            by: verdict.map(|verdict| verdict.evidence.name()),
            skipped: PyTuple::new(py, skipped.iter().map(ToString::to_string))?,
        }
    )
}

fn change<'py>(py: Python<'py>, change: &Change) -> Object<'py> {
    value!(
        py,
        "symarc",
        Change {
            kind: change.kind.to_string(),
            function: readable(py, &change.name)?,
            mangled: text(py, &change.name)?,
            old: change.old.map(|range| items::range(py, range)).transpose()?,
            new: change.new.map(|range| items::range(py, range)).transpose()?,
            fields: PyTuple::new(py, &change.fields)?,
        }
    )
}

fn run_change<'py>(py: Python<'py>, change: &RunChange) -> Object<'py> {
    let (item, index) = match change.item {
        RunItem::Run => ("run", None),
        RunItem::Experiment(index) => ("experiment", Some(index)),
        RunItem::Sample => ("sample", None),
    };
    let spell = if change.line.is_some() { text } else { readable };
    value!(
        py,
        "symarc",
        RunChange {
            kind: change.kind.to_string(),
            item: item,
            startup_time: change.startup_time,
            index: index,
            name: spell(py, &change.name)?,
            line: change.line,
            fields: PyTuple::new(py, &change.fields)?,
        }
    )
}
