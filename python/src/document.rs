//! A symbol table or a causal profile. It never changes, so threads may share it.

use std::sync::Arc;

use pyo3::exceptions::{PyIndexError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use symarc::Document::{Profile, Table};
use symarc::{Cell, RowPool, Stop, SymbolTable, TableColumns};

use crate::arguments::{self, FilePath, Input};
use crate::error::wrong_value;
use crate::loader::Loader;
use crate::output::Output;
use crate::value::Object;
use crate::{columns, given, items, warning, work};

#[pyclass(frozen, from_py_object, module = "symarc._native")]
#[derive(Clone)]
pub(crate) struct Document(pub(crate) Arc<symarc::Document>);

#[pymethods]
impl Document {
    #[staticmethod]
    fn load(py: Python<'_>, loader: Loader, input: Input, symbols_only: bool) -> PyResult<Self> {
        work::run(py, move || {
            let source = loader.open_one(input)?;
            if symbols_only {
                Ok(Self::of(loader.inner.table(source)?))
            } else {
                Ok(Self::of(loader.inner.load(source)?))
            }
        })
    }

    #[staticmethod]
    fn of_symbols(
        symbols: &Bound<'_, PyAny>,
        binary: &Bound<'_, PyAny>,
        convention: &Bound<'_, PyAny>,
    ) -> PyResult<Self> {
        let symbols = given::each(symbols, given::symbol)?;
        let mut table = SymbolTable::new(given::named(convention)?, symbols);
        table.binary = given::binary(binary)?;
        Ok(Self::of(table))
    }

    #[staticmethod]
    fn merge_all(py: Python<'_>, documents: Vec<(Self, FilePath)>) -> PyResult<Self> {
        let loader = symarc::Loader::new().on_warning(warning::keep);
        work::run(py, move || {
            let named = documents.iter().map(|(document, name)| (&name.0, document.copy()));
            Ok(Self::of(loader.merge(named)?))
        })
    }

    fn merge(&self, py: Python<'_>, other: Self) -> PyResult<Self> {
        let this = self.clone();
        let merged = work::run(py, move || {
            let mut merged = this.copy();
            Ok(merged.merge(&other.0).map(|()| merged))
        });
        merged?.map(Self::of).map_err(wrong_value)
    }

    fn sorted(&self, py: Python<'_>, rocprof: bool) -> PyResult<Self> {
        self.changed(py, if rocprof { SymbolTable::cpp_sort } else { SymbolTable::sort })
    }

    fn join_pieces(&self, py: Python<'_>) -> PyResult<Self> {
        self.changed(py, SymbolTable::join_pieces)
    }

    fn filter(&self, py: Python<'_>, loader: Loader, name: FilePath) -> PyResult<Self> {
        let this = self.clone();
        work::run(py, move || Ok(Self::of(loader.inner.scoped(name.0, this.copy())?)))
    }

    /// With only the items that are `kept`.
    fn select(&self, py: Python<'_>, kept: Vec<bool>) -> PyResult<Self> {
        let this = self.clone();
        work::run(py, move || {
            let (mut document, mut kept) = (this.copy(), kept.into_iter());
            match &mut document {
                Table(table) => table.symbols.retain(|_| kept.next() == Some(true)),
                Profile(profile) => profile.records.retain(|_| kept.next() == Some(true)),
                _ => {}
            }
            Ok(Self::of(document))
        })
    }

    fn save(&self, py: Python<'_>, output: &Output) -> PyResult<()> {
        let document = self.0.clone();
        output.save_by(py, move |format, path, buffer| match buffer {
            Some(buffer) => Ok(format.write(path, buffer, &document)?),
            None => Ok(format.save(path, &document)?),
        })
    }

    /// One table of all the documents. Each comes with its name.
    #[staticmethod]
    fn columns<'py>(
        py: Python<'py>,
        documents: Vec<(Self, FilePath)>,
        table: &str,
    ) -> PyResult<Bound<'py, PyDict>> {
        let table = arguments::flat_table(table)?;
        let filled = work::run(py, move || {
            let (mut columns, mut pool) = (TableColumns::new(table), RowPool::new(table));
            let mut add_row = |row: &[Cell<'_>]| Stop::check().map(|()| columns.add_row(row));
            for (document, name) in &documents {
                pool.for_each_row(&name.0, &document.0, &mut add_row)?;
            }
            pool.warning().inspect(warning::keep);
            pool.finish(add_row)?;
            Ok(columns.finish().collect())
        });
        columns::of_table(py, filled?)
    }

    fn equals(&self, py: Python<'_>, other: &Self) -> bool {
        py.detach(|| self.0 == other.0)
    }

    fn is_profile(&self) -> bool {
        matches!(*self.0, Profile(_))
    }

    fn binary<'py>(&self, py: Python<'py>) -> Object<'py> {
        items::binary(py, &self.table()?.binary)
    }

    fn convention(&self) -> PyResult<String> {
        Ok(self.table()?.convention.to_string())
    }

    fn profiler(&self) -> PyResult<String> {
        match &*self.0 {
            Profile(profile) => Ok(profile.profiler.to_string()),
            _ => Err(PyTypeError::new_err("it is no causal profile")),
        }
    }

    /// How many experiments and how many samples a profile has.
    fn counts(&self) -> (usize, usize) {
        let Profile(profile) = &*self.0 else { return (0, 0) };
        let experiments = profile.records.iter().map(|record| record.experiments.len()).sum();
        let samples = profile.records.iter().map(|record| record.samples.len()).sum();
        (experiments, samples)
    }

    /// A table's symbol, or a profile's record.
    fn item<'py>(&self, py: Python<'py>, position: usize) -> Object<'py> {
        match &*self.0 {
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
        match &*self.0 {
            Table(table) => table.symbols.len(),
            Profile(profile) => profile.records.len(),
            _ => 0,
        }
    }
}

impl Document {
    pub(crate) fn of(document: impl Into<symarc::Document>) -> Self {
        Self(Arc::new(document.into()))
    }

    fn copy(&self) -> symarc::Document {
        symarc::Document::clone(&self.0)
    }

    fn table(&self) -> PyResult<&SymbolTable> {
        match &*self.0 {
            Table(table) => Ok(table),
            _ => Err(PyTypeError::new_err("it is no symbol table")),
        }
    }

    /// A copy of its table, after `change`.
    fn changed(&self, py: Python<'_>, change: fn(&mut SymbolTable)) -> PyResult<Self> {
        let this = self.clone();
        work::run(py, move || {
            let mut table = this.copy().into_table();
            change(&mut table);
            Ok(Self::of(table))
        })
    }
}
