//! Checks and converts single arguments.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use pyo3::buffer::PyBuffer;
use pyo3::exceptions::{PyMemoryError, PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyMemoryView, PyString};
use symarc::{AddressKind, AddressRange, FlatTable, StoreLayout, XmlRoot};

use crate::error::wrong_value;

/// A path, which the Python half gives as bytes.
pub(crate) struct FilePath(pub(crate) PathBuf);

impl FromPyObject<'_, '_> for FilePath {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        Ok(Self(OsStr::from_bytes(object.extract()?).into()))
    }
}

/// What `name_and_content` in `_arguments.py` gives: a path, or an open file's name and bytes.
pub(crate) struct Input {
    pub(crate) name: PathBuf,
    pub(crate) content: Option<Vec<u8>>,
}

impl Input {
    pub(crate) fn at(path: &Path) -> Self {
        Self { name: path.to_owned(), content: None }
    }
}

impl FromPyObject<'_, '_> for Input {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let (FilePath(name), content) = object.extract()?;
        Ok(Self { name, content })
    }
}

/// An argument that [`address`] reads.
pub(crate) struct Address(pub(crate) u64);

impl FromPyObject<'_, '_> for Address {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        address(&object).map(Self)
    }
}

/// Takes anything that has `__index__`, as numpy's integers do.
pub(crate) fn address(number: &Bound<'_, PyAny>) -> PyResult<u64> {
    number.extract().map_err(|error: PyErr| {
        if error.is_instance_of::<PyOverflowError>(number.py()) {
            PyOverflowError::new_err("an address must be from 0 to 2**64 - 1")
        } else {
            error
        }
    })
}

pub(crate) fn range(low: Address, high: Address) -> PyResult<AddressRange> {
    AddressRange::new(low.0, high.0).map_err(wrong_value)
}

/// Any iterable of integers. A view of 64-bit ones, as `as_addresses` makes of an array, is copied whole.
pub(crate) fn addresses(iterable: &Bound<'_, PyAny>) -> PyResult<Vec<u64>> {
    if iterable.is_instance_of::<PyMemoryView>()
        && let Ok(buffer) = PyBuffer::<u64>::get(iterable)
        && buffer.dimensions() == 1
        && matches!(buffer.format().to_bytes(), b"L" | b"Q")
    {
        return buffer.to_vec(iterable.py());
    }
    // These can be iterated over too, and each byte would get an answer.
    if iterable.is_instance_of::<PyBytes>()
        || iterable.is_instance_of::<PyByteArray>()
        || iterable.is_instance_of::<PyString>()
    {
        let name = iterable.get_type().name()?;
        return Err(PyTypeError::new_err(format!("expected addresses as integers, not {name}")));
    }
    let mut all = Vec::new();
    for number in iterable.try_iter()? {
        // An endless iterable must end in Ctrl-C or an exception, and not in an abort.
        iterable.py().check_signals()?;
        all.try_reserve(1).map_err(|_| PyMemoryError::new_err("too many addresses"))?;
        all.push(address(&number?)?);
    }
    Ok(all)
}

/// Each address with its kind. In a call stack, the first one's differs from the others'.
pub(crate) fn with_kinds(
    iterable: &Bound<'_, PyAny>,
    first_kind: &str,
    other_kind: &str,
) -> PyResult<Vec<(u64, AddressKind)>> {
    let others = std::iter::repeat(address_kind(other_kind)?);
    let kinds = std::iter::once(address_kind(first_kind)?).chain(others);
    Ok(addresses(iterable)?.into_iter().zip(kinds).collect())
}

pub(crate) fn build_id(hex: &str) -> PyResult<Vec<u8>> {
    symarc::parse_build_id(hex).map_err(wrong_value)
}

pub(crate) fn layout(name: &str) -> PyResult<StoreLayout> {
    one_of(
        "layout",
        name,
        [("breakpad", StoreLayout::Breakpad), ("build-id", StoreLayout::BuildId)],
    )
}

pub(crate) fn address_kind(name: &str) -> PyResult<AddressKind> {
    let kinds = [("instruction", AddressKind::Instruction), ("return", AddressKind::Return)];
    one_of("kind", name, kinds)
}

pub(crate) fn xml_root(name: &str) -> PyResult<XmlRoot> {
    one_of("XML root", name, [("timemory_xml", XmlRoot::Timemory), ("cereal", XmlRoot::Cereal)])
}

pub(crate) fn flat_table(name: &str) -> PyResult<FlatTable> {
    one_of("table", name, FlatTable::ALL.iter().map(|&table| (table.name(), table)))
}

pub(crate) fn class_version(version: Option<i64>) -> PyResult<Option<u32>> {
    match version {
        None => Ok(None),
        Some(known @ (0 | 1)) => Ok(Some(known as u32)),
        Some(_) => Err(PyValueError::new_err("class_version must be 0, 1 or None")),
    }
}

/// The choice that has this name. `what` is for the error, which lists the names.
pub(crate) fn one_of<T>(
    what: &str,
    name: &str,
    choices: impl IntoIterator<Item = (&'static str, T)>,
) -> PyResult<T> {
    let mut others = Vec::new();
    for (its_name, choice) in choices {
        if its_name == name {
            return Ok(choice);
        }
        others.push(its_name);
    }
    let others = others.join(", ");
    Err(PyValueError::new_err(format!("unknown {what} {name:?}; expected one of {others}")))
}
