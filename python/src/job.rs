//! Work on many files.

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use symarc::{Stop, TableColumns, WarningKind};

use crate::arguments::{self, FilePath, Input};
use crate::document::Document;
use crate::loader::Loader;
use crate::output::Output;
use crate::{columns, error, value, warning, work};

#[pyclass(frozen, from_py_object, module = "symarc._native")]
#[derive(Clone)]
pub(crate) struct Job(pub(crate) Arc<symarc::Job>);

#[pymethods]
impl Job {
    #[new]
    fn new(
        loader: Loader,
        paths: Vec<FilePath>,
        on_error: Option<Py<PyAny>>,
        symbols_only: bool,
    ) -> Self {
        let job = symarc::Job::new(loader.inner.clone(), paths.iter().map(|path| &path.0))
            .threads(loader.threads)
            .symbols_only(symbols_only)
            .open_with(move |path| loader.open(Input::at(path)));
        let Some(on_error) = on_error.map(Arc::new) else { return Self(job.into()) };
        let job = job.keep_going(move |error| {
            let (on_error, error) = (on_error.clone(), error.clone());
            work::ask_caller(move |py| {
                on_error.call1(py, (error::exception(py, &error)?,)).map(drop)
            });
        });
        Self(job.into())
    }

    /// Saves a document that was made of this job's inputs.
    fn save(&self, py: Python<'_>, document: Document, output: &Output) -> PyResult<()> {
        let job = self.0.clone();
        output.save_by(py, move |format, path, buffer| match buffer {
            Some(buffer) => Ok(format.write(path, buffer, &document.0)?),
            None => Ok(job.save(path, format, &document.0)?),
        })
    }

    fn columns<'py>(&self, py: Python<'py>, table: &str) -> PyResult<Bound<'py, PyDict>> {
        let table = arguments::flat_table(table)?;
        let filled = self.run(py, move |job| {
            let mut columns = TableColumns::new(table);
            job.for_each_row(table, |row| Stop::check().map(|()| columns.add_row(row)))?;
            Ok(columns.finish().collect())
        });
        columns::of_table(py, filled?)
    }

    fn merge(&self, py: Python<'_>) -> PyResult<Document> {
        self.run(py, |job| job.merge()).map(Document::of)
    }

    fn merge_tables(&self, py: Python<'_>) -> PyResult<Document> {
        self.run(py, |job| job.merge_tables()).map(Document::of)
    }

    fn merge_profiles(&self, py: Python<'_>) -> PyResult<Document> {
        self.run(py, |job| job.merge_profiles()).map(Document::of)
    }

    /// Gives the output of each input that was converted, and the inputs that were salvaged.
    fn write_each<'py>(
        &self,
        py: Python<'py>,
        folder: FilePath,
        output: &Output,
        layout: Option<&str>,
        of_binaries: bool,
    ) -> PyResult<(Bound<'py, PyDict>, Vec<Bound<'py, PyString>>)> {
        let (layout, format) = (layout.map(arguments::layout).transpose()?, output.inner.clone());
        let (written, salvaged) = self.run(py, move |job| {
            let job = layout.into_iter().fold(job, symarc::Job::layout);
            let written = if of_binaries {
                job.extract(folder.0, &format)?
            } else {
                job.convert(folder.0, &format)?
            };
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
    fn run<T: Send + 'static>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(symarc::Job) -> Result<T, symarc::Error> + Send + 'static,
    ) -> PyResult<T> {
        let job = symarc::Job::clone(&self.0);
        work::run(py, move || Ok(work(job)?))
    }
}
