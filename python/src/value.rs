//! Makes Python's strings, and the dataclasses of the Python half.

use std::path::Path;

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};

/// Calls a dataclass with keywords: `value!(py, "symarc._data", Binary { path: …, … })`.
macro_rules! value {
    ($py:expr, $module:literal, $class:ident { $($field:ident: $content:expr,)* }) => {{
        use pyo3::sync::PyOnceLock;
        use pyo3::types::{PyDict, PyType};

        static CLASS: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        let fields = PyDict::new($py);
        $(fields.set_item(pyo3::intern!($py, stringify!($field)), $content)?;)*
        CLASS.import($py, $module, stringify!($class))?.call((), Some(&fields))
    }};
}
pub(crate) use value;

/// A name or a path from inside a file. Bytes that are not UTF-8 become lone surrogates.
pub(crate) fn text<'py>(py: Python<'py>, bytes: &[u8]) -> PyResult<Bound<'py, PyString>> {
    match str::from_utf8(bytes) {
        Ok(valid) => Ok(PyString::new(py, valid)),
        Err(_) => {
            let bytes = PyBytes::new(py, bytes);
            PyString::from_encoded_object(&bytes, Some(c"utf-8"), Some(c"surrogateescape"))
        }
    }
}

/// A path of this machine, as `os.fsdecode` gives it.
pub(crate) fn path<'py>(py: Python<'py>, path: &Path) -> Bound<'py, PyString> {
    let Ok(decoded) = path.as_os_str().into_pyobject(py);
    decoded
}
