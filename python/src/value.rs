//! Makes Python's strings, and the dataclasses of the Python half.

use std::path::Path;

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyString, PyTuple, PyType};

/// Any Python object, or the exception in making it.
pub(crate) type Object<'py> = PyResult<Bound<'py, PyAny>>;

/// A class of the Python half: `class!(py, "symarc", Binary)`.
macro_rules! class {
    ($py:expr, $module:literal, $class:ident) => {{
        static CLASS: pyo3::sync::PyOnceLock<Py<pyo3::types::PyType>> =
            pyo3::sync::PyOnceLock::new();
        CLASS.import($py, $module, stringify!($class))
    }};
}
pub(crate) use class;

/// Makes a dataclass of all its fields: `value!(py, "symarc", Binary { path: …, … })`.
///
/// As when it is unpickled, its `__init__` is not called. That checks what a user gives, and a file may
/// hold what it would refuse.
macro_rules! value {
    ($py:expr, $module:literal, $class:ident { $($field:ident: $content:expr),* $(,)? }) => {{
        let blank = $crate::value::Blank::new($crate::value::class!($py, $module, $class)?)?;
        $(blank.set(pyo3::intern!($py, stringify!($field)), $content)?;)*
        PyResult::Ok(blank.0)
    }};
}
pub(crate) use value;

/// An instance of a frozen dataclass, whose fields are still to be set.
pub(crate) struct Blank<'py>(pub(crate) Bound<'py, PyAny>);

impl<'py> Blank<'py> {
    pub(crate) fn new(class: &Bound<'py, PyType>) -> PyResult<Self> {
        class.call_method1(pyo3::intern!(class.py(), "__new__"), (class,)).map(Self)
    }

    pub(crate) fn set(
        &self,
        field: &Bound<'py, PyString>,
        content: impl IntoPyObject<'py>,
    ) -> PyResult<()> {
        static SETTER: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let py = self.0.py();
        let find = || py.get_type::<PyAny>().getattr("__setattr__").map(Bound::unbind);
        SETTER.get_or_try_init(py, find)?.bind(py).call1((&self.0, field, content)).map(drop)
    }
}

/// What `convert` makes of each item. Ctrl-C ends it, however many there are.
pub(crate) fn all<'py, T, U>(
    py: Python<'py>,
    items: impl IntoIterator<Item = T>,
    mut convert: impl FnMut(Python<'py>, T) -> PyResult<U>,
) -> PyResult<Vec<U>> {
    items.into_iter().map(|item| py.check_signals().and_then(|()| convert(py, item))).collect()
}

/// [`all`], as a tuple.
pub(crate) fn tuple<'py, T, U: IntoPyObject<'py>>(
    py: Python<'py>,
    items: impl IntoIterator<Item = T>,
    convert: impl FnMut(Python<'py>, T) -> PyResult<U>,
) -> PyResult<Bound<'py, PyTuple>> {
    PyTuple::new(py, all(py, items, convert)?)
}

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

/// A function's name, demangled.
pub(crate) fn readable<'py>(py: Python<'py>, name: &[u8]) -> PyResult<Bound<'py, PyString>> {
    crate::frames::NAMES.with_readable_name(name, |readable| text(py, readable))
}

/// A path of this machine, as `os.fsdecode` gives it.
pub(crate) fn path<'py>(py: Python<'py>, path: &Path) -> Bound<'py, PyString> {
    let Ok(decoded) = path.as_os_str().into_pyobject(py);
    decoded
}
