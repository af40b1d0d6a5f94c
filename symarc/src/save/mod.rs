//! Writes files. [`Output`] is the way to write any format, with or without compression.
//!
//! | file | its job |
//! |---|---|
//! | `output`, `output_format` | Say how a file is written |
//! | `convert`, `foreign` | Take a source to a draft, by the shortest way |
//! | `draft` | Holds all that will be written |
//! | `guard` | Says whether it may replace what is there |

mod convert;
mod draft;
mod foreign;
mod guard;
mod output;
mod output_format;

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use symarc_formats::{Format, WriteOptions};
use symarc_model::{Document, SymbolTable};

use crate::Compression;
use crate::error::{Error, InFile, Result};
use crate::locate::MAX_LINKS;
pub use draft::Saved;
use guard::refuse_read_only;
pub(crate) use guard::{InputFile, Successor};
pub use output::Output;
pub use output_format::OutputFormat;

/// Saves a document. The file appears whole or not at all. It replaces any that the user may write,
/// even the one that was loaded; [`Loader::convert`](crate::Loader::convert) and a [`Job`](crate::Job)
/// know their inputs, and [take more care](crate::Loader::force).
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
    let path = path.as_ref();
    refuse_read_only(path)?;
    write_whole(path, |file| Ok(symarc_formats::to_writer(file, document, format, options)?))
        .in_file(path)
}

/// [`save`], for a table that you go on using.
///
/// ```no_run
/// use symarc::{Format, Loader, Source, WriteOptions};
///
/// let table = Loader::new().table(Source::open("app")?)?;
/// symarc::save_table("app.json", &table, Format::Json, &WriteOptions::default())?;
/// println!("saved {} symbols", table.len());
/// # Ok::<(), symarc::Error>(())
/// ```
pub fn save_table(
    path: impl AsRef<Path>,
    table: &SymbolTable,
    format: Format,
    options: &WriteOptions,
) -> Result<(), Error> {
    let path = path.as_ref();
    refuse_read_only(path)?;
    write_whole(path, |file| Ok(symarc_formats::table_to_writer(file, table, format, options)?))
        .in_file(path)
}

/// The new file has no name until it is complete, so not even a kill leaves a part of it behind.
pub(crate) fn write_whole(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let Some(target) = file_to_replace(path)? else {
        return write(&mut OpenOptions::new().append(true).open(path)?);
    };
    let mut file = AtomicWriteFile::open(target)?;
    write(&mut file)?;
    Ok(file.commit()?)
}

/// Has `write` write into `out`, by way of `compression` if there is one.
pub(crate) fn write_compressed(
    out: &mut dyn Write,
    compression: Option<Compression>,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    match compression {
        Some(compression) => compression.write_through(out, write),
        None => write(out),
    }
}

/// Follows `path` while it is a symbolic link, so that the link stays and its target is replaced.
/// `None` for a device, a pipe or an open descriptor such as `/dev/stdout`, which is written to.
fn file_to_replace(path: &Path) -> io::Result<Option<PathBuf>> {
    if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
        return Ok(None);
    }
    let mut current = path.to_owned();
    for _ in 0..=MAX_LINKS {
        let folder = current.parent().unwrap_or(&current);
        if folder.canonicalize().is_ok_and(|folder| folder.starts_with("/proc")) {
            return Ok(None);
        }
        match fs::read_link(&current) {
            Ok(target) => current = folder.join(target),
            Err(_) => return Ok(Some(current)),
        }
    }
    Err(io::Error::from_raw_os_error(libc::ELOOP))
}
