//! Many processes. What concerns just one of them is in `process`.

use std::sync::Arc;
use std::time::SystemTime;

use pyo3::prelude::*;
use symarc::MappingRecord;

use crate::arguments::{self, Address, FilePath};
use crate::loader::Loader;
use crate::process::Process;
use crate::value::{self, Object, text, value};
use crate::work;

#[pyclass(frozen, module = "symarc._native")]
pub(crate) struct Agent {
    inner: Arc<symarc::Agent>,
    loader: Arc<Loader>,
}

/// A record's build id, inode and generation, and a time when it had been mapped.
type Proof = (Option<String>, u64, u64, Option<SystemTime>);

#[pymethods]
impl Agent {
    #[new]
    fn new(loader: Loader, budget: usize, is_for_recording: bool) -> Self {
        let make = if is_for_recording { symarc::Agent::for_recording } else { symarc::Agent::new };
        Self { inner: Arc::new(make(loader.inner.clone(), budget)), loader: Arc::new(loader) }
    }

    #[classattr]
    const KERNEL: u32 = symarc::Agent::KERNEL;

    fn process(&self, pid: u32) -> Process {
        Process::of_agent(self.inner.clone(), self.loader.clone(), pid)
    }

    fn add_mapping(
        &self,
        py: Python<'_>,
        pid: u32,
        path: FilePath,
        place: (Address, Address, Address),
        proof: Proof,
    ) -> PyResult<()> {
        let ((start, length, file_offset), (build_id, inode, generation, mapped_before)) =
            (place, proof);
        let build_id =
            build_id.as_deref().map(arguments::build_id).transpose()?.unwrap_or_default();
        let record = MappingRecord::new(path.0, start.0, length.0, file_offset.0);
        let record = record.build_id(&build_id).inode(inode).generation(generation);
        let record = mapped_before.into_iter().fold(record, MappingRecord::mapped_before);
        self.run(py, move |agent| agent.add_mapping(pid, record))
    }

    fn remove_range(&self, pid: u32, low: Address, high: Address) -> PyResult<()> {
        self.inner.remove_range(pid, arguments::range(low, high)?);
        Ok(())
    }

    fn fork(&self, py: Python<'_>, parent: u32, child: u32) -> PyResult<()> {
        work::briefly(py, || self.inner.fork(parent, child))
    }

    fn remove_process(&self, py: Python<'_>, pid: u32) -> PyResult<bool> {
        work::briefly(py, || self.inner.remove_process(pid))
    }

    fn prefetch(&self, py: Python<'_>, pid: u32) -> PyResult<()> {
        self.run(py, move |agent| agent.prefetch(pid))
    }

    fn modules<'py>(&self, py: Python<'py>, pid: u32) -> PyResult<Vec<Bound<'py, PyAny>>> {
        value::all(py, self.inner.modules(pid), |py, module| {
            value!(
                py,
                "symarc",
                Module {
                    path: value::path(py, module.path()),
                    low: module.address().low,
                    high: module.address().high,
                    load_address: module.load_address(),
                    build_id: module.build_id().map(|id| text(py, id)).transpose()?,
                }
            )
        })
    }

    fn counters<'py>(&self, py: Python<'py>) -> Object<'py> {
        let counters = self.inner.counters();
        value!(
            py,
            "symarc",
            Counters {
                bytes_held: counters.bytes_held,
                units_parsed: counters.units_parsed,
                evictions: counters.evictions,
                cache_hits: counters.cache_hits,
                indexes_built: counters.indexes_built,
            }
        )
    }
}

impl Agent {
    fn run<T: Send + 'static>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&symarc::Agent) -> T + Send + 'static,
    ) -> PyResult<T> {
        let agent = self.inner.clone();
        work::run(py, move || Ok(work(&agent)))
    }
}
