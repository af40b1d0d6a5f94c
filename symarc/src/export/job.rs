//! Exports all the inputs of a job as one table.

use std::io::Write;
use std::path::Path;

use symarc_model::Document;

use super::{Cell, FlatTable, RowPool, TableFormat, TableWriter};
use crate::error::{Error, InFile, Result};
use crate::job::load_profile;
use crate::save::{Successor, write_compressed, write_whole};
use crate::{Compression, Job, Loader, Source};

impl Job {
    /// Saves one table of all the inputs. The file appears whole or not at all, and a path that ends in
    /// `.gz`, `.zst` or `.xz` compresses it. Each experiment and sample of a run counts once, as in
    /// [`RowPool`]. Without [`Loader::force`], it replaces no input, causal profile or binary.
    ///
    /// ```no_run
    /// use symarc::{FlatTable, Job, Loader, TableFormat};
    ///
    /// Job::new(Loader::new(), ["run"]).export(FlatTable::Samples, TableFormat::Csv, "samples.csv")?;
    /// # Ok::<(), symarc::Error>(())
    /// ```
    pub fn export(
        &self,
        table: FlatTable,
        format: TableFormat,
        path: impl AsRef<Path>,
    ) -> Result<(), Error> {
        let path = path.as_ref();
        self.loader.guard(path, Successor::Report, || self.input_files())?;
        let write = |out: &mut dyn Write| self.export_to_writer(table, format, out);
        write_whole(path, |file| write_compressed(file, Compression::from_path(path), write))
            .in_file(path)
    }

    /// [`export`](Self::export), to a writer. It does its own buffering.
    pub fn export_to_writer(
        &self,
        table: FlatTable,
        format: TableFormat,
        writer: impl Write,
    ) -> Result<(), Error> {
        let mut writer = TableWriter::new(writer, table, format)?;
        self.for_each_document(
            |loader, source| load_for(table, loader, source),
            |input, document| writer.write(input, &document),
        )?;
        writer.warning().inspect(|warning| self.loader.warn(warning));
        writer.finish()
    }

    /// Gives the typed cells of each row of each input to `receive`, in order, until that fails.
    /// [`FlatTable::columns`] names them.
    ///
    /// ```no_run
    /// use symarc::{Cell, FlatTable, Job, Loader};
    ///
    /// let columns = FlatTable::Samples.columns();
    /// let count = columns.iter().position(|column| column.name == "count").unwrap();
    /// let mut samples = 0;
    /// Job::new(Loader::new(), ["run"]).for_each_row(FlatTable::Samples, |cells| {
    ///     if let Cell::Unsigned(count) = cells[count] {
    ///         samples += count;
    ///     }
    ///     Ok::<(), symarc::Error>(())
    /// })?;
    /// # Ok::<(), symarc::Error>(())
    /// ```
    pub fn for_each_row<E: From<Error>>(
        &self,
        table: FlatTable,
        mut receive: impl FnMut(&[Cell<'_>]) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut pool = RowPool::new(table);
        self.for_each_document(
            |loader, source| load_for(table, loader, source),
            |input, document| pool.for_each_row(input, &document, &mut receive),
        )?;
        pool.warning().inspect(|warning| self.loader.warn(warning));
        pool.finish(receive)
    }
}

fn load_for(table: FlatTable, loader: &Loader, source: Source) -> Result<Document> {
    if table.is_of_profiles() {
        load_profile(loader, source, format_args!("rows to `{table}`"))
    } else {
        Ok(loader.table(source)?.into())
    }
}
