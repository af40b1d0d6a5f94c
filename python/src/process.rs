//! Lookups in a whole process.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyTuple};
use symarc::{AddressKind, Agent, FrameColumns, Location, Module, Reason, Stack, Stop, Symbolizer};

use crate::arguments::{self, Address, FilePath, Input};
use crate::error::{Failure, wrong_value};
use crate::frames::FrameLists;
use crate::loader::Loader;
use crate::value::{self, Object, text, value};
use crate::{columns, error, work};

/// Up to so many addresses are first tried on the caller's thread, since a worker costs more than they do.
const FEW: usize = 512;

/// It has no modules until it is refreshed, or its agent is told of some.
#[pyclass(frozen, module = "symarc._native")]
#[derive(Clone)]
pub(crate) struct Process {
    target: Target,
    /// It opens the files that are given later.
    loader: Arc<Loader>,
}

#[derive(Clone)]
enum Target {
    /// An agent holds the process's binaries, so that answers go on after it has ended.
    OfAgent(Arc<Agent>, u32),
    Saved(Arc<Symbolizer>, PathBuf),
}

#[pymethods]
impl Process {
    #[staticmethod]
    fn saved(loader: Loader, budget: usize, maps: FilePath) -> Self {
        let symbolizer = Arc::new(Symbolizer::new(loader.inner.clone().memory_budget(budget)));
        Self { target: Target::Saved(symbolizer, maps.0), loader: Arc::new(loader) }
    }

    #[staticmethod]
    fn maps_with_build_ids(py: Python<'_>, pid: u32) -> PyResult<Vec<u8>> {
        work::run(py, move || Ok(symarc::maps_with_build_ids(pid)?))
    }

    fn refresh(&self, py: Python<'_>) -> PyResult<()> {
        self.run(py, |this| match this.target {
            Target::OfAgent(agent, pid) => agent.set_process(pid),
            Target::Saved(symbolizer, maps) => symbolizer.set_maps_file(maps),
        })
    }

    fn provide(&self, py: Python<'_>, name: FilePath, input: Input) -> PyResult<()> {
        self.run(py, |this| {
            let source = this.loader.open(input)?;
            match this.target {
                Target::OfAgent(agent, _) => agent.provide(name.0, source),
                Target::Saved(symbolizer, _) => symbolizer.provide(name.0, source),
            }
        })
    }

    fn add_jit_file(&self, py: Python<'_>, input: Input) -> PyResult<()> {
        self.run(py, |this| {
            let source = this.loader.open(input)?;
            match this.target {
                Target::OfAgent(agent, pid) => agent.add_jit_file(pid, source),
                Target::Saved(symbolizer, _) => symbolizer.add_jit_file(source),
            }
        })
    }

    fn add_name(&self, name: &[u8], low: Address, high: Address) -> PyResult<()> {
        let address = arguments::range(low, high)?;
        match &self.target {
            Target::OfAgent(agent, pid) => agent.add_name(*pid, address, name),
            Target::Saved(symbolizer, _) => symbolizer.add_name(address, name),
        }
        Ok(())
    }

    fn add_module(
        &self,
        py: Python<'_>,
        input: Input,
        low: Address,
        high: Address,
        load_address: i128,
    ) -> PyResult<()> {
        let address = arguments::range(low, high)?;
        // ROCm's load delta is signed, and the library's arithmetic wraps.
        if !(i128::from(i64::MIN)..=i128::from(u64::MAX)).contains(&load_address) {
            return Err(wrong_value("load_address must fit in 64 bits"));
        }
        let module = match input.content {
            Some(content) => Module::from_bytes(input.name, content, address, load_address as u64),
            None => Module::new(input.name, address, load_address as u64),
        };
        self.run(py, |this| {
            match this.target {
                Target::OfAgent(agent, pid) => agent.add_module(pid, module),
                Target::Saved(symbolizer, _) => symbolizer.add_module(module),
            }
            Ok(())
        })
    }

