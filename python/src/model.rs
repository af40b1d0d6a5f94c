//! The operations on symbols, rows and inlined functions. Each class here is a copy of a dataclass, made
//! for one call.

use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};
use symarc::{Convention, FilterMode, Scope, ScopeFilter};

use crate::error::wrong_value;
use crate::value::{self, Object, readable};
use crate::{arguments, given, items, work};

#[pyclass(frozen, module = "symarc._native")]
pub(crate) struct Symbol {
    inner: symarc::Symbol,
    convention: Convention,
}

type Tuple<'py> = PyResult<Bound<'py, PyTuple>>;

#[pymethods]
impl Symbol {
    #[new]
    fn new(symbol: &Bound<'_, PyAny>) -> PyResult<Self> {
        work::choose_demangler();
        let inner = given::symbol(symbol)?;
        Ok(Self { inner, convention: given::named(&symbol.getattr("convention")?)? })
    }

    fn outermost_function<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyString>> {
        readable(py, self.inner.own_function(self.convention))
    }

    fn is_valid(&self) -> bool {
        self.inner.is_valid()
    }

    fn runtime_address<'py>(&self, py: Python<'py>) -> Object<'py> {
        items::range(py, self.inner.runtime_address())
    }

    fn loaded_address<'py>(&self, py: Python<'py>) -> Object<'py> {
        items::range(py, self.inner.loaded_address())
    }

    fn precedes(&self, other: &Self) -> bool {
        self.inner < other.inner
    }

    fn cpp_eq(&self, other: &Self) -> bool {
        self.inner.cpp_eq(&other.inner)
    }

    fn cpp_lt(&self, other: &Self) -> bool {
        self.inner.cpp_lt(&other.inner)
    }

    fn cpp_clone<'py>(&self, py: Python<'py>) -> Object<'py> {
        items::symbol(py, &self.inner.cpp_clone(), self.convention)
    }

    fn merge<'py>(&self, py: Python<'py>, other: &Self) -> Object<'py> {
        let mut merged = self.inner.clone();
        merged.merge(&other.inner).map_err(wrong_value)?;
        items::symbol(py, &merged, self.convention)
    }

    fn attach_rows<'py>(&self, rows: &Bound<'py, PyAny>) -> Object<'py> {
        let mut symbol = self.inner.clone();
        symbol.attach_rows(&given::each(rows, given::row)?);
        items::symbol(rows.py(), &symbol, self.convention)
    }

    fn attach_breakpoints<'py>(&self, addresses: &Bound<'py, PyAny>) -> Object<'py> {
        let mut symbol = self.inner.clone();
        symbol.attach_breakpoints(arguments::addresses(addresses)?);
        items::symbol(addresses.py(), &symbol, self.convention)
    }

    fn matches(&self, filters: Vec<Py<Filter>>) -> PyResult<bool> {
        self.filtered(&filters, symarc::Symbol::matches)
    }

    fn scoped_inlines<'py>(&self, py: Python<'py>, filters: Vec<Py<Filter>>) -> Tuple<'py> {
        value::tuple(py, &self.filtered(&filters, symarc::Symbol::scoped_inlines)?, items::inline)
    }

    fn scoped_rows<'py>(&self, py: Python<'py>, filters: Vec<Py<Filter>>) -> Tuple<'py> {
        value::tuple(py, &self.filtered(&filters, symarc::Symbol::scoped_rows)?, items::row)
    }

    fn scoped_inlines_as_symbols<'py>(
        &self,
        py: Python<'py>,
        filters: Vec<Py<Filter>>,
    ) -> Tuple<'py> {
        self.symbols(py, &self.filtered(&filters, symarc::Symbol::scoped_inlines_as_symbols)?)
    }

    fn scoped_rows_as_symbols<'py>(&self, py: Python<'py>, filters: Vec<Py<Filter>>) -> Tuple<'py> {
        self.symbols(py, &self.filtered(&filters, symarc::Symbol::scoped_rows_as_symbols)?)
    }
}

impl Symbol {
    fn filtered<T>(
        &self,
        filters: &[Py<Filter>],
        apply: fn(&symarc::Symbol, &[ScopeFilter]) -> Result<T, symarc::model::Error>,
    ) -> PyResult<T> {
        let filters = Vec::from_iter(filters.iter().map(|filter| filter.get().0.clone()));
        apply(&self.inner, &filters).map_err(wrong_value)
    }

    fn symbols<'py>(&self, py: Python<'py>, symbols: &[symarc::Symbol]) -> Tuple<'py> {
        value::tuple(py, symbols, |py, symbol| items::symbol(py, symbol, self.convention))
    }
}

#[pyclass(frozen, module = "symarc._native")]
pub(crate) struct Row(symarc::LineRow);

#[pymethods]
impl Row {
    #[new]
    fn new(row: &Bound<'_, PyAny>) -> PyResult<Self> {
        given::row(row).map(Self)
    }

    fn is_valid(&self) -> bool {
        self.0.is_valid()
    }

    fn precedes(&self, other: &Self) -> bool {
        self.0 < other.0
    }

    fn cpp_eq(&self, other: &Self) -> bool {
        self.0.cpp_eq(&other.0)
    }

    fn cpp_lt(&self, other: &Self) -> bool {
        self.0.cpp_lt(&other.0)
    }
}

#[pyclass(frozen, module = "symarc._native")]
pub(crate) struct Inline(symarc::InlinedSymbol);

#[pymethods]
impl Inline {
    #[new]
    fn new(inline: &Bound<'_, PyAny>) -> PyResult<Self> {
        given::inline(inline).map(Self)
    }

    fn precedes(&self, other: &Self) -> bool {
        self.0 < other.0
    }
}

#[pyclass(frozen, module = "symarc._native")]
pub(crate) struct Filter(ScopeFilter);

#[pymethods]
impl Filter {
    #[new]
    fn new(mode: &str, scopes: Vec<String>, expressions: Vec<Vec<u8>>) -> PyResult<Self> {
        let modes = [("include", FilterMode::Include), ("exclude", FilterMode::Exclude)];
        let mut scope = Scope::from_bits(0);
        for name in scopes {
            let known = [
                ("function", Scope::FUNCTION),
                ("source", Scope::SOURCE),
                ("binary", Scope::BINARY),
            ];
            scope = scope | arguments::one_of("scope", &name, known)?;
        }
        let filter =
            ScopeFilter::any_of(arguments::one_of("mode", mode, modes)?, scope, expressions);
        filter.map(Self).map_err(wrong_value)
    }

    fn passes(&self, text: &[u8]) -> PyResult<bool> {
        self.0.passes(text).map_err(wrong_value)
    }
}

#[pyfunction]
pub(crate) fn readable_name<'py>(py: Python<'py>, name: &[u8]) -> PyResult<Bound<'py, PyString>> {
    work::choose_demangler();
    readable(py, name)
}
