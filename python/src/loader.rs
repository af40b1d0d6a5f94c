//! How files are read.

use std::path::Path;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use symarc::{
    Cache, Convention, ExtractOptions, FilterMode, Scope, ScopeFilter, Source, SourceKind,
};

use crate::arguments::path_of;
use crate::output::Output;
use crate::{warning, work};

/// The library's loader, with the options that the library takes elsewhere.
#[pyclass(frozen, module = "symarc._native")]
#[derive(Clone)]
pub(crate) struct Loader {
    pub(crate) inner: symarc::Loader,
    pub(crate) threads: usize,
    gpu: Option<String>,
    has_debug_file: bool,
    pub(crate) has_remaps: bool,
}

/// What `make_loader` in `_options.py` gives.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Options {
    gpu: Option<String>,
    debug_file: Option<Vec<u8>>,
    debug_dirs: Vec<Vec<u8>>,
    debuginfod: bool,
    remaps: Vec<(Vec<u8>, Vec<u8>)>,
    salvage: bool,
    force: bool,
    threads: usize,
    uses_user_cache: bool,
    cache_folder: Option<Vec<u8>>,
    function_scope: Vec<Vec<u8>>,
    source_scope: Vec<Vec<u8>>,
    binary_scope: Vec<Vec<u8>>,
    function_exclude: Vec<Vec<u8>>,
    source_exclude: Vec<Vec<u8>>,
    binary_exclude: Vec<Vec<u8>>,
    rocprof: bool,
}

#[pymethods]
impl Loader {
    #[new]
    fn new(options: &Bound<'_, PyDict>) -> PyResult<Self> {
        let py = options.py();
        let options: Options = options.extract()?;
        let mut inner = symarc::Loader::new()
            .extract_options(options.for_extraction())
            .filters(options.filters()?, options.convention())
            .debuginfod(options.debuginfod)
            .salvage(options.salvage)
            .force(options.force)
            .on_warning(warning::keep);
        if let Some(folder) = &options.cache_folder {
            inner = inner.cache(Cache::at(path_of(folder)));
        } else if options.uses_user_cache {
            inner = inner.cache(work::run(py, Cache::for_user)?);
        }
        Ok(Self {
            inner,
            threads: options.threads,
            has_debug_file: options.debug_file.is_some(),
            has_remaps: !options.remaps.is_empty(),
            gpu: options.gpu,
        })
    }

    fn convert(
        &self,
        py: Python<'_>,
        name: &[u8],
        content: Option<&[u8]>,
        output: &Output,
        symbols_only: bool,
    ) -> PyResult<()> {
        let source = self.open_one(py, name, content)?;
        let format = output.inner.clone().symbols_only(symbols_only);
        output.save_by(py, |buffer| match buffer {
            Some(buffer) => self.inner.convert_to_writer(source, &output.path, buffer, &format),
            None => self.inner.convert(source, &output.path, &format),
        })
    }
}

impl Loader {
    /// Opens the only source of a call. Among a job's many, an option may be meant for another.
    pub(crate) fn open_one(
        &self,
        py: Python<'_>,
        name: &[u8],
        content: Option<&[u8]>,
    ) -> PyResult<Source> {
        let source = work::run(py, || self.open(path_of(name), content))?;
        if self.has_debug_file
            && !matches!(source.kind(), SourceKind::Elf | SourceKind::OffloadBundle)
        {
            return Err(PyValueError::new_err("debug_file applies only to a binary"));
        }
        Ok(source)
    }

    /// Opens `content`, or else the file `name`, and picks the GPU code that was asked for.
    pub(crate) fn open(
        &self,
        name: &Path,
        content: Option<&[u8]>,
    ) -> Result<Source, symarc::Error> {
        let source = match content {
            Some(content) => Source::from_bytes(name, content.to_vec()),
            None => Source::open(name)?,
        };
        match &self.gpu {
            Some(target) => source.code_object(target),
            None => Ok(source),
        }
    }
}

impl Options {
    fn convention(&self) -> Convention {
        if self.rocprof { Convention::Rocprof } else { Convention::Symarc }
    }

    fn for_extraction(&self) -> ExtractOptions {
        let mut options =
            ExtractOptions::default().convention(self.convention()).threads(self.threads);
        if let Some(file) = &self.debug_file {
            options = options.debug_file(path_of(file));
        }
        for folder in &self.debug_dirs {
            options = options.debug_dir(path_of(folder));
        }
        for (from, to) in &self.remaps {
            options = options.remap(path_of(from), path_of(to));
        }
        options
    }

    fn filters(&self) -> PyResult<Vec<ScopeFilter>> {
        let mut filters = Vec::new();
        for (mode, scope, expressions) in [
            (FilterMode::Include, Scope::FUNCTION, &self.function_scope),
            (FilterMode::Include, Scope::SOURCE, &self.source_scope),
            (FilterMode::Include, Scope::BINARY, &self.binary_scope),
            (FilterMode::Exclude, Scope::FUNCTION, &self.function_exclude),
            (FilterMode::Exclude, Scope::SOURCE, &self.source_exclude),
            (FilterMode::Exclude, Scope::BINARY, &self.binary_exclude),
        ] {
            if !expressions.is_empty() {
                let filter = ScopeFilter::any_of(mode, scope, expressions);
                filters.push(filter.map_err(|error| PyValueError::new_err(error.to_string()))?);
            }
        }
        Ok(filters)
    }
}
