//! A symbol table or a causal profile. It never changes, so threads may share it.

use pyo3::exceptions::{PyIndexError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use symarc::Document::{Profile, Table};
use symarc::{RowPool, SymbolTable};

use crate::arguments::{self, path_of};
use crate::columns::Columns;
use crate::loader::Loader;
use crate::output::Output;
use crate::{items, warning, work};

#[pyclass(frozen, module = "symarc._native")]
pub(crate) struct Document(pub(crate) symarc::Document);

#[pymethods]
impl Document {
    #[staticmethod]
    fn load(
        py: Python<'_>,
        loader: &Loader,
        name: &[u8],
        content: Option<&[u8]>,
        symbols_only: bool,
    ) -> PyResult<Self> {
        let source = loader.open_one(py, name, content)?;
        work::run(py, || {
            if symbols_only {
                Ok(Self(loader.inner.table(source)?.into()))
            } else {
                Ok(Self(loader.inner.load(source)?))
            }
        })
    }

    #[staticmethod]
    fn merge(py: Python<'_>, documents: Vec<(Py<Self>, Vec<u8>)>) -> PyResult<Self> {
        let loader = symarc::Loader::new().on_warning(warning::keep);
        let named =
            documents.iter().map(|(document, name)| (path_of(name), document.get().0.clone()));
        work::run(py, || loader.merge(named)).map(Self)
    }

    fn filter(&self, py: Python<'_>, loader: &Loader, name: &[u8]) -> PyResult<Self> {
        work::run(py, || loader.inner.scoped(path_of(name), self.0.clone())).map(Self)
    }

    fn save(&self, py: Python<'_>, output: &Output) -> PyResult<()> {
        output.save(py, &self.0)
    }

    /// One table of all the documents. Each comes with its name.
    #[staticmethod]
    fn columns<'py>(
        py: Python<'py>,
        documents: Vec<(Py<Self>, Vec<u8>)>,
        table: &str,
    ) -> PyResult<Bound<'py, PyDict>> {
        let table = arguments::flat_table(table)?;
        let (mut columns, mut pool) = (Columns::new(table), RowPool::new(table));
        work::run(py, || {
            for (document, name) in &documents {
                let (document, name) = (&document.get().0, path_of(name));
                pool.for_each_row(name, document, |row| columns.add_row(row))?;
            }
            pool.warning().inspect(warning::keep);
            pool.finish(|row| columns.add_row(row))
        })?;
        columns.into_python(py)
    }

    fn equals(&self, py: Python<'_>, other: &Self) -> bool {
        py.detach(|| self.0 == other.0)
    }

    fn is_profile(&self) -> bool {
        matches!(self.0, Profile(_))
    }

    fn binary<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        items::binary(py, &self.table()?.binary)
    }

    fn convention(&self) -> PyResult<String> {
        Ok(self.table()?.convention.to_string())
    }

    fn profiler(&self) -> PyResult<String> {
        match &self.0 {
            Profile(profile) => Ok(profile.profiler.to_string()),
            _ => Err(PyTypeError::new_err("it is no causal profile")),
        }
    }

    /// How many experiments and how many samples a profile has.
    fn counts(&self) -> (usize, usize) {
        let Profile(profile) = &self.0 else { return (0, 0) };
        let experiments = profile.records.iter().map(|record| record.experiments.len()).sum();
        let samples = profile.records.iter().map(|record| record.samples.len()).sum();
        (experiments, samples)
    }

    /// A table's symbol, or a profile's record.
    fn item<'py>(&self, py: Python<'py>, position: usize) -> PyResult<Bound<'py, PyAny>> {
        match &self.0 {
            Table(table) if position < table.symbols.len() => {
                items::symbol(py, &table.symbols[position], table.convention)
            }
            Profile(profile) if position < profile.records.len() => {
                items::record(py, &profile.records[position])
            }
            _ => Err(PyIndexError::new_err(position)),
        }
    }

    fn __len__(&self) -> usize {
        match &self.0 {
            Table(table) => table.symbols.len(),
            Profile(profile) => profile.records.len(),
            _ => 0,
        }
    }
}

impl Document {
    fn table(&self) -> PyResult<&SymbolTable> {
        match &self.0 {
            Table(table) => Ok(table),
            _ => Err(PyTypeError::new_err("it is no symbol table")),
        }
    }
}