    fn try_lookup<'py>(&self, py: Python<'py>, address: Address, kind: &str) -> Object<'py> {
        let stack = self.target.try_lookup(address.0, arguments::address_kind(kind)?);
        let mut lists = FrameLists::default();
        lists.add(stack.frames());
        answer_value(address.0, &stack, lists.into_python(py)?.swap_remove(0))
    }

    fn lookup_all<'py>(
        &self,
        addresses: &Bound<'py, PyAny>,
        first_kind: &str,
        other_kind: &str,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let py = addresses.py();
        let asked = Arc::new(arguments::with_kinds(addresses, first_kind, other_kind)?);
        let stacks = match self.target.known_already(&asked) {
            Some(stacks) => stacks,
            None => {
                let asked = asked.clone();
                self.run(py, move |this| {
                    let until_stopped = asked.iter().copied().take_while(|_| Stop::check().is_ok());
                    Ok(this.target.lookup_all(until_stopped))
                })?
            }
        };
        let lists = FrameLists::of_all(py, &stacks, Stack::frames)?;
        let answers = asked.iter().zip(&stacks).zip(lists);
        value::all(py, answers, |_, ((asked, stack), frames)| answer_value(asked.0, stack, frames))
    }

    fn lookup_columns<'py>(
        &self,
        addresses: &Bound<'py, PyAny>,
        kind: &str,
    ) -> PyResult<Bound<'py, PyDict>> {
        let (py, kind) = (addresses.py(), arguments::address_kind(kind)?);
        let addresses = arguments::addresses(addresses)?;
        let frames = self.run(py, move |this| {
            FrameColumns::of_process(&addresses, |batch| {
                this.target.lookup_all(batch.iter().map(|&address| (address, kind)))
            })
        });
        columns::of_frames(py, frames?)
    }

    fn locate<'py>(&self, py: Python<'py>, address: Address, kind: &str) -> Object<'py> {
        let (address, kind) = (address.0, arguments::address_kind(kind)?);
        // It takes long only to find and open a module.
        let known = self.target.try_lookup(address, kind);
        let located = if known.module().and_then(Module::load_address).is_some() {
            work::briefly(py, || self.target.locate(address, kind))?
        } else {
            self.run(py, move |this| Ok(this.target.locate(address, kind)))?
        };
        let (location, reason) = (located.as_ref().ok(), located.as_ref().err());
        let module = location.map(Location::module);
        value!(
            py,
            "symarc",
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

impl Process {
    pub(crate) fn of_agent(agent: Arc<Agent>, loader: Arc<Loader>, pid: u32) -> Self {
        Self { target: Target::OfAgent(agent, pid), loader }
    }

    fn run<T: Send + 'static>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(Self) -> Result<T, symarc::Error> + Send + 'static,
    ) -> PyResult<T> {
        let this = self.clone();
        work::run(py, move || work(this).map_err(Failure::from))
    }
}

impl Target {
    fn try_lookup(&self, address: u64, kind: AddressKind) -> Stack {
        match self {
            Self::OfAgent(agent, pid) => agent.try_lookup(*pid, address, kind),
            Self::Saved(symbolizer, _) => symbolizer.try_lookup(address, kind),
        }
    }

    fn locate(&self, address: u64, kind: AddressKind) -> Result<Location, Reason> {
        match self {
            Self::OfAgent(agent, pid) => agent.locate(*pid, address, kind),
            Self::Saved(symbolizer, _) => symbolizer.locate(address, kind),
        }
    }

    fn lookup_all(&self, asked: impl Iterator<Item = (u64, AddressKind)>) -> Vec<Stack> {
        match self {
            Self::OfAgent(agent, pid) => agent.lookup_all(*pid, asked),
            Self::Saved(symbolizer, _) => symbolizer.lookup_all(asked),
        }
    }

    /// The stacks of a few addresses, if a binary has named each without reading. Any other answer may
    /// change with what a JIT compiler has written since.
    fn known_already(&self, asked: &[(u64, AddressKind)]) -> Option<Vec<Stack>> {
        let is_final = |stack: &Stack| stack.module().is_some() && stack.reason().is_none();
        let known = |&(address, kind)| Some(self.try_lookup(address, kind)).filter(is_final);
        if asked.len() <= FEW { asked.iter().map(known).collect() } else { None }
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
        "symarc",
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
