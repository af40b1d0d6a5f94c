//! Checks and converts single arguments.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use pyo3::exceptions::{PyMemoryError, PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyString};
use symarc::{AddressKind, FlatTable, XmlRoot};

pub(crate) fn path_of(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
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

/// Each address with its kind. In a call stack, the first one's differs from the others'.
pub(crate) fn addresses(
    iterable: &Bound<'_, PyAny>,
    first_kind: &str,
    other_kind: &str,
) -> PyResult<Vec<(u64, AddressKind)>> {
    // These can be iterated over too, and each byte would get an answer.
    if iterable.is_instance_of::<PyBytes>()
        || iterable.is_instance_of::<PyByteArray>()
        || iterable.is_instance_of::<PyString>()
    {
        let name = iterable.get_type().name()?;
        return Err(PyTypeError::new_err(format!("expected addresses as integers, not {name}")));
    }
    let (first_kind, other_kind) = (address_kind(first_kind)?, address_kind(other_kind)?);
    let mut all = Vec::new();
    for number in iterable.try_iter()? {
        // An endless iterable must end in Ctrl-C or an exception, and not in an abort.
        iterable.py().check_signals()?;
        all.try_reserve(1).map_err(|_| PyMemoryError::new_err("too many addresses"))?;
        let kind = if all.is_empty() { first_kind } else { other_kind };
        all.push((address(&number?)?, kind));
    }
    Ok(all)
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
