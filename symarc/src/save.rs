use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use symarc_formats::{Format, Index, WriteOptions};
use symarc_model::Document;

use crate::error::{Error, InFile, Result};
use crate::locate::MAX_LINKS;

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
        let followed = std::iter::successors(Some(path.to_owned()), |link| {
            Some(link.parent()?.join(fs::read_link(link).ok()?))
        });
        let mut chain = Vec::from_iter(followed.take(MAX_LINKS));
        // A device, a pipe or an open descriptor such as `/dev/stdout` is written to, not replaced.
        let is_descriptor = |link: &PathBuf| {
            link.parent()
                .and_then(|folder| folder.canonicalize().ok())
                .is_some_and(|folder| folder.starts_with("/proc"))
        };
        if chain.iter().any(is_descriptor)
            || fs::metadata(path).is_ok_and(|existing| !existing.is_file())
        {
            return write(&mut OpenOptions::new().append(true).open(path)?);
        }
        let mut file = AtomicWriteFile::open(chain.pop().unwrap_or_default())?;
        write(&mut file)?;
        Ok(file.commit()?)
    };
    replace().in_file(path)
}
