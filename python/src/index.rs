//! Lookups in one binary.

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyTuple};
use symarc::{AddressKind, AddressRange, FrameColumns, Frames, SourceKind};

use crate::arguments::{self, Input};
use crate::error::Failure;
use crate::frames::FrameLists;
use crate::loader::Loader;
use crate::value::{self, Object, readable, text, value};
use crate::{columns, items, work};

#[pyclass(frozen, module = "symarc._native")]
pub(crate) struct Index(symarc::Index);

#[pymethods]
impl Index {
    #[staticmethod]
    fn open(py: Python<'_>, loader: Loader, input: Input) -> PyResult<Self> {
        work::run(py, move || {
            let source = loader.open_one(input)?;
            if loader.has_remaps && source.kind() == SourceKind::Index {
                let message = "remap does not apply to an index; give it when the index is made";
                return Err(Failure::Argument(message));
            }
            Ok(Self(loader.inner.index(source)?))
        })
    }

    #[staticmethod]
    fn open_build_id(py: Python<'_>, loader: Loader, build_id: &str) -> PyResult<Self> {
        let build_id = arguments::build_id(build_id)?;
        work::run(py, move || Ok(Self(loader.inner.index_by_build_id(&build_id)?)))
    }

    fn to_bytes<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, self.0.as_bytes())
    }

    fn binary<'py>(&self, py: Python<'py>) -> Object<'py> {
        items::binary(py, self.0.binary())
    }

    /// This keeps the GIL, since getting that back can take far longer than a lookup.
    fn lookup<'py>(
        &self,
        address: &Bound<'py, PyAny>,
        kind: &str,
    ) -> PyResult<Bound<'py, PyTuple>> {
        let mut lists = FrameLists::default();
        lists.add(self.frames(arguments::address(address)?, arguments::address_kind(kind)?));
        Ok(lists.into_python(address.py())?.swap_remove(0))
    }

    fn lookup_all<'py>(
        &self,
        addresses: &Bound<'py, PyAny>,
        first_kind: &str,
        other_kind: &str,
    ) -> PyResult<Vec<Bound<'py, PyTuple>>> {
        let asked = arguments::with_kinds(addresses, first_kind, other_kind)?;
        FrameLists::of_all(addresses.py(), &asked, |&(address, kind)| self.frames(address, kind))
    }

    fn lookup_columns<'py>(
        &self,
        addresses: &Bound<'py, PyAny>,
        kind: &str,
    ) -> PyResult<Bound<'py, PyDict>> {
        let (py, index, kind) = (addresses.py(), self.0.clone(), arguments::address_kind(kind)?);
        let addresses = arguments::addresses(addresses)?;
        let frames = work::run(py, move || Ok(FrameColumns::of_index(&index, &addresses, kind)?));
        columns::of_frames(py, frames?)
    }

    fn find<'py>(&self, py: Python<'py>, query: Vec<u8>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let index = self.0.clone();
        let all =
            work::run(py, move || Ok(Vec::from_iter(index.find(&query).iter().map(Found::of))));
        value::all(py, all?, |py, found| {
            value!(
                py,
                "symarc",
                Found {
                    low: found.address.low,
                    high: found.address.high,
                    function: readable(py, &found.function)?,
                    mangled: text(py, &found.function)?,
                    inlined_into: found.inlined_into.map(|it| readable(py, &it)).transpose()?,
                    file: text(py, &found.file)?,
                    line: found.line,
                }
            )
        })
    }

    fn address_at_offset(&self, file_offset: u64) -> Option<u64> {
        self.0.address_at_offset(file_offset)
    }
}

impl Index {
    fn frames(&self, address: u64, kind: AddressKind) -> Frames<'_> {
        match kind.binary_address(address, 0, self.0.binary()) {
            Some(address) => self.0.lookup(address),
            None => Frames::default(),
        }
    }
}

/// The library's, with texts of its own, so that a worker can hand it over.
struct Found {
    address: AddressRange,
    function: Vec<u8>,
    inlined_into: Option<Vec<u8>>,
    file: Vec<u8>,
    line: u32,
}

impl Found {
    fn of(found: &symarc::Found<'_>) -> Self {
        let &symarc::Found { address, function, inlined_into, file, line, .. } = found;
        let inlined_into = inlined_into.map(Vec::from);
        Self { address, function: function.into(), inlined_into, file: file.into(), line }
    }
}
