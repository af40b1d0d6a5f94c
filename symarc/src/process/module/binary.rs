//! A module's binary, which is held once for all the processes that have loaded it.
//!
//! A binary that is *held* stays readable when its process ends and its file is deleted. A container's
//! root folder is held too, since the debug files lie there. Both go with the last module that needs them.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::SystemTime;

use once_cell::race::OnceBox;
use symarc_extract::{ReadAt, Segments};
use symarc_formats::ErrorKind;
use symarc_model::Text;
use twox_hash::XxHash3_128;

use super::given::GivenFiles;
use super::recording::FoundByRecord;
use crate::error::{Error, InFile, Result};
use crate::process::proc::LiveProcess;
use crate::source::{Bytes, FileId, Root, RootFolder, Stamp};
use crate::store::{WeakMap, content_id};
use crate::{Loader, Resolver, Source, SourceKind};

/// A binary in memory is shared if it is at most this large, which the vdso is.
const MAX_HASHED_SIZE: usize = 64 << 10;

/// All that one symbolizer or one agent holds, and the loader that reads it.
pub(crate) struct Binaries {
    pub(crate) loader: Loader,
    pub(crate) given: GivenFiles,
    pub(super) created_at: SystemTime,
    /// Whether a recording's kernel is the build that this machine runs, and so has our vdso.
    pub(crate) has_our_kernel: AtomicBool,
    /// What a recording's paths have led to, and what its build ids have.
    pub(super) recorded_files: FoundByRecord<Arc<HeldBinary>>,
    pub(super) recorded_builds: FoundByRecord<Arc<HeldBinary>>,
    files: WeakMap<Key, HeldBinary>,
    builds: WeakMap<Vec<u8>, HeldBinary>,
    /// By the folder and its mount namespace.
    roots: WeakMap<[FileId; 2], RootFolder>,
}

/// A binary at its place in one process.
#[derive(Clone)]
pub(crate) struct LoadedBinary {
    pub(super) held: Arc<HeldBinary>,
    pub(crate) load_address: u64,
}

pub(super) struct HeldBinary {
    pub(super) segments: Segments,
    /// These four are its [`Source`]'s.
    name: PathBuf,
    location: Option<PathBuf>,
    root: Root,
    load_address: Option<u64>,
    content: Content,
    resolver: OnceBox<Result<Resolver>>,
    content_id: OnceBox<Text>,
}

enum Content {
    Held(Bytes),
    /// An archive or an index is opened again by its name, and must then be in this state.
    ByName(Option<Stamp>),
    /// Its file is gone, so the loader looks for this build.
    ByBuildId(Vec<u8>),
}

/// Two binaries with one key have the same bytes, and the same places for debug files.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    stamp: Option<Stamp>,
    /// It tells apart the libraries in one archive, each of which runs to the file's end.
    size: u64,
    hash: Option<u128>,
    name: PathBuf,
    root: Option<PathBuf>,
}

impl Binaries {
    pub(crate) fn new(loader: Loader) -> Self {
        let (given, files, builds, roots) = Default::default();
        let (has_our_kernel, recorded_files, recorded_builds) = Default::default();
        Self {
            loader,
            given,
            created_at: SystemTime::now(),
            has_our_kernel,
            recorded_files,
            recorded_builds,
            files,
            builds,
            roots,
        }
    }

    /// Takes hold of what `source` has. If the same file is held already, that is shared: the kernel
    /// allows a process about 65,000 mappings, which a thousand processes' libraries would use up.
    pub(super) fn hold(
        &self,
        source: &Source,
        segments: Segments,
        load_address: u64,
    ) -> Result<LoadedBinary> {
        let key = Key::of(source);
        let held = match key.as_ref().and_then(|key| self.files.get(key)) {
            Some(known) if !known.has_failed() => known,
            known => {
                let bytes = source.bytes()?;
                let path = source.location.as_ref().unwrap_or(&source.name);
                let path = source.root.reach(path).unwrap_or_else(|_| path.clone());
                let bytes = bytes.held(path);
                let new = Arc::new(HeldBinary::new(source, segments, Content::Held(bytes)));
                known.and(key.as_ref()).inspect(|failed| self.files.remove(failed));
                key.map_or_else(|| Arc::clone(&new), |key| self.files.share(key, Arc::clone(&new)))
            }
        };
        Ok(LoadedBinary { held, load_address })
    }

    /// The build that once lay at `path`, from the cache, the debug folders or a server.
    pub(super) fn by_build_id(&self, path: &Path, build_id: &[u8]) -> Result<Arc<HeldBinary>> {
        let build_id = build_id.to_vec();
        match self.builds.get(&build_id) {
            Some(known) if !known.has_failed() => return Ok(known),
            _ => self.builds.remove(&build_id),
        }
        let resolver = self.loader.resolver_of_build(&build_id)?;
        let content = Content::ByBuildId(build_id.clone());
        let held = HeldBinary {
            resolver: OnceBox::with_value(Box::new(Ok(resolver))),
            ..HeldBinary::new(&Source::from_bytes(path, []), Segments::default(), content)
        };
        Ok(self.builds.share(build_id, Arc::new(held)))
    }

