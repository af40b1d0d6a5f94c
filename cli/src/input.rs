//! Flags that say how a SOURCE is read.

use std::ffi::OsString;
use std::io;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use clap::builder::{OsStringValueParser, PathBufValueParser, TypedValueParser};
use symarc::{Cache, ExtractOptions, Loader, Resolver, Source, SourceKind};

use crate::address::parse_address;
use crate::budgets::SYMBOL_BUDGET;
use crate::failure::{Failure, Outcome};
use crate::terminal::{self, shown};

pub(crate) fn loader() -> Loader {
    Loader::new()
        .memory_budget(SYMBOL_BUDGET)
        .debuginfod(true)
        .on_warning(terminal::warn)
        .on_progress(terminal::progress)
}

pub(crate) fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// The build id that a SOURCE of the form `buildid:HEX` gives.
pub(crate) fn build_id(path: &Path) -> Outcome<Option<Vec<u8>>> {
    let Some(hex) = build_id_in(path) else { return Ok(None) };
    symarc::parse_build_id(hex).map(Some).map_err(|error| Failure::Usage(error.to_string()))
}

fn build_id_in(path: &Path) -> Option<&str> {
    path.to_str()?.strip_prefix("buildid:")
}

pub(crate) fn open(path: &Path) -> Outcome<Source> {
    build_id(path)?;
    Ok(open_with(path, &loader())?)
}

/// Opens a SOURCE. `loader` finds one that is given by its build id.
pub(crate) fn open_with(path: &Path, loader: &Loader) -> Result<Source, symarc::Error> {
    if let Some(hex) = build_id_in(path) {
        let build_id = symarc::parse_build_id(hex)?;
        return match Cache::for_user() {
            Ok(cache) => loader.clone().cache(cache).source_by_build_id(&build_id),
            Err(_) => loader.source_by_build_id(&build_id),
        };
    }
    if !is_standard_stream(path) {
        return loader.open(path);
    }
    // As a file, it is read by range, and its debug files are found, if it was redirected from one.
    match io::stdin().as_fd().try_clone_to_owned() {
        Ok(descriptor) => Source::from_file("<stdin>", descriptor.into()),
        Err(error) => Err(io::Error::other(format!("<stdin>: {error}")).into()),
    }
}

pub(crate) fn is_binary(source: &Source) -> bool {
    matches!(source.kind(), SourceKind::Elf | SourceKind::OffloadBundle)
}

#[derive(clap::Args)]
pub(crate) struct Salvage {
    /// Of JSON or XML that is cut off, take the whole symbols, experiments and samples
    #[arg(long, help_heading = "Bad inputs")]
    pub(crate) salvage: bool,
}

impl Salvage {
    pub(crate) fn apply_to(&self, loader: Loader) -> Loader {
        loader.salvage(self.salvage)
    }
}

#[derive(clap::Args)]
pub(crate) struct Remaps {
    /// Replace the folder FROM with TO at the start of source paths
    #[arg(long, value_name = "FROM=TO", value_parser = OsStringValueParser::new().try_map(remap))]
    remap: Vec<(PathBuf, PathBuf)>,
}

impl Remaps {
    pub(crate) fn options(&self) -> ExtractOptions {
        let mut options = ExtractOptions::default();
        for (from, to) in &self.remap {
            options = options.remap(from, to);
        }
        options
    }
}

#[derive(clap::Args)]
pub(crate) struct BaseAddress {
    /// The base, in hex, that a symbol file's relative addresses count from
    #[arg(long, value_name = "ADDRESS", value_parser = |text: &str| parse_address(text.as_bytes()))]
    base_address: Option<u64>,
}

impl BaseAddress {
    pub(crate) fn apply_to(&self, loader: Loader) -> Loader {
        self.base_address.into_iter().fold(loader, Loader::base_address)
    }
}

#[derive(clap::Args)]
pub(crate) struct Threads {
    /// Use this many threads [default: by the cores and the size]
    #[arg(long, value_name = "N")]
    threads: Option<u8>,
}

impl Threads {
    /// 0 leaves the choice to the library.
    pub(crate) fn count(&self) -> usize {
        self.threads.unwrap_or(0).into()
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Reading")]
pub(crate) struct Reading {
    /// Read the embedded GPU code for this target, such as gfx90a; ARCH@N picks among several
    #[arg(long, value_name = "ARCH")]
    gpu: Option<String>,
    /// Take the debug information from this file
    #[arg(long, value_name = "FILE")]
    debug_file: Option<PathBuf>,
    #[command(flatten)]
    finding: Finding,
    #[command(flatten)]
    base: BaseAddress,
    #[command(flatten)]
    pub(crate) threads: Threads,
}

/// Flags that apply to every binary of a process or a profile.
#[derive(clap::Args)]
pub(crate) struct Finding {
    /// Look for debug files here too, before /usr/lib/debug
    #[arg(long, value_name = "DIR", value_parser = PathBufValueParser::new().try_map(folder))]
    debug_dir: Vec<PathBuf>,
    /// The other machine's files lie under this folder: those of saved maps, profiles and file:// URIs
    #[arg(long, value_name = "DIR", value_parser = PathBufValueParser::new().try_map(folder))]
    sysroot: Option<PathBuf>,
    #[command(flatten)]
    remaps: Remaps,
}

impl Finding {
    pub(crate) fn options(&self) -> ExtractOptions {
        self.debug_dir.iter().fold(self.remaps.options(), ExtractOptions::debug_dir)
    }

    pub(crate) fn loader(&self) -> Loader {
        self.sysroot.iter().fold(loader(), Loader::sysroot).extract_options(self.options())
    }
}

fn folder(path: PathBuf) -> Result<PathBuf, &'static str> {
    if path.is_dir() { Ok(path) } else { Err("no such folder") }
}

fn remap(argument: OsString) -> Result<(PathBuf, PathBuf), &'static str> {
    let (from, to) = argument.as_encoded_bytes().split_once_str("=").ok_or("expected FROM=TO")?;
    Ok((from.to_path_lossy().into(), to.to_path_lossy().into()))
}

