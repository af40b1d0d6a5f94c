//! Lookups in one binary.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use symarc::{AddressKind, Frames, SourceKind, readable_name};

use crate::arguments;
use crate::frames::FrameLists;
use crate::loader::Loader;
use crate::value::{text, value};
use crate::{items, work};

#[pyclass(frozen, module = "symarc._native")]
pub(crate) struct Index(symarc::Index);

#[pymethods]
impl Index {
    #[staticmethod]
    fn open(
        py: Python<'_>,
        loader: &Loader,
        name: &[u8],
        content: Option<&[u8]>,
    ) -> PyResult<Self> {
        let source = loader.open_one(py, name, content)?;
        if loader.has_remaps && source.kind() == SourceKind::Index {
            let message = "remap does not apply to an index; give it when the index is made";
            return Err(PyValueError::new_err(message));
        }
        work::run(py, || loader.inner.index(source)).map(Self)
    }

    #[staticmethod]
    fn open_build_id(py: Python<'_>, loader: &Loader, build_id: &str) -> PyResult<Self> {
        let build_id = symarc::parse_build_id(build_id)
            .map_err(|error| PyValueError::new_err(error.to_string()))?;
        work::run(py, || loader.inner.index_by_build_id(&build_id)).map(Self)
    }

    fn binary<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        items::binary(py, self.0.binary())
    }

    /// This keeps the GIL, since getting that back can take far longer than a lookup.
    fn lookup<'py>(
        &self,
        address: &Bound<'py, PyAny>,
        kind: &str,
    ) -> PyResult<Bound<'py, PyTuple>> {
        let frames = self.frames(arguments::address(address)?, arguments::address_kind(kind)?);
        Ok(FrameLists::new([frames]).to_python(address.py())?.swap_remove(0))
    }

    fn lookup_all<'py>(
        &self,
        addresses: &Bound<'py, PyAny>,
        first_kind: &str,
        other_kind: &str,
    ) -> PyResult<Vec<Bound<'py, PyTuple>>> {
        let py = addresses.py();
        let addresses = arguments::addresses(addresses, first_kind, other_kind)?;
        let answers = addresses.into_iter().map(|(address, kind)| self.frames(address, kind));
        py.detach(|| FrameLists::new(answers)).to_python(py)
    }

    fn find<'py>(&self, py: Python<'py>, query: &[u8]) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let readable = |name| text(py, &readable_name(name));
        let mut all = Vec::new();
        for found in py.detach(|| self.0.find(query)) {
            all.push(value!(
                py,
                "symarc._data",
                Found {
                    low: found.address.low,
                    high: found.address.high,
                    function: readable(found.function)?,
                    mangled: text(py, found.function)?,
                    inlined_into: found.inlined_into.map(readable).transpose()?,
                    file: text(py, found.file)?,
                    line: found.line,
                }
            )?);
        }
        Ok(all)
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
