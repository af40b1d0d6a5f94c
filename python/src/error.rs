//! Turns the library's errors into a `symarc.Error`.

use std::io;
use std::path::Path;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use symarc::{Error, ErrorKind, Position, Remedy};

use crate::value;

/// Why some work has failed. It becomes an exception once the GIL is held again.
pub(crate) enum Failure {
    Library(Error),
    Profile(symarc_profiles::Error),
    /// An argument has turned out not to suit its file.
    Argument(&'static str),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Library(error)
    }
}

impl From<symarc_profiles::Error> for Failure {
    fn from(error: symarc_profiles::Error) -> Self {
        Self::Profile(error)
    }
}

impl Failure {
    pub(crate) fn into_exception(self, py: Python<'_>) -> PyErr {
        let made = match self {
            Self::Library(error) => exception(py, &error),
            Self::Profile(error) => profile_exception(py, &error),
            Self::Argument(message) => return wrong_value(message),
        };
        made.map_or_else(|failure| failure, PyErr::from_value)
    }
}

/// For what the library refuses of an argument itself, and not of a file.
pub(crate) fn wrong_value(error: impl ToString) -> PyErr {
    PyValueError::new_err(error.to_string())
}

pub(crate) fn exception<'py>(py: Python<'py>, error: &Error) -> PyResult<Bound<'py, PyAny>> {
    let attributes = attributes(py, error.kind(), error.path(), error.position())?;
    attributes.set_item("field", error.field())?;
    let message = match error.remedy() {
        Some(Remedy::PickCodeObject) => format!("{error} (give gpu=)"),
        Some(Remedy::PickBinary) => format!("{error} (give binary_scope=)"),
        Some(Remedy::Symbolize) => format!("{error} (symarc.symbolize names them)"),
        Some(Remedy::Force) => format!("{error} (force=True writes it all the same)"),
        _ => error.to_string(),
    };
    let cause = std::error::Error::source(error).and_then(|it| it.downcast_ref::<io::Error>());
    let errno = cause.and_then(io::Error::raw_os_error).or(errno_of(error.kind()));
    make_error(message, errno, attributes)
}

pub(crate) fn profile_exception<'py>(
    py: Python<'py>,
    error: &symarc_profiles::Error,
) -> PyResult<Bound<'py, PyAny>> {
    let attributes = attributes(py, error.kind(), error.path(), error.position())?;
    make_error(error.to_string(), errno_of(error.kind()), attributes)
}

fn make_error(
    message: String,
    errno: Option<i32>,
    attributes: Bound<'_, PyDict>,
) -> PyResult<Bound<'_, PyAny>> {
    let errors = attributes.py().import("symarc._errors")?;
    errors.call_method1("make_error", (message, errno, attributes))
}

fn attributes<'py>(
    py: Python<'py>,
    kind: ErrorKind,
    path: Option<&Path>,
    position: Option<Position>,
) -> PyResult<Bound<'py, PyDict>> {
    let attributes = PyDict::new(py);
    attributes.set_item("kind", kind.name())?;
    attributes.set_item("path", path.map(|path| value::path(py, path)))?;
    match position {
        Some(Position::Text { line, column }) => {
            attributes.set_item("line", line)?;
            attributes.set_item("column", column)?;
        }
        Some(Position::Byte(offset)) => attributes.set_item("offset", offset)?,
        _ => {}
    }
    Ok(attributes)
}

/// The system's number for an I/O error that has only a kind.
fn errno_of(kind: ErrorKind) -> Option<i32> {
    let ErrorKind::Io(kind) = kind else { return None };
    Some(match kind {
        io::ErrorKind::NotFound => libc::ENOENT,
        io::ErrorKind::PermissionDenied => libc::EACCES,
        io::ErrorKind::IsADirectory => libc::EISDIR,
        io::ErrorKind::NotADirectory => libc::ENOTDIR,
        io::ErrorKind::BrokenPipe => libc::EPIPE,
        io::ErrorKind::StorageFull => libc::ENOSPC,
        io::ErrorKind::InvalidInput => libc::EINVAL,
        _ => libc::EIO,
    })
}
