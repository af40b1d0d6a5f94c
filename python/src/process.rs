//! Lookups in a whole process.

use std::path::PathBuf;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};
use symarc::{AddressRange, Agent, Location, Module, Reason, Stack, Symbolizer};

use crate::arguments::{self, path_of};
use crate::frames::FrameLists;
use crate::loader::Loader;
use crate::value::{self, text, value};
use crate::{error, work};

/// How many bytes a process keeps of what it reads.
const BUDGET: usize = 1 << 30;

/// It has no modules until it is refreshed.
#[pyclass(frozen, module = "symarc._native")]
pub(crate) struct Process(Target);

enum Target {
    /// An agent holds the process's binaries, so that answers go on after it has ended.
    Running {
        agent: Box<Agent>,
        pid: u32,
    },
    Saved {
        symbolizer: Box<Symbolizer>,
        maps: PathBuf,
    },
}

#[pymethods]
impl Process {
    #[staticmethod]
    fn running(loader: &Loader, pid: u32) -> Self {
        Self(Target::Running { agent: Box::new(Agent::new(loader.inner.clone(), BUDGET)), pid })
    }

    #[staticmethod]
    fn saved(loader: &Loader, maps: &[u8], sysroot: Option<&[u8]>) -> Self {
        let loader =
            sysroot.map(path_of).into_iter().fold(loader.inner.clone(), symarc::Loader::sysroot);
        let symbolizer = Box::new(Symbolizer::new(loader.memory_budget(BUDGET)));
        Self(Target::Saved { symbolizer, maps: path_of(maps).to_owned() })
    }

    #[staticmethod]
    fn maps_with_build_ids(py: Python<'_>, pid: u32) -> PyResult<Vec<u8>> {
        work::run(py, || symarc::maps_with_build_ids(pid))
    }

    fn refresh(&self, py: Python<'_>) -> PyResult<()> {
        work::run(py, || match &self.0 {
            Target::Running { agent, pid } => agent.set_process(*pid),
            Target::Saved { symbolizer, maps } => symbolizer.set_maps_file(maps),
        })
    }

    fn add_module(
        &self,
        py: Python<'_>,
        name: &[u8],
        content: Option<Vec<u8>>,
        #[pyo3(from_py_with = arguments::address)] low: u64,
        #[pyo3(from_py_with = arguments::address)] high: u64,
        load_address: i128,
    ) -> PyResult<()> {
        let address = AddressRange::new(low, high)
            .map_err(|error| PyValueError::new_err(error.to_string()))?;
        // ROCm's load delta is signed, and the library's arithmetic wraps.
        if !(i128::from(i64::MIN)..=i128::from(u64::MAX)).contains(&load_address) {
            return Err(PyValueError::new_err("load_address must fit in 64 bits"));
        }
        let module = match content {
            Some(content) => {
                Module::from_bytes(path_of(name), content, address, load_address as u64)
            }
            None => Module::new(path_of(name), address, load_address as u64),
        };
        work::run(py, || {
            match &self.0 {
                Target::Running { agent, pid } => agent.add_module(*pid, module),
                Target::Saved { symbolizer, .. } => symbolizer.add_module(module),
            }
            Ok(())
        })
    }

    fn lookup_all<'py>(
        &self,
        addresses: &Bound<'py, PyAny>,
        first_kind: &str,
        other_kind: &str,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let py = addresses.py();
        let addresses = arguments::addresses(addresses, first_kind, other_kind)?;
        let asked = addresses.iter().copied();
        let mut stacks = Vec::new();
        let kept_stacks = &mut stacks;
        let lists = work::run(py, move || {
            *kept_stacks = match &self.0 {
                Target::Running { agent, pid } => agent.lookup_all(*pid, asked),
                Target::Saved { symbolizer, .. } => symbolizer.lookup_all(asked),
            };
            Ok(FrameLists::new(kept_stacks.iter().map(Stack::frames)))
        })?
        .to_python(py)?;

        let answers = addresses.iter().zip(&stacks).zip(lists);
        answers
            .map(|((&(address, _), stack), frames)| answer_value(address, stack, frames))
            .collect()
    }

    fn locate<'py>(
        &self,
        py: Python<'py>,
        #[pyo3(from_py_with = arguments::address)] address: u64,
        kind: &str,
    ) -> PyResult<Bound<'py, PyAny>> {
        let kind = arguments::address_kind(kind)?;
        let located = work::run(py, || match &self.0 {
            Target::Running { agent, pid } => Ok(agent.locate(*pid, address, kind)),
            Target::Saved { symbolizer, .. } => Ok(symbolizer.locate(address, kind)),
        })?;
        let (location, reason) = (located.as_ref().ok(), located.as_ref().err());
        let module = location.map(Location::module);
        value!(
            py,
            "symarc._data",
            Location {
                address: address,
                reason: reason.map(Reason::name),
                error: exception_of(py, reason)?,
                module: module.map(|module| value::path(py, module.path())),
                build_id: location
                    .and_then(Location::build_id)
                    .map(|id| text(py, id))
                    .transpose()?,
                file_offset: location.and_then(Location::file_offset),
            }
        )
    }
}

fn answer_value<'py>(
    address: u64,
    stack: &Stack,
    frames: Bound<'py, PyTuple>,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, reason, module) = (frames.py(), stack.reason(), stack.module());
    value!(
        py,
        "symarc._data",
        Answer {
            address: address,
            frames: frames,
            reason: reason.as_ref().map(Reason::name),
            error: exception_of(py, reason.as_ref())?,
            module: module.map(|module| value::path(py, module.path())),
            build_id: build_id_of(py, module)?,
            file_offset: stack.file_offset(),
            symbol_address: stack.symbol().map(|symbol| symbol.low),
        }
    )
}

fn exception_of<'py>(
    py: Python<'py>,
    reason: Option<&Reason>,
) -> PyResult<Option<Bound<'py, PyAny>>> {
    match reason {
        Some(Reason::Unreadable(error)) => error::exception(py, error).map(Some),
        _ => Ok(None),
    }
}

fn build_id_of<'py>(
    py: Python<'py>,
    module: Option<&Module>,
) -> PyResult<Option<Bound<'py, PyString>>> {
    module.and_then(Module::build_id).map(|build_id| text(py, build_id)).transpose()
}
