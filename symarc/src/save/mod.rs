//! Writes files. [`Output`] is the way to write any format, with or without compression.
//!
//! | file | its job |
//! |---|---|
//! | `output`, `output_format` | Say how a file is written |
//! | `convert`, `foreign` | Take a source to a draft, by the shortest way |
//! | `draft` | Holds all that will be written |
//! | `guard` | Says whether it may replace what is there |
//! | `file` | Puts it there |
//! | `report_file` | Takes those last two steps for a file that the caller writes |

mod convert;
mod draft;
mod file;
mod foreign;
mod guard;
mod output;
mod output_format;
mod report_file;
mod saved;

use std::path::Path;

use symarc_formats::{Format, WriteOptions};
use symarc_model::{Document, SymbolTable};

use crate::error::{Error, InFile, Result};
pub(crate) use draft::Draft;
use file::refuse_read_only;
pub(crate) use file::{file_to_replace, write_compressed, write_new, write_whole};
pub(crate) use guard::{InputFile, Successor};
pub use output::Output;
pub use output_format::OutputFormat;
pub use report_file::ReportFile;
pub use saved::Saved;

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
