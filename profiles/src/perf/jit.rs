//! The names of code that a process has compiled as it ran.
//!
//! Its runtime lists them in a *perf map*, or with lines and times in a *jitdump* file, which it maps
//! so that the recording has its path. A runtime may use an address again. Where the jitdump's times
//! are the recording's, each sample gets the code of its moment, and otherwise the last.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use rangemap::RangeMap;
use symarc::Frame;
use symarc::interop::{JitCode, read_jit_code};

/// What is known of one process's compiled code.
#[derive(Default)]
pub(super) struct Jit {
    /// The jitdump's path, as it was recorded.
    pub(super) dump: Option<PathBuf>,
    /// The draft's mapping, from its first sample on.
    pub(super) mapping_id: Option<u64>,
    pub(super) timeline: Option<Timeline>,
}

/// `path`, if it has the name of a jitdump file.
pub(super) fn as_dump(path: &[u8]) -> Option<&Path> {
    let path = Path::new(OsStr::from_bytes(path));
    let name = path.file_name()?.as_bytes();
    (name.starts_with(b"jit-") && name.ends_with(b".dump")).then_some(path)
}

/// A jitdump's code, up to some moment.
pub(super) struct Timeline {
    /// In order of time.
    code: Vec<JitCode>,
    /// How many are loaded by now.
    loaded: usize,
    by_address: RangeMap<u64, usize>,
}

impl Timeline {
    pub(super) fn read(path: &Path) -> io::Result<Self> {
        let mut code = read_jit_code(&fs::read(path)?).map_err(io::Error::other)?;
        code.sort_by_key(|code| code.timestamp);
        Ok(Self { code, loaded: 0, by_address: RangeMap::new() })
    }

    /// The number of the code that has `address` at `time`, and its frame there. Time must not go back.
    pub(super) fn at(&mut self, address: u64, time: u64) -> Option<(usize, Frame<'_>)> {
        while let Some(next) = self.code.get(self.loaded).filter(|next| next.timestamp <= time) {
            if next.address.low < next.address.high {
                self.by_address.insert(next.address.low..next.address.high, self.loaded);
            }
            self.loaded += 1;
        }
        let number = *self.by_address.get(&address)?;
        Some((number, self.code[number].frame_at(address)))
    }
}
