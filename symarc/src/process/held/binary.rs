//! One binary that an agent holds, for all the processes that have loaded it.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::{Arc, Weak};

use arc_swap::ArcSwap;
use symarc_formats::ErrorKind;
use twox_hash::XxHash3_128;

use super::{KeptIndexes, SharedIndex, View};
use crate::error::{Error, Result};
use crate::process::located::Located;
use crate::process::outline::Outline;
use crate::source::{Bytes, Stamp};
use crate::{Loader, Source, SourceKind};

/// A binary in memory is shared if it is at most this large, which the vdso is.
const MAX_HASHED_SIZE: usize = 64 << 10;
/// Enough for the program headers and the notes at one end, and the section headers at the other.
const END_SIZE: usize = 4096;

pub(in crate::process) struct HeldBinary {
    pub(in crate::process) outline: Arc<Outline>,
    /// The name and the location of its [`Source`], as seen in `view`.
    name: PathBuf,
    location: Option<PathBuf>,
    view: View,
    /// `None` for an archive or an index, which is opened again by its name.
    bytes: Option<Bytes>,
    /// Which binary of an archive it is.
    load_address: Option<u64>,
    /// The state of its file when it was mapped, if it has a file.
    stamp: Option<Stamp>,
    /// The [`hash_of_ends`] of that file then, if we may read our own memory.
    ends: Option<u128>,
    index: ArcSwap<Weak<SharedIndex>>,
}

/// Two binaries with one key have the same bytes, and the same places for debug files.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Key {
    content: Content,
    name: PathBuf,
    root: Option<PathBuf>,
}

#[derive(PartialEq, Eq, Hash)]
enum Content {
    /// The length tells apart the libraries in one archive, each of which runs to the file's end.
    File {
        stamp: Stamp,
        length: usize,
    },
    Memory {
        hash: u128,
    },
}

impl HeldBinary {
    pub(super) fn new(Located { source, view, outline, stamp, .. }: Located) -> Result<Self> {
        let is_binary = source.kind() == SourceKind::Elf;
        let bytes = if is_binary { Some(source.bytes()?.clone()) } else { None };
        let ends = bytes.as_ref().filter(|_| stamp.is_some()).and_then(hash_of_ends);
        let Source { name, location, load_address, .. } = source;
        Ok(Self {
            outline,
            name,
            location,
            view,
            bytes,
            load_address,
            stamp,
            ends,
            index: ArcSwap::default(),
        })
    }

    /// `None` if it cannot be told cheaply from others.
    pub(super) fn key(&self) -> Option<Key> {
        let bytes = self.bytes.as_ref()?.as_ref();
        let content = match self.stamp {
            Some(stamp) => Content::File { stamp, length: bytes.len() },
            None if bytes.len() > MAX_HASHED_SIZE => return None,
            None => Content::Memory { hash: XxHash3_128::oneshot(bytes) },
        };
        Some(Key { content, name: self.name.clone(), root: self.root() })
    }

    /// Its index, if that is in memory.
    #[inline]
    pub(in crate::process) fn kept_index(&self, kept: &KeptIndexes) -> Option<Arc<SharedIndex>> {
        let index = self.index.load().upgrade()?;
        kept.note_use(&index);
        Some(index)
    }

    /// Gets its index from the loader.
    pub(in crate::process) fn read_index(
        &self,
        loader: &Loader,
        kept: &KeptIndexes,
    ) -> Result<Arc<SharedIndex>> {
        let index = loader.index(self.source()?);
        if let Some(bytes) = &self.bytes
            && let Some(mapping) = bytes.mapping()
        {
            // The pages that were read would count as ours for as long as the binary is held.
            mapping.release(bytes.as_ref());
        }
        let index = kept.keep(index?);
        self.index.store(Arc::new(Arc::downgrade(&index)));
        Ok(index)
    }

    fn source(&self) -> Result<Source> {
        let Some(bytes) = &self.bytes else {
            let mut source = Source::open(&self.name)?;
            source.load_address = self.load_address;
            return Ok(source);
        };
        if self.is_rewritten(bytes) {
            return Err(Error::new(ErrorKind::Malformed, "it was rewritten after it was loaded"));
        }
        let mut source = Source::in_place(&self.name, bytes.clone());
        source.location = self.location.clone();
        source.root = self.root();
        Ok(source)
    }

    /// A mapping follows its file. After a `cp` onto that, it shows another binary or gives `SIGBUS`.
    fn is_rewritten(&self, bytes: &Bytes) -> bool {
        if self.ends.is_some() && hash_of_ends(bytes) != self.ends {
            return true;
        }
        // The first page has the build id. Without one, the middle may still have changed.
        if self.ends.is_some() && !self.outline.build_id.is_empty() {
            return false;
        }
        let Some(held) = self.stamp else { return false };
        let Ok(path) = self.view.reach(self.location.as_ref().unwrap_or(&self.name)) else {
            return false;
        };
        Stamp::at(&path).is_some_and(|now| now.is_rewrite_of(held))
    }

    fn root(&self) -> Option<PathBuf> {
        match &self.view {
            View::Under(root) => Some(root.path().to_owned()),
            View::Ours | View::Unknown => None,
        }
    }
}

/// A hash of the first and the last bytes of a mapped binary. They are read through the kernel, which
/// gives an error where the file has been cut short, and so works after the file has lost its name.
fn hash_of_ends(binary: &Bytes) -> Option<u128> {
    let (start, length) = (binary.as_ref().as_ptr().addr(), binary.as_ref().len());
    let size = END_SIZE.min(length);
    let memory = File::open("/proc/thread-self/mem").ok()?;
    let mut ends = vec![0; 2 * size];
    let (first, last) = ends.split_at_mut(size);
    memory.read_exact_at(first, start as u64).ok()?;
    memory.read_exact_at(last, (start + length - size) as u64).ok()?;
    Some(XxHash3_128::oneshot(&ends))
}
