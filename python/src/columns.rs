//! Collects a flat table by column, without the GIL, and then makes a dict of lists of it.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};
use symarc::{Cell, FlatTable};

use crate::distinct::Distinct;
use crate::value::text;

pub(crate) struct Columns {
    table: FlatTable,
    columns: Vec<Vec<KeptCell>>,
    /// Names and paths repeat from row to row, so each becomes one string.
    texts: Distinct<Vec<u8>>,
}

enum KeptCell {
    Missing,
    /// A position in `texts`.
    Text(usize),
    Unsigned(u64),
    Signed(i64),
    Float(f64),
    Bool(bool),
}

impl Columns {
    pub(crate) fn new(table: FlatTable) -> Self {
        let columns = table.columns().iter().map(|_| Vec::new()).collect();
        Self { table, columns, texts: Distinct::default() }
    }

    /// It never fails. The result is the one that `for_each_row` wants.
    #[deny(clippy::wildcard_enum_match_arm)]
    pub(crate) fn add_row(&mut self, cells: &[Cell<'_>]) -> Result<(), symarc::Error> {
        for (column, cell) in self.columns.iter_mut().zip(cells) {
            column.push(match cell {
                Cell::Text(bytes) => KeptCell::Text(self.texts.number_of::<[u8]>(bytes)),
                Cell::Bits(number) | Cell::Unsigned(number) => KeptCell::Unsigned(*number),
                Cell::Signed(number) => KeptCell::Signed(*number),
                Cell::Float(number) => KeptCell::Float(*number),
                Cell::Bool(flag) => KeptCell::Bool(*flag),
                Cell::Missing => KeptCell::Missing,
                _ => KeptCell::Missing,
            });
        }
        Ok(())
    }

    pub(crate) fn into_python(self, py: Python<'_>) -> PyResult<Bound<'_, PyDict>> {
        let texts = self.texts.values.iter().map(|bytes| text(py, bytes));
        let texts = texts.collect::<PyResult<Vec<_>>>()?;
        let all = PyDict::new(py);
        for (column, cells) in self.table.columns().iter().zip(self.columns) {
            let list = PyList::empty(py);
            for cell in cells {
                list.append(match cell {
                    KeptCell::Missing => py.None().into_bound(py),
                    KeptCell::Text(number) => texts[number].clone().into_any(),
                    KeptCell::Unsigned(number) => number.into_bound_py_any(py)?,
                    KeptCell::Signed(number) => number.into_bound_py_any(py)?,
                    KeptCell::Float(number) => number.into_bound_py_any(py)?,
                    KeptCell::Bool(flag) => flag.into_bound_py_any(py)?,
                })?;
            }
            all.set_item(column.name, list)?;
        }
        Ok(all)
    }
}
