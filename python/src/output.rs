//! How files are written.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use symarc::{Compression, Convention, Saved, WarningKind, WriteOptions, printable};

use crate::arguments::{self, FilePath};
use crate::error::Failure;
use crate::{warning, work};

/// A format, and the file to write it to.
#[pyclass(frozen, module = "symarc._native")]
pub(crate) struct Output {
    pub(crate) inner: symarc::Output,
    /// For an open file, this is only a name for messages.
    path: PathBuf,
    open_file: Option<Py<PyAny>>,
}

#[pymethods]
impl Output {
    /// What `format` leaves open is told by the extensions of `path`.
    #[new]
    fn new(
        path: FilePath,
        open_file: Option<Py<PyAny>>,
        format: Option<&str>,
        compact: bool,
        class_version: Option<i64>,
        xml_root: &str,
        rocprof: bool,
    ) -> PyResult<Self> {
        let path = path.0;
        let output = match format {
            Some(format) => named(format, &path)?,
            None => symarc::Output::from_path(&path).ok_or_else(|| {
                let path = printable(path.as_os_str().as_bytes());
                PyValueError::new_err(format!(
                    "{path}: its extension names no format; give format= as {}",
                    symarc::Output::EXTENSIONS
                ))
            })?,
        };
        let style =
            WriteOptions::default().compact(compact).xml_root(arguments::xml_root(xml_root)?);
        let convention = if rocprof { Convention::Rocprof } else { Convention::Symarc };
        let class_version = arguments::class_version(class_version)?;
        let inner = output.write_options(style).prepared_for(convention, class_version);
        Ok(Self { inner, path, open_file })
    }
}

impl Output {
    /// `write` gets the format and the path. If the file is an open one, it also gets a buffer to fill.
    pub(crate) fn save_by(
        &self,
        py: Python<'_>,
        write: impl FnOnce(&symarc::Output, &Path, Option<&mut Vec<u8>>) -> Result<Saved, Failure>
        + Send
        + 'static,
    ) -> PyResult<()> {
        let (format, path) = (self.inner.clone(), self.path.clone());
        let open_file = self.open_file.as_ref().map(|file| file.clone_ref(py));
        work::run(py, move || {
            let mut buffer = Vec::new();
            let saved = write(&format, &path, open_file.is_some().then_some(&mut buffer))?;
            if let Some(file) = open_file {
                work::ask_caller(move |py| file.call_method1(py, "write", (buffer,)).map(drop));
            }
            warn_of(&path, &saved);
            Ok(())
        })
    }
}

fn named(format: &str, path: &Path) -> PyResult<symarc::Output> {
    let Some(output) = symarc::Output::from_extension(format) else {
        return Err(PyValueError::new_err(format!(
            "unknown format {format:?}; expected {}",
            symarc::Output::EXTENSIONS
        )));
    };
    let compression = output.compression().or(Compression::from_path(path));
    Ok(output.compressed(compression))
}

/// Warns of what the file `path` leaves out.
fn warn_of(path: &Path, saved: &Saved) {
    saved.warnings.iter().for_each(warning::keep);
    if !saved.losses.is_empty() {
        let losses = Vec::from_iter(saved.losses.iter().map(ToString::to_string)).join("; ");
        let name = printable(path.as_os_str().as_bytes());
        let message = format!("{name}: class version 0 drops: {losses}");
        warning::keep_message(WarningKind::Dropped, path, message);
    }
}
