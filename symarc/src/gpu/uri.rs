//! Names a code object as ROCm's runtime does, and as LLVM's `AMDGPUUsage` defines it.

use std::path::PathBuf;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use symarc_extract::{CodeObject, ReadAt};

use crate::Source;
use crate::error::path_bytes;

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'_').remove(b'.').remove(b'~').remove(b'-');

impl Source {
    /// The URI of one of its [`code_objects`](Self::code_objects), which [`open`](Self::open) takes:
    /// `file://PATH#offset=N&size=M`, with the file's real path.
    ///
    /// A URI names bytes as they lie in a file. So there is none for a code object in a compressed
    /// bundle, or if this source is not the whole of a file as it lies on disk.
    ///
    /// ```no_run
    /// let library = symarc::Source::open("libsaxpy.so")?;
    /// for object in library.code_objects()? {
    ///     println!("{}: {:?}", object.target(), library.code_object_uri(&object));
    /// }
    /// # Ok::<(), symarc::Error>(())
    /// ```
    pub fn code_object_uri(&self, object: &CodeObject) -> Option<String> {
        let offset = object.offset()?;
        let path = match object.archive() {
            Some(archive) => archive.canonicalize().ok()?,
            None => self.path_of_whole_file()?,
        };
        let path = percent_encode(path_bytes(&path), ESCAPED);
        Some(format!("file://{path}#offset={offset}&size={}", object.size()))
    }

    fn path_of_whole_file(&self) -> Option<PathBuf> {
        let (bytes, path) = (self.bytes().ok()?, self.real_path()?);
        (bytes.file_stamp().is_some() && bytes.size() == path.metadata().ok()?.len())
            .then_some(path)
    }
}
