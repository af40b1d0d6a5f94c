//! Work on many files.

use std::io;
use std::sync::{Arc, OnceLock};

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use symarc::WarningKind;

use crate::arguments::{self, path_of};
use crate::columns::Columns;
use crate::document::Document;
use crate::loader::Loader;
use crate::output::Output;
use crate::{error, value, warning, work};

/// A job that is run once.
///
/// The library's job cannot be told to stop. So after an exception it is told that each remaining
/// input cannot be opened, and its outcome is dropped.
#[pyclass(frozen, module = "symarc._native")]
pub(crate) struct Job {
    inner: symarc::Job,
    /// What a signal's handler or `on_error` has raised between two inputs.
    interruption: Arc<OnceLock<PyErr>>,
}

#[pymethods]
impl Job {
    #[new]
    fn new(
        loader: &Loader,
        paths: Vec<Vec<u8>>,
        on_error: Option<Py<PyAny>>,
        symbols_only: bool,
    ) -> Self {
        let interruption = Arc::new(OnceLock::new());
        let mut inner = symarc::Job::new(loader.inner.clone(), paths.iter().map(|it| path_of(it)))
            .threads(loader.threads)
            .symbols_only(symbols_only);

        let raised = interruption.clone();
        inner = inner.on_progress(move |_, _| {
            if let Err(exception) = Python::attach(|py| py.check_signals()) {
                raised.get_or_init(|| exception);
            }
        });
        let (raised, loader) = (interruption.clone(), loader.clone());
        inner = inner.open_with(move |path| match raised.get() {
            None => loader.open(path, None),
            Some(_) => Err(io::Error::from(io::ErrorKind::Interrupted).into()),
        });
        if let Some(on_error) = on_error {
            let raised = interruption.clone();
            inner = inner.keep_going(move |error| {
                if raised.get().is_some() {
                    return;
                }
                Python::attach(|py| {
                    let outcome = error::exception(py, error)
                        .and_then(|it| warning::set_aside(|| on_error.call1(py, (it,))));
                    if let Err(exception) = outcome {
                        raised.get_or_init(|| exception);
                    }
                });
            });
        }
        Self { inner, interruption }
    }

    /// Saves a document that was made of this job's inputs.
    fn save(&self, py: Python<'_>, document: &Document, output: &Output) -> PyResult<()> {
        output.save_by(py, |buffer| match buffer {
            Some(buffer) => output.inner.write(&output.path, buffer, &document.0),
            None => self.inner.save(&output.path, &output.inner, &document.0),
        })
    }

    fn columns<'py>(&self, py: Python<'py>, table: &str) -> PyResult<Bound<'py, PyDict>> {
        let table = arguments::flat_table(table)?;
        let mut columns = Columns::new(table);
        self.run(py, || self.inner.for_each_row(table, |row| columns.add_row(row)))?;
        columns.into_python(py)
    }

    fn merge(&self, py: Python<'_>) -> PyResult<Document> {
        self.run(py, || self.inner.merge()).map(Document)
    }

    fn merge_tables(&self, py: Python<'_>) -> PyResult<Document> {
        self.run(py, || self.inner.merge_tables()).map(|table| Document(table.into()))
    }

    fn merge_profiles(&self, py: Python<'_>) -> PyResult<Document> {
        self.run(py, || self.inner.merge_profiles()).map(|profile| Document(profile.into()))
    }

    /// Gives the output of each input that was converted, and the inputs that were salvaged.
    fn convert<'py>(
        &self,
        py: Python<'py>,
        folder: &[u8],
        output: &Output,
    ) -> PyResult<(Bound<'py, PyDict>, Vec<Bound<'py, PyString>>)> {
        let (written, salvaged) = self.run(py, || {
            let written = self.inner.convert(path_of(folder), &output.inner)?;
            Ok((written, warning::take_paths(WarningKind::Salvaged)))
        })?;
        let outputs = PyDict::new(py);
        for (input, output) in &written {
            outputs.set_item(value::path(py, input), value::path(py, output))?;
        }
        Ok((outputs, salvaged.iter().map(|input| value::path(py, input)).collect()))
    }
}

impl Job {
    fn run<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce() -> Result<T, symarc::Error> + Send,
    ) -> PyResult<T> {
        let outcome = work::run(py, work);
        match self.interruption.get() {
            Some(exception) => Err(exception.clone_ref(py)),
            None => outcome,
        }
    }
}
