//! The library's columns, as dicts of the class `Column`.

use bytemuck::NoUninit;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use symarc::{ColumnCells, FrameColumns, TextColumn};

use crate::value::{self, Object, class, text};

/// Each column is dropped as soon as it is copied, so only one is in memory twice.
pub(crate) fn of_frames(py: Python<'_>, frames: FrameColumns) -> PyResult<Bound<'_, PyDict>> {
    let FrameColumns { position, depth, function, file, line, column, reason, .. } = frames;
    let all = PyDict::new(py);
    all.set_item("position", numbers(py, "I", position, &[])?)?;
    all.set_item("depth", numbers(py, "H", depth, &[])?)?;
    all.set_item("function", texts(py, function)?)?;
    all.set_item("file", texts(py, file)?)?;
    all.set_item("line", numbers(py, "I", line, &[])?)?;
    all.set_item("column", numbers(py, "I", column, &[])?)?;
    if let Some(reason) = reason {
        all.set_item("reason", texts(py, reason)?)?;
    }
    Ok(all)
}

pub(crate) fn of_table<'py>(
    py: Python<'py>,
    columns: Vec<(&str, ColumnCells)>,
) -> PyResult<Bound<'py, PyDict>> {
    let all = PyDict::new(py);
    for (name, cells) in columns {
        py.check_signals()?;
        let column = match cells {
            ColumnCells::Text(cells) => texts(py, cells),
            // As pandas takes a list of them: a difference of signed numbers does not wrap.
            ColumnCells::Unsigned(cells, gaps) => {
                let can_be_signed = cells.iter().all(|&cell| i64::try_from(cell).is_ok());
                numbers(py, if can_be_signed { "q" } else { "Q" }, cells, &gaps)
            }
            ColumnCells::Signed(cells, gaps) => numbers(py, "q", cells, &gaps),
            ColumnCells::Float(cells, gaps) => numbers(py, "d", cells, &gaps),
            ColumnCells::Bool(cells, gaps) => numbers(py, "?", cells, &gaps),
        };
        all.set_item(name, column?)?;
    }
    Ok(all)
}

/// A text as flat tables spell it in files.
#[pyfunction]
pub(crate) fn escaped(text: &[u8]) -> String {
    symarc::escaped(text).into_owned()
}

/// `format` is the cells' type, in the letters of Python's module `struct`.
fn numbers<'py, T: NoUninit>(
    py: Python<'py>,
    format: &str,
    cells: Vec<T>,
    gaps: &[bool],
) -> Object<'py> {
    let gaps = gaps.contains(&true).then(|| bytes(py, gaps));
    class!(py, "symarc._columns", Numbers)?.call1((bytes(py, &cells), format, gaps))
}

fn texts(py: Python<'_>, column: TextColumn) -> Object<'_> {
    let distinct = value::tuple(py, column.texts(), text)?;
    class!(py, "symarc._columns", Texts)?.call1((bytes(py, column.codes()), distinct))
}

fn bytes<'py, T: NoUninit>(py: Python<'py>, cells: &[T]) -> Bound<'py, PyBytes> {
    PyBytes::new(py, bytemuck::cast_slice(cells))
}
