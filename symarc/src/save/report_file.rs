//! Saves what holds no symbols, such as a table or a picture, under the same rule as all else.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::{InputFile, Successor, write_compressed, write_whole};
use crate::error::{Error, InFile};
use crate::{Compression, Loader};

/// A path that a report may be saved at: see [`Loader::report_file`].
#[derive(Debug)]
pub struct ReportFile(PathBuf);

impl Loader {
    /// Settles where a report on `inputs` goes, so that a refusal comes before the work. Without
    /// [`force`](Self::force), it replaces no input, causal profile, recording or binary.
    ///
    /// ```no_run
    /// let file = symarc::Loader::new().report_file("hot.txt.gz", ["perf.data"])?;
    /// file.save(|out| writeln!(out, "main 100%"))?;
    /// # Ok::<(), symarc::Error>(())
    /// ```
    pub fn report_file(
        &self,
        path: impl Into<PathBuf>,
        inputs: impl IntoIterator<Item: AsRef<Path>>,
    ) -> Result<ReportFile, Error> {
        let path = path.into();
        let inputs = || inputs.into_iter().map(|input| InputFile::at(input.as_ref())).collect();
        self.guard(&path, Successor::Report, inputs)?;
        Ok(ReportFile(path))
    }
}

impl ReportFile {
    /// Saves what `write` writes. The file appears whole or not at all, and a path that ends in `.gz`,
    /// `.zst` or `.xz` compresses it.
    pub fn save(self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
        let buffered = |out: &mut dyn Write| {
            let mut out = io::BufWriter::new(out);
            write(&mut out)?;
            Ok(out.flush()?)
        };
        let compression = Compression::from_path(&self.0);
        write_whole(&self.0, |file| write_compressed(file, compression, buffered)).in_file(&self.0)
    }
}
