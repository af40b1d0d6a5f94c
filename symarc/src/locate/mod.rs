//! Finds the files that a binary refers to, and reports what was found and missed.
//!
//! Extraction knows which paths may hold a wanted file and how to recognize it, but opens nothing.
//! It asks a [`SearchRoot`]: a tree of files under some root. A process's module has two, that
//! process's root and then the host's. Any other source has only the host. What neither has
//! may be fetched from the [`Servers`].
//!
//! Each tree writes what it is asked and what it answers into a [`Report`]. The store keeps that
//! beside an index, and asks the same questions again to learn whether the index is still good.

mod build_id;
#[cfg(feature = "debuginfod")]
mod debuginfod;
mod report;
mod root;
mod servers;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bstr::ByteSlice;
use symarc_extract::{FileBytes, Files};

use crate::error::path_bytes;
use crate::source::{Bytes, WeakMapping, open_regular_file};
use crate::{Source, Warning};
pub use build_id::parse_build_id;
pub(crate) use report::{Answer, Question, Report, Topic};
pub(crate) use root::{MAX_LINKS, Root};
pub(crate) use servers::{Servers, Wanted};

/// A tree of files in which to look for one source's debug files.
pub(crate) struct SearchRoot<'a> {
    /// The source's name, and its location if that is another.
    name: &'a Path,
    location: Option<&'a Path>,
    root: Root,
    /// The tree to search after this one.
    fallback: Option<Box<SearchRoot<'a>>>,
    is_fallback: bool,
    servers: &'a Servers,
    /// Receives the servers' failures.
    warn: &'a (dyn Fn(&Warning) + Sync),
    /// Shared with the fallback.
    report: Arc<Mutex<Report>>,
    /// The source's file and those that were read here or in the fallback, if they are mapped.
    mappings: Arc<Mutex<Vec<WeakMapping>>>,
}

impl<'a> SearchRoot<'a> {
    /// The first tree to search for `source`, which leads to the others.
    pub(crate) fn first_for(
        source: &'a Source,
        servers: &'a Servers,
        warn: &'a (dyn Fn(&Warning) + Sync),
    ) -> Self {
        let report = Arc::default();
        let own_mapping = source.bytes().ok().and_then(Bytes::mapping);
        let mappings = Arc::new(Mutex::new(Vec::from_iter(own_mapping)));
        let (name, location) = (source.name(), source.location.as_deref());
        let is_fallback = source.root.is_some();
        let host = Self {
            name,
            location,
            root: Root::Host,
            fallback: None,
            is_fallback,
            servers,
            warn,
            report,
            mappings,
        };
        match &source.root {
            None => host,
            Some(root) => Self {
                name,
                location,
                root: Root::At(root.clone()),
                is_fallback: false,
                servers,
                warn,
                report: host.report.clone(),
                mappings: host.mappings.clone(),
                fallback: Some(Box::new(host)),
            },
        }
    }

    /// What was asked, here and in the fallback, since the last call.
    pub(crate) fn take_report(&self) -> Report {
        std::mem::take(&mut self.report())
    }

    /// Whether each question of an earlier report gets the same answer now.
    pub(crate) fn confirms(&self, report: &Report) -> bool {
        let host = self.fallback.as_deref().unwrap_or(self);
        report.iter().all(|(Question { topic, path }, earlier)| {
            let now = match topic {
                Topic::File => self.file_answer(path),
                Topic::FallbackFile => host.file_answer(path),
                Topic::RealPath => self.real_path_answer(path),
                Topic::FallbackRealPath => host.real_path_answer(path),
            };
            now == *earlier
        })
    }

    /// The file is opened, since one user may be allowed to read what another is not.
    fn file_answer(&self, path: &Path) -> Answer {
        let answer = self.open(path).and_then(|file| Answer::file(&file));
        answer.unwrap_or(Answer::NOTHING)
    }

    fn real_path_answer(&self, path: &Path) -> Answer {
        Answer::real_path(self.root.real_path(path).ok().as_deref())
    }

    fn open(&self, path: &Path) -> io::Result<std::fs::File> {
        open_regular_file(&self.root.reach(path)?)
    }

    /// The answer is taken before the bytes are read, so that a write in between outdates it.
    fn open_and_map(&self, path: &Path) -> io::Result<(Answer, FileBytes)> {
        let file = self.open(path)?;
        let (answer, bytes) = (Answer::file(&file)?, Bytes::map(&file)?);
        Ok((answer, self.hand_out(bytes)))
    }

    /// Notes the mapping of these bytes, so that they can be released.
    fn hand_out(&self, bytes: Bytes) -> FileBytes {
        let mut mappings = self.mappings();
        mappings.retain(WeakMapping::is_alive);
        mappings.extend(bytes.mapping());
        Box::new(bytes)
    }

    fn mappings(&self) -> MutexGuard<'_, Vec<WeakMapping>> {
        self.mappings.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The first answer to a question is kept, so that a change in mid-search outdates the report.
    fn note(&self, topic: Topic, path: &Path, answer: Answer) {
        self.report().entry(Question { topic, path: path.to_owned() }).or_insert(answer);
    }

    fn report(&self) -> MutexGuard<'_, Report> {
        self.report.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Files for SearchRoot<'_> {
    fn read(&self, path: &Path) -> io::Result<FileBytes> {
        let topic = if self.is_fallback { Topic::FallbackFile } else { Topic::File };
        let opened = self.open_and_map(path);
        self.note(topic, path, opened.as_ref().map_or(Answer::NOTHING, |(answer, _)| *answer));
        opened.map(|(_, bytes)| bytes)
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        let topic = if self.is_fallback { Topic::FallbackRealPath } else { Topic::RealPath };
        let real_path = self.root.real_path(path).ok();
        self.note(topic, path, Answer::real_path(real_path.as_deref()));
        real_path
    }

    fn release(&self, bytes: &[u8]) {
        for mapping in self.mappings().iter() {
            mapping.release(bytes);
        }
    }

    fn other_names(&self, path: &Path) -> Vec<PathBuf> {
        let start = match self.location {
            Some(location) if path == self.name => location,
            _ => path,
        };
        let mut names = Vec::new();
        // A debug folder may mirror the path as it was given, with its linked folders unresolved.
        names.extend(std::path::absolute(start));
        for name in self.root.chain_of_links(start) {
            // Linux adds this to the link of a descriptor whose file has lost its name.
            if let Some(former) = path_bytes(&name).strip_suffix(b" (deleted)") {
                names.push(former.to_path_lossy().into_owned());
            }
            names.push(name);
        }
        // The names decide where the search goes on, so the report has to show them.
        for name in &names {
            self.real_path(name);
        }
        names
    }

    fn fallback(&self) -> Option<&dyn Files> {
        Some(self.fallback.as_deref()?)
    }

    /// This is not reported, since an index's key covers the debug files that it was made with.
    fn fetch_debug_file(&self, build_id: &[u8]) -> Option<(PathBuf, FileBytes)> {
        let (path, bytes) =
            self.servers.fetch(Wanted::DebugFile, build_id, self.name, self.warn)?;
        Some((path, self.hand_out(bytes)))
    }
}
