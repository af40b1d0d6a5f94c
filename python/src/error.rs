//! Turns the library's error into a `symarc.Error`.

use std::io;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use symarc::{Error, ErrorKind, Position, Remedy};

use crate::value;

pub(crate) fn to_raise(py: Python<'_>, error: &Error) -> PyErr {
    match exception(py, error) {
        Ok(exception) => PyErr::from_value(exception),
        Err(failure) => failure,
    }
}

pub(crate) fn exception<'py>(py: Python<'py>, error: &Error) -> PyResult<Bound<'py, PyAny>> {
    let attributes = PyDict::new(py);
    attributes.set_item("kind", error.kind().name())?;
    attributes.set_item("path", error.path().map(|path| value::path(py, path)))?;
    attributes.set_item("field", error.field())?;
    match error.position() {
        Some(Position::Text { line, column }) => {
            attributes.set_item("line", line)?;
            attributes.set_item("column", column)?;
        }
        Some(Position::Byte(offset)) => attributes.set_item("offset", offset)?,
        _ => {}
    }
    let message = match error.remedy() {
        Some(Remedy::PickCodeObject) => format!("{error} (give gpu=)"),
        Some(Remedy::PickBinary) => format!("{error} (give binary_scope=)"),
        Some(Remedy::Force) => format!("{error} (force=True writes it all the same)"),
        _ => error.to_string(),
    };
    py.import("symarc._errors")?.call_method1("make_error", (message, errno(error), attributes))
}

/// The system's number for an I/O error. Some of the library's have only a kind.
fn errno(error: &Error) -> Option<i32> {
    let ErrorKind::Io(kind) = error.kind() else { return None };
    let cause = std::error::Error::source(error).and_then(|it| it.downcast_ref::<io::Error>());
    if let Some(number) = cause.and_then(io::Error::raw_os_error) {
        return Some(number);
    }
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
