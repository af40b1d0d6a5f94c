//! How files are read.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use symarc::{
    Cache, Convention, ExtractOptions, FilterMode, Scope, ScopeFilter, Source, SourceKind,
};

use crate::arguments::{self, FilePath, Input};
use crate::error::{Failure, wrong_value};
use crate::output::Output;
use crate::{columns, warning, work};

/// The library's loader, with the options that the library takes elsewhere.
#[pyclass(frozen, from_py_object, module = "symarc._native")]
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
    debug_file: Option<FilePath>,
    debug_dirs: Vec<FilePath>,
    debuginfod: bool,
    remaps: Vec<(FilePath, FilePath)>,
    sysroot: Option<FilePath>,
    base_address: Option<u64>,
    lines: bool,
    inlines: bool,
    salvage: bool,
    force: bool,
    threads: usize,
    uses_user_cache: bool,
    cache_folder: Option<FilePath>,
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
            inner = inner.cache(Cache::at(&folder.0));
        } else if options.uses_user_cache {
            inner =
                inner.cache(Cache::for_user().map_err(|it| Failure::from(it).into_exception(py))?);
        }
        inner = options.sysroot.iter().fold(inner, |inner, folder| inner.sysroot(&folder.0));
        inner = options.base_address.into_iter().fold(inner, symarc::Loader::base_address);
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
        input: Input,
        output: &Output,
        symbols_only: bool,
    ) -> PyResult<()> {
        let loader = self.clone();
        output.save_by(py, move |format, path, buffer| {
            let (source, format) =
                (loader.open_one(input)?, format.clone().symbols_only(symbols_only));
            match buffer {
                Some(buffer) => {
                    Ok(loader.inner.convert_to_writer(source, path, buffer, &format)?)
                }
                None => Ok(loader.inner.convert(source, path, &format)?),
            }
        })
    }

    /// `codes` has the position of each sample's build id among `build_ids`.
    fn lookup_columns<'py>(
        &self,
        build_ids: Vec<Option<String>>,
        codes: &Bound<'py, PyAny>,
        file_offsets: &Bound<'py, PyAny>,
        kind: &str,
        budget: usize,
    ) -> PyResult<Bound<'py, PyDict>> {
        let (py, kind) = (codes.py(), arguments::address_kind(kind)?);
        let parse = |hex: &Option<String>| hex.as_deref().map_or(Ok(vec![]), arguments::build_id);
        let build_ids = build_ids.iter().map(parse).collect::<PyResult<Vec<_>>>()?;
        let (codes, file_offsets) =
            (arguments::addresses(codes)?, arguments::addresses(file_offsets)?);
        if codes.len() != file_offsets.len() {
            let (ids, offsets) = (codes.len(), file_offsets.len());
            return Err(wrong_value(format!(
                "there are {ids} build ids and {offsets} file offsets"
            )));
        }
        let loader = self.inner.clone().memory_budget(budget);
        let frames = work::run(py, move || {
            let build_ids = codes.into_iter().map(|code| &build_ids[code as usize][..]);
            Ok(loader.lookup_columns(build_ids.zip(file_offsets), kind)?)
        });
        columns::of_frames(py, frames?)
    }
}

impl Loader {
    /// Opens an input, and picks the GPU code that was asked for.
    pub(crate) fn open(&self, input: Input) -> Result<Source, symarc::Error> {
        self.pick(self.open_whole(input)?)
    }

    /// Opens the only source of a call. Among a job's many, an option may be meant for another.
    pub(crate) fn open_one(&self, input: Input) -> Result<Source, Failure> {
        let source = self.open(input)?;
        if self.has_debug_file && !is_binary(&source) {
            return Err(Failure::Argument("debug_file applies only to a binary"));
        }
        Ok(source)
    }

    /// Opens one side of a comparison, where the GPU code may be meant for the other.
    pub(crate) fn open_any(&self, input: Input) -> Result<Source, symarc::Error> {
        let source = self.open_whole(input)?;
        if is_binary(&source) { self.pick(source) } else { Ok(source) }
    }

    fn open_whole(&self, Input { name, content }: Input) -> Result<Source, symarc::Error> {
        match content {
            Some(content) => Ok(Source::from_bytes(name, content)),
            None => self.inner.open(name),
        }
    }

    fn pick(&self, source: Source) -> Result<Source, symarc::Error> {
        match &self.gpu {
            Some(target) => source.code_object(target),
            None => Ok(source),
        }
    }
}

fn is_binary(source: &Source) -> bool {
    matches!(source.kind(), SourceKind::Elf | SourceKind::OffloadBundle)
}

impl Options {
    fn convention(&self) -> Convention {
        if self.rocprof { Convention::Rocprof } else { Convention::Symarc }
    }

    fn for_extraction(&self) -> ExtractOptions {
        let mut options = ExtractOptions::default()
            .convention(self.convention())
            .threads(self.threads)
            .lines(self.lines)
            .inlines(self.inlines);
        if let Some(file) = &self.debug_file {
            options = options.debug_file(&file.0);
        }
        for folder in &self.debug_dirs {
            options = options.debug_dir(&folder.0);
        }
        for (from, to) in &self.remaps {
            options = options.remap(&from.0, &to.0);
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
                filters.push(filter.map_err(wrong_value)?);
            }
        }
        Ok(filters)
    }
}
