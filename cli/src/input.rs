//! Flags that say how a SOURCE is read.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use clap::builder::{OsStringValueParser, PathBufValueParser, TypedValueParser};
use symarc::{Cache, ExtractOptions, Loader, Source, SourceKind};

use crate::failure::{Failure, Outcome};
use crate::terminal::{self, shown};

pub(crate) fn loader() -> Loader {
    Loader::new()
        .on_warning(|warning| terminal::say("warning", warning))
        .on_progress(terminal::progress)
}

pub(crate) fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

pub(crate) fn open(path: &Path) -> Outcome<Source> {
    Ok(if is_standard_stream(path) {
        Source::from_reader("<stdin>", io::stdin())
    } else {
        Source::open(path)
    }?)
}

pub(crate) fn is_binary(source: &Source) -> bool {
    matches!(source.kind(), SourceKind::Elf | SourceKind::OffloadBundle)
}

#[derive(clap::Args)]
#[command(next_help_heading = "Reading a binary")]
pub(crate) struct Reading {
    /// Read the embedded GPU code for this target, such as gfx90a; ARCH@N picks among several
    #[arg(long, value_name = "ARCH")]
    gpu: Option<String>,
    /// Take the debug information from this file
    #[arg(long, value_name = "FILE")]
    debug_file: Option<PathBuf>,
    /// Look for debug files here too, before /usr/lib/debug
    #[arg(long, value_name = "DIR", value_parser = PathBufValueParser::new().try_map(folder))]
    debug_dir: Vec<PathBuf>,
    /// Replace the folder FROM with TO at the start of source paths
    #[arg(long, value_name = "FROM=TO", value_parser = OsStringValueParser::new().try_map(remap))]
    remap: Vec<(PathBuf, PathBuf)>,
    /// Use this many threads [default: by the cores and the size]
    #[arg(long, value_name = "N")]
    threads: Option<u8>,
}

fn folder(path: PathBuf) -> Result<PathBuf, &'static str> {
    if path.is_dir() { Ok(path) } else { Err("no such folder") }
}

fn remap(argument: OsString) -> Result<(PathBuf, PathBuf), &'static str> {
    let (from, to) = argument.as_encoded_bytes().split_once_str("=").ok_or("expected FROM=TO")?;
    Ok((from.to_path_lossy().into(), to.to_path_lossy().into()))
}

impl Reading {
    /// Refuses flags that would do nothing, since the source is no binary.
    pub(crate) fn open(&self, path: &Path) -> Outcome<Source> {
        let source = open(path)?;
        let has_flags =
            self.debug_file.is_some() || !self.debug_dir.is_empty() || !self.remap.is_empty();
        if has_flags && !is_binary(&source) {
            let flags = "--debug-file, --debug-dir and --remap";
            return Err(Failure::Usage(format!(
                "{}: {flags} apply only where a binary is read",
                shown(path)
            )));
        }
        self.pick(source)
    }

    /// The code object that `--gpu` names, or else the source itself.
    pub(crate) fn pick(&self, source: Source) -> Outcome<Source> {
        Ok(match &self.gpu {
            Some(target) => source.code_object(target)?,
            None => source,
        })
    }

    pub(crate) fn options(&self) -> ExtractOptions {
        let options = ExtractOptions::default().threads(self.threads.unwrap_or(0).into());
        let options = self.debug_file.iter().fold(options, ExtractOptions::debug_file);
        let options = self.debug_dir.iter().fold(options, ExtractOptions::debug_dir);
        self.remap.iter().fold(options, |options, (from, to)| options.remap(from, to))
    }

    pub(crate) fn loader(&self) -> Loader {
        loader().extract_options(self.options())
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
#[command(next_help_heading = "Indexes")]
pub(crate) struct Indexing {
    /// Neither use the cache for a binary nor fill it
    #[arg(long)]
    no_cache: bool,
    #[command(flatten)]
    folder: CacheFolder,
    /// Open an index file without verifying its checksum
    #[arg(long)]
    no_verify: bool,
    #[command(flatten)]
    pub(crate) reading: Reading,
}

impl Indexing {
    pub(crate) fn loader(&self) -> Loader {
        let loader = self.reading.loader().verify(!self.no_verify);
        match (!self.no_cache).then(|| self.folder.cache()) {
            Some(Ok(cache)) => loader.cache(cache),
            Some(Err(error)) => {
                terminal::say("warning", error);
                loader
            }
            None => loader,
        }
    }
}
