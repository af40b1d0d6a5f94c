//! The files around one binary, as extraction asks for them.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bstr::ByteSlice;
use symarc_extract::{Files, ReadAt};

use super::report::{Answer, Question, Report, Topic};
use super::servers::{Servers, Wanted};
use crate::error::{is_shortage, path_bytes};
use crate::listener::Listener;
use crate::per_process::PerProcess;
use crate::source::{Bytes, Root, Source, open_regular_file};

/// A tree of files in which to look for one source's debug files.
pub(crate) struct Search {
    root: Root,
    /// The tree to search after this one.
    fallback: Option<Box<Search>>,
    is_fallback: bool,
    common: Arc<Common>,
}

/// What both trees share.
struct Common {
    /// The source's name, and its location if that is another.
    name: PathBuf,
    location: Option<PathBuf>,
    /// Whether the files may be needed for long, and so should take no descriptors.
    holds_files: bool,
    servers: Servers,
    listener: Listener,
    report: PerProcess<Report>,
    downloads: PerProcess<Vec<PathBuf>>,
    /// How often a file could not be opened for want of descriptors or memory.
    shortages: AtomicUsize,
}

impl Search {
    /// The first tree to search for `source`, which leads to the other.
    pub(crate) fn new(
        source: &Source,
        holds_files: bool,
        servers: Servers,
        listener: Listener,
    ) -> Self {
        let (name, location) = (source.name.clone(), source.location.clone());
        let (report, shortages) = Default::default();
        let downloads = PerProcess::<Vec<PathBuf>>::default();
        downloads.lock().extend(source.is_download.then(|| name.clone()));
        let common = Arc::new(Common {
            name,
            location,
            holds_files,
            servers,
            listener,
            report,
            downloads,
            shortages,
        });
        let host = Self {
            root: Root::Host,
            fallback: None,
            is_fallback: true,
            common: Arc::clone(&common),
        };
        let fallback = source.root.path().map(|_| Box::new(host));
        Self { root: source.root.clone(), fallback, is_fallback: false, common }
    }

    /// What was asked, here and in the fallback, since the last call.
    pub(crate) fn take_report(&self) -> Report {
        std::mem::take(&mut self.common.report.lock())
    }

    /// What `work` gives, unless a file was missed meanwhile only because we could open none.
    pub(crate) fn without_shortage<T, E: From<io::Error>>(
        &self,
        work: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let count = || self.common.shortages.load(Ordering::Relaxed);
        let (before, result) = (count(), work());
        if count() != before {
            let message = "no descriptor or memory is free to open its debug files";
            return Err(io::Error::new(io::ErrorKind::ResourceBusy, message).into());
        }
        result
    }

    /// Removes what was downloaded, since it has turned out damaged. While a file is in the client's
    /// cache, the client would not ask again.
    pub(crate) fn discard_downloads(&self) {
        self.common.downloads.lock().drain(..).for_each(|path| _ = std::fs::remove_file(path));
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
        let answer = self.open_file(path).and_then(|file| Answer::file(&file));
        answer.unwrap_or(Answer::NOTHING)
    }

    fn real_path_answer(&self, path: &Path) -> Answer {
        Answer::real_path(self.root.real_path(path).ok().as_deref())
    }

    fn open_file(&self, path: &Path) -> io::Result<std::fs::File> {
        let file = self.root.reach(path).and_then(|path| open_regular_file(&path));
        let is_short = file.as_ref().is_err_and(is_shortage);
        self.common.shortages.fetch_add(is_short.into(), Ordering::Relaxed);
        file
    }

    fn hand_out(&self, bytes: Bytes, path: PathBuf) -> Box<dyn ReadAt> {
        Box::new(if self.common.holds_files { bytes.held(path) } else { bytes })
    }

    /// The first answer to a question is kept, so that a change in mid-search outdates the report.
    fn note(&self, topic: Topic, path: &Path, answer: Answer) {
        self.common
            .report
            .lock()
            .entry(Question { topic, path: path.to_owned() })
            .or_insert(answer);
    }
}

impl Files for Search {
    fn open(&self, path: &Path) -> io::Result<Box<dyn ReadAt>> {
        let topic = if self.is_fallback { Topic::FallbackFile } else { Topic::File };
        // The answer is taken before the bytes are read, so that a write in between outdates it.
        let file = self.open_file(path);
        self.note(
            topic,
            path,
            file.as_ref().ok().and_then(|file| Answer::file(file).ok()).unwrap_or(Answer::NOTHING),
        );
        Ok(self.hand_out(Bytes::of_file(file?)?, self.root.reach(path)?))
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        let topic = if self.is_fallback { Topic::FallbackRealPath } else { Topic::RealPath };
        let real_path = self.root.real_path(path).ok();
        self.note(topic, path, Answer::real_path(real_path.as_deref()));
        real_path
    }

    fn other_names(&self, path: &Path) -> Vec<PathBuf> {
        let start = match &self.common.location {
            Some(location) if path == self.common.name => location,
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
    fn fetch_debug_file(&self, build_id: &[u8]) -> Option<(PathBuf, Box<dyn ReadAt>)> {
        let Common { servers, name, listener, downloads, .. } = &*self.common;
        let (path, bytes) = servers.fetch(Wanted::DebugFile, build_id, name, listener)?;
        downloads.lock().push(path.clone());
        Some((path.clone(), self.hand_out(bytes, path)))
    }
}