    /// The root folder of a running process. `None` if it has ended, or if we may not look.
    pub(crate) fn root_of(&self, process: LiveProcess) -> Option<Root> {
        if process.shares_our_view() {
            return Some(Root::Host);
        }
        // If there are no descriptors to spare, the link still serves while the process runs.
        let link = || {
            process
                .root()
                .exists()
                .then(|| Arc::new(RootFolder { path: process.root(), _descriptors: None }))
        };
        self.hold_root(process).ok().or_else(link).map(Root::At)
    }

    fn hold_root(&self, process: LiveProcess) -> io::Result<Arc<RootFolder>> {
        let folder = File::options().read(true).custom_flags(libc::O_PATH).open(process.root())?;
        let namespace = File::open(process.mount_namespace())?;
        let id = [Stamp::of(&folder.metadata()?).file, Stamp::of(&namespace.metadata()?).file];
        let path = format!("/proc/thread-self/fd/{}", folder.as_raw_fd()).into();
        Ok(self
            .roots
            .share(id, Arc::new(RootFolder { path, _descriptors: Some([folder, namespace]) })))
    }
}

impl Key {
    /// `None` if it cannot be told cheaply from others.
    fn of(source: &Source) -> Option<Self> {
        let bytes = source.bytes().ok().filter(|_| source.kind() == SourceKind::Elf)?;
        let hash = match bytes {
            Bytes::Memory(buffer) if buffer.len() > MAX_HASHED_SIZE => return None,
            Bytes::Memory(buffer) => Some(XxHash3_128::oneshot(buffer)),
            Bytes::File(..) => None,
        };
        let (name, root) = (source.name.clone(), source.root.path().map(PathBuf::from));
        Some(Self { stamp: bytes.file_stamp(), size: bytes.size(), hash, name, root })
    }
}

impl LoadedBinary {
    /// For a file that is no binary.
    pub(super) fn by_name(source: &Source, load_address: u64) -> Self {
        let stamp = Stamp::at(source.location.as_ref().unwrap_or(&source.name));
        let held = Arc::new(HeldBinary::new(source, Segments::default(), Content::ByName(stamp)));
        Self { held, load_address }
    }
}

impl HeldBinary {
    fn new(source: &Source, segments: Segments, content: Content) -> Self {
        let (name, location, root) =
            (source.name.clone(), source.location.clone(), source.root.clone());
        Self {
            segments,
            name,
            location,
            root,
            load_address: source.load_address,
            content,
            resolver: OnceBox::new(),
            content_id: OnceBox::new(),
        }
    }

    /// Its build id in hex, or else the id of its content, which takes reading all of it once.
    pub(super) fn id(&self) -> Result<Option<&Text>> {
        let build_id = self.segments.build_id();
        match &self.content {
            Content::Held(bytes) if build_id.is_empty() => {
                let hash = || content_id(bytes).map(|id| Box::new(hex::encode(id).into()));
                Ok(Some(self.content_id.get_or_try_init(hash)?))
            }
            _ => Ok((!build_id.is_empty()).then_some(build_id)),
        }
    }

    /// Its resolver, if a lookup in any process has opened that.
    pub(super) fn known_resolver(&self) -> Option<&Result<Resolver>> {
        self.resolver.get()
    }

    /// Threads that come at once each open one, since none may wait for a thread that a fork has left behind.
    pub(super) fn resolver(self: &Arc<Self>, loader: &Loader) -> Result<Resolver> {
        let open = || match self.open(loader).in_file(&self.name) {
            Err(error) if error.may_pass() => Err(error),
            opened => Ok(Box::new(opened)),
        };
        self.resolver.get_or_try_init(open)?.clone()
    }

    pub(super) fn has_failed(&self) -> bool {
        self.resolver.get().is_some_and(|opened| {
            opened.as_ref().map_or(true, |resolver| resolver.error().is_some())
        })
    }

    fn open(self: &Arc<Self>, loader: &Loader) -> Result<Resolver> {
        let source = self.source(loader)?;
        if source.kind() == SourceKind::Elf {
            return loader.lazy_index(source);
        }
        let binary = Arc::downgrade(self);
        Ok(loader.resolver_of(&self.name, loader.index(source)?, move |loader| {
            loader.index(
                binary
                    .upgrade()
                    .ok_or_else(|| Error::not_found("its module has been removed"))?
                    .source(loader)?,
            )
        }))
    }

    pub(super) fn source(&self, loader: &Loader) -> Result<Source> {
        let mut source = match &self.content {
            Content::Held(bytes) => {
                bytes.confirm().map(|()| Source::in_place(&self.name, bytes.clone()))?
            }
            Content::ByName(stamp)
                if *stamp == Stamp::at(self.location.as_ref().unwrap_or(&self.name)) =>
            {
                loader.open(&self.name)?
            }
            Content::ByBuildId(build_id) => return loader.source_by_build_id(build_id),
            Content::ByName(_) => {
                return Err(Error::new(
                    ErrorKind::Malformed,
                    "it was changed after its module was added",
                ));
            }
        };
        (source.location, source.root, source.load_address) =
            (self.location.clone(), self.root.clone(), self.load_address);
        Ok(source)
    }
}
