//! Tells the outputs that a job need not make again.
//!
//! An output is *current* if it was made from its input as that is now, with the same debug files and
//! the same settings. Comparing times cannot show that: a package's files are older than any output,
//! and a filter has no time. So a hash of all those and of its bytes, its *mark*, is kept as the nanoseconds
//! of its time of writing. That adds no file to a store, and any later write takes the mark away. Where a
//! file system keeps only seconds, no output is current.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use twox_hash::XxHash3_64;

use crate::source::{Bytes, Stamp};
use crate::{Loader, Output, Source};

const NANOSECONDS: u64 = 1_000_000_000;

#[derive(Clone, Copy)]
pub(super) struct Mark(u64);

impl Mark {
    /// `None` if the input is no regular file, or is so new that a further write might not show.
    pub(super) fn of(input: &Path, loader: &Loader, output: &Output) -> Option<Self> {
        let file = fs::metadata(input).ok().filter(|file| file.is_file())?;
        let stamp = Stamp::of(&file).on_any_machine();
        let text = format!("{input:?} {stamp:?} {} {output:?}", loader.recipe());
        stamp.is_settled().then(|| Self::hash(text))
    }

    /// What was taken out of the input, such as one GPU's code, is not told by the input's stamp.
    pub(super) fn opened_as(self, source: &Source) -> Self {
        match source.bytes() {
            Ok(Bytes::Memory(bytes)) => Self(XxHash3_64::oneshot_with_seed(self.0, bytes)),
            _ => self,
        }
    }

    /// For a binary that is read with these debug files.
    pub(super) fn with(self, stamps: &[u128]) -> Self {
        Self::hash(format!("{} {stamps:?}", self.0))
    }

    fn hash(text: String) -> Self {
        Self(XxHash3_64::oneshot(text.as_bytes()))
    }

    /// The bytes count, since a power cut may leave a file its time and its size but not its content.
    fn nanoseconds(self, content: &[u8]) -> u32 {
        // 0 is what a file system without nanoseconds gives.
        (1 + XxHash3_64::oneshot_with_seed(self.0, content) % (NANOSECONDS - 1)) as u32
    }

    pub(super) fn is_on(self, output: &Path) -> bool {
        let Ok(file) = fs::metadata(output) else { return false };
        let is_marked =
            |content: Vec<u8>| file.mtime_nsec() == i64::from(self.nanoseconds(&content));
        file.is_file() && fs::read(output).is_ok_and(is_marked)
    }

    /// Sets the file's time back by less than a second.
    pub(super) fn put_on(self, output: &Path, content: &[u8]) -> io::Result<()> {
        let written = fs::metadata(output)?;
        if !written.is_file() {
            return Ok(());
        }
        let nanoseconds = self.nanoseconds(content);
        let seconds = written.mtime() - i64::from(written.mtime_nsec() < i64::from(nanoseconds));
        let time = Duration::new(seconds.try_into().unwrap_or(0), nanoseconds);
        File::open(output)?.set_modified(SystemTime::UNIX_EPOCH + time)
    }
}
