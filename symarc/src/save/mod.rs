//! Writes files. [`Output`] is the way to write any format, with or without compression.

mod convert;
mod draft;
mod foreign;
mod output;
mod output_format;

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use symarc_formats::{Format, Index, WriteOptions};
use symarc_model::{Convention, Document, Loss, SymbolTable};

use crate::Compression;
use crate::error::{Error, InFile, Result};
use crate::locate::MAX_LINKS;
pub use draft::Saved;
pub use output::Output;
pub use output_format::OutputFormat;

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
    let path = path.as_ref();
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
    write_whole(path, |file| Ok(symarc_formats::table_to_writer(file, table, format, options)?))
        .in_file(path)
}

/// Saves an index. The file appears whole or not at all.
///
/// ```no_run
/// symarc::save_index("app.symidx", &symarc::open("app")?)?;
/// let at_once = symarc::open("app.symidx")?;
/// # Ok::<(), symarc::Error>(())
/// ```
pub fn save_index(path: impl AsRef<Path>, index: &Index) -> Result<(), Error> {
    let path = path.as_ref();
    write_whole(path, |file| Ok(file.write_all(index.as_bytes())?)).in_file(path)
}

/// Changes a document into what is saved of it in `format`, and says what that dropped.
///
/// With [`Convention::Rocprof`] a table is converted to the C++'s convention. JSON and XML, which the
/// C++ can load, then also get its class version 0, unless `class_version` names another. Class
/// version 0 keeps only what the C++ saves, in any format and whatever the convention.
///
/// ```
/// use symarc::{Convention, Document, Format, Loss, Symbol, SymbolTable};
///
/// let table = SymbolTable::from_iter([Symbol::new("main", (0x10..0x20).into())]);
/// let mut document = Document::from(table);
/// let losses = symarc::prepare_to_save(&mut document, Format::Json, Convention::Rocprof, None);
/// assert_eq!(losses, [Loss::SymbolAttributes]);
/// ```
pub fn prepare_to_save(
    document: &mut Document,
    format: Format,
    convention: Convention,
    class_version: Option<u32>,
) -> Vec<Loss> {
    let is_for_cpp = convention == Convention::Rocprof;
    let is_class_version_0 = match class_version {
        Some(version) => version == 0,
        None => is_for_cpp && matches!(format, Format::Json | Format::Xml),
    };
    if is_class_version_0 {
        return document.reduce_to_class_version_0();
    }
    if is_for_cpp && let Document::Table(table) = document {
        table.convert_to_rocprof();
    }
    Vec::new()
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
