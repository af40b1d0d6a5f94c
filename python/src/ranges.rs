//! The operations on ranges of addresses.

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use symarc::{AddressMultirange, AddressRange};

use crate::arguments::{self, Address};
use crate::error::wrong_value;
use crate::value::{self, Object, class};
use crate::{given, items};

/// A copy of the dataclass, made for one call.
#[pyclass(frozen, module = "symarc._native")]
pub(crate) struct Range(AddressRange);

#[pymethods]
impl Range {
    #[new]
    fn new(range: &Bound<'_, PyAny>) -> PyResult<Self> {
        given::range(range).map(Self)
    }

    /// Refuses ends that are out of order, except those of a range that the C++ has not set yet.
    #[staticmethod]
    fn check(low: Address, high: Address) -> PyResult<()> {
        if AddressRange::from(low.0..high.0) == AddressRange::default() {
            return Ok(());
        }
        arguments::range(low, high).map(drop)
    }

    fn is_range(&self) -> bool {
        self.0.is_range()
    }

    fn is_valid(&self) -> bool {
        self.0.is_valid()
    }

    fn size(&self) -> u64 {
        self.0.len()
    }

    fn cpp_size(&self) -> u64 {
        self.0.cpp_size()
    }

    fn contains(&self, other: Member) -> bool {
        match other {
            Member::Address(address) => self.0.contains(address),
            Member::Range(range) => self.0.contains_range(range),
        }
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.0.overlaps(other.0)
    }

    fn cpp_overlaps(&self, other: &Self) -> bool {
        self.0.cpp_overlaps(other.0)
    }

    fn is_contiguous_with(&self, other: &Self) -> bool {
        self.0.is_contiguous_with(other.0)
    }

    fn precedes(&self, other: &Self) -> bool {
        self.0 < other.0
    }

    fn cpp_lt(&self, other: &Self) -> bool {
        self.0.cpp_lt(other.0)
    }

    fn cpp_gt(&self, other: &Self) -> bool {
        self.0.cpp_gt(other.0)
    }

    fn merge<'py>(&self, py: Python<'py>, other: &Self) -> Object<'py> {
        items::range(py, self.0.merged(other.0).map_err(wrong_value)?)
    }

    fn shifted_up<'py>(&self, py: Python<'py>, offset: Address) -> Object<'py> {
        items::range(py, self.0.shifted_up(offset.0))
    }

    fn shifted_down<'py>(&self, py: Python<'py>, offset: Address) -> Object<'py> {
        items::range(py, self.0.shifted_down(offset.0))
    }

    fn text(&self) -> String {
        self.0.to_string()
    }
}

#[pyclass(frozen, module = "symarc._native")]
pub(crate) struct Multirange(AddressMultirange);

#[pymethods]
impl Multirange {
    #[new]
    fn new(members: Vec<Member>) -> Self {
        let mut all = AddressMultirange::default();
        for member in members {
            match member {
                Member::Address(address) => all.insert(address),
                Member::Range(range) => all.insert_range(range),
            }
        }
        Self(all)
    }

    fn coarse<'py>(&self, py: Python<'py>) -> Object<'py> {
        items::range(py, self.0.coarse())
    }

    fn ranges<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        value::tuple(py, self.0.ranges(), items::range)
    }

    fn contains(&self, other: Member) -> bool {
        match other {
            Member::Address(address) => self.0.contains(address),
            Member::Range(range) => self.0.contains_range(range),
        }
    }
}

/// An argument that is an integer or an `AddressRange`.
enum Member {
    Address(u64),
    Range(AddressRange),
}

impl FromPyObject<'_, '_> for Member {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if object.is_instance(class!(object.py(), "symarc", AddressRange)?)? {
            given::range(&object).map(Self::Range)
        } else {
            arguments::address(&object).map(Self::Address)
        }
    }
}