impl Reading {
    pub(crate) fn open(&self, path: &Path) -> Outcome<Source> {
        let is_by_build_id = build_id(path)?.is_some();
        let source = open_with(path, &self.loader())?;
        if !is_by_build_id {
            self.refuse_idle_flags(&source)?;
        }
        self.pick(source)
    }

    /// Whether a flag is given that makes sense for only one binary.
    pub(crate) fn is_for_one_binary(&self) -> bool {
        self.gpu.is_some() || self.debug_file.is_some()
    }

    /// Refuses flags that would do nothing for this kind of source.
    pub(crate) fn refuse_idle_flags(&self, source: &Source) -> Outcome {
        let has_debug_flags = self.debug_file.is_some() || !self.finding.debug_dir.is_empty();
        let reason = if has_debug_flags && !is_binary(source) {
            "--debug-file and --debug-dir apply only where a binary is read"
        } else if !self.finding.remaps.remap.is_empty() && source.kind() == SourceKind::Index {
            "--remap does not apply to an index; give it when the index is made"
        } else {
            return Ok(());
        };
        Err(Failure::Usage(format!("{}: {reason}", shown(source.name()))))
    }

    /// The code object that `--gpu` names, or else the source itself.
    pub(crate) fn code_object(&self, source: Source) -> Result<Source, symarc::Error> {
        match &self.gpu {
            Some(target) => source.code_object(target),
            None => Ok(source),
        }
    }

    pub(crate) fn pick(&self, source: Source) -> Outcome<Source> {
        Ok(self.code_object(source)?)
    }

    pub(crate) fn options(&self) -> ExtractOptions {
        let options = self.finding.options().threads(self.threads.count());
        self.debug_file.iter().fold(options, ExtractOptions::debug_file)
    }

    pub(crate) fn loader(&self) -> Loader {
        self.base.apply_to(self.finding.loader()).extract_options(self.options())
    }
}

#[derive(clap::Args)]
pub(crate) struct CacheFolder {
    /// The cache's folder [default: $SYMARC_CACHE_DIR, else ~/.cache/symarc]
    #[arg(long, value_name = "DIR", global = true)]
    cache_dir: Option<PathBuf>,
}

impl CacheFolder {
    pub(crate) fn cache(&self) -> Result<Cache, symarc::Error> {
        self.cache_dir.as_ref().map_or_else(Cache::for_user, |folder| Ok(Cache::at(folder)))
    }
}

#[derive(clap::Args)]
pub(crate) struct Caching {
    /// Neither use the cache for a binary nor fill it
    #[arg(long)]
    no_cache: bool,
    #[command(flatten)]
    folder: CacheFolder,
}

impl Caching {
    pub(crate) fn apply_to(&self, loader: Loader) -> Loader {
        if self.no_cache {
            return loader;
        }
        match self.folder.cache() {
            Ok(cache) => loader.cache(cache),
            Err(error) => {
                terminal::say("warning", error);
                loader
            }
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Indexes")]
pub(crate) struct Indexing {
    #[command(flatten)]
    caching: Caching,
    /// Open an index file without verifying its checksum
    #[arg(long)]
    no_verify: bool,
    #[command(flatten)]
    salvage: Salvage,
    #[command(flatten)]
    pub(crate) reading: Reading,
}

impl Indexing {
    /// What answers for a SOURCE. `load_address` picks one binary of an archive that has several.
    pub(crate) fn resolver(&self, path: &Path, load_address: Option<u64>) -> Outcome<Resolver> {
        let loader = self.loader();
        let source = match build_id(path)? {
            Some(build_id) if self.reading.gpu.is_none() => {
                return Ok(loader.lazy_index_by_build_id(&build_id)?);
            }
            Some(build_id) => self.reading.pick(loader.source_by_build_id(&build_id)?)?,
            None => self.reading.open(path)?,
        };
        Ok(loader.lazy_index(load_address.into_iter().fold(source, Source::loaded_at))?)
    }

    pub(crate) fn loader(&self) -> Loader {
        self.caching.apply_to(self.salvage.apply_to(self.reading.loader()).verify(!self.no_verify))
    }
}
