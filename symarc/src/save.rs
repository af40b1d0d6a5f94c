use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use symarc_formats::{Format, Index, WriteOptions};
use symarc_model::Document;

use crate::error::{Error, InFile, Result};

/// Linux's own limit on a chain of symbolic links.
const MAX_LINKS: usize = 40;

/// Saves a document. The file appears whole or not at all, and may be the one that was loaded.
///
/// ```no_run
/// use symarc::{Format, Loader, Source, WriteOptions};
///
/// let profile = Loader::new().load(Source::open("experiments.json")?)?;
/// symarc::save("experiments.bincode", &profile, Format::Bincode, &WriteOptions::default())?;
/// # Ok::<(), symarc::Error>(())
/// ```
pub fn save(
    path: impl AsRef<Path>,
    document: &Document,
    format: Format,
    options: &WriteOptions,
) -> Result<(), Error> {
    write_whole(path.as_ref(), |file| {
        Ok(symarc_formats::to_writer(file, document, format, options)?)
    })
}

/// Saves an index. The file appears whole or not at all.
pub fn save_index(path: impl AsRef<Path>, index: &Index) -> Result<(), Error> {
    write_whole(path.as_ref(), |file| Ok(file.write_all(index.as_bytes())?))
}

/// The new file has no name until it is complete, so not even a kill leaves a part of it behind.
pub(crate) fn write_whole(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let replace = || {
        // A device or a pipe is written to, not replaced.
        if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
            return write(&mut OpenOptions::new().write(true).open(path)?);
        }
        let followed = std::iter::successors(Some(path.to_owned()), |link| {
            Some(link.parent()?.join(fs::read_link(link).ok()?))
        });
        let mut file = AtomicWriteFile::open(followed.take(MAX_LINKS).last().unwrap_or_default())?;
        write(&mut file)?;
        Ok(file.commit()?)
    };
    replace().in_file(path)
}
