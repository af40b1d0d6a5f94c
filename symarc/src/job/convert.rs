//! Converts each input of a job to a file of its own.
//!
//! The work on an input leaves its output in memory. The file is written when that is taken, so a job
//! that stops has written nothing for the inputs after the bad one.

use std::borrow::Cow;
use std::fs;
use std::path::{Path, PathBuf};

use super::Job;
use super::input::Search;
use super::layout::{self, Conversion};
use crate::error::{Error, InFile, Result};
use crate::save::{Draft, InputFile, write_whole};
use crate::{Loader, Output, Saved, Source, SourceKind, SymbolTable, Warning, WarningKind};

/// An output that is ready to be written.
struct Converted {
    path: PathBuf,
    bytes: Vec<u8>,
    saved: Saved,
}

impl Job {
    /// Writes each input to a file of its own under `folder`, which is made if need be.
    ///
    /// The layout below the deepest folder that holds all that was named is kept, and the format's
    /// extension takes the place of an input's own. Nothing is written if two inputs would get one
    /// output, or if an output would replace another input. A `folder` that lies inside an input folder
    /// is not searched, and a warning names each file there that is replaced by a different one.
    ///
    /// A listing gets a folder, with an output for each of its binaries. An input is a bad one if its output [may not replace](Loader::force) what is there.
    ///
    /// It gives the path of each input that was converted, and that of its output, in order. What an
    /// output leaves out goes to the loader's [`on_warning`](Loader::on_warning).
    ///
    /// ```no_run
    /// use symarc::{Job, Loader, Output};
    ///
    /// let output = Output::from_extension("json.zst").expect("it names a format");
    /// Job::new(Loader::new(), ["run"]).convert("packed", &output)?;
    /// # Ok::<(), symarc::Error>(())
    /// ```
    pub fn convert(
        &self,
        folder: impl AsRef<Path>,
        output: &Output,
    ) -> Result<Vec<(PathBuf, PathBuf)>, Error> {
        let folder = folder.as_ref();
        let output = if self.is_symbols_only { &output.clone().symbols_only(true) } else { output };
        let search = Search { takes_indexes: false, left_out: folder.canonicalize().ok() };
        let conversions =
            layout::plan(&self.paths, self.inputs(&search), folder, &output.to_string())?;
        fs::create_dir_all(folder).in_file(folder)?;

        let is_left_out = layout::lies_inside(folder, &self.paths);
        let convert = |loader: &Loader, each: &Conversion| self.converted(loader, each, output);
        let mut written = Vec::new();
        self.run_on_good(&conversions, convert, |conversion, outputs| -> Result<()> {
            for converted in outputs {
                match self.write(&converted, is_left_out && !conversion.replaces_its_input()) {
                    Ok(()) => written.push((conversion.input.path.clone(), converted.path)),
                    Err(error) => self.fail(error)?,
                }
            }
            Ok(())
        })?;
        Ok(written)
    }

    /// With `is_unsearched`, what it replaces may be a file that was meant as an input.
    fn write(
        &self,
        Converted { path, bytes, saved }: &Converted,
        is_unsearched: bool,
    ) -> Result<()> {
        // The same job may have run before, and has then left the same bytes.
        let replaces_another =
            is_unsearched && path.is_file() && !fs::read(path).is_ok_and(|old| old == *bytes);
        write_with_folders(path, bytes)?;
        if replaces_another {
            let message = "it has replaced a different file, which was no input \
                           because the output folder is not searched";
            self.loader.warn(&Warning::new(WarningKind::Replaced, path, message));
        }
        self.warn_of_losses(path, saved);
        Ok(())
    }

    fn converted(
        &self,
        loader: &Loader,
        conversion: &Conversion,
        output: &Output,
    ) -> Result<Vec<Converted>> {
        let (source, path) = (self.open(&conversion.input)?, &conversion.output);
        if source.kind() == SourceKind::Listing {
            return converted_binaries(loader, source, path, output);
        }
        let (draft, input) = loader.draft_of(source, output, path)?;
        let earlier_output = conversion.has_earlier_output.then(|| InputFile::at(path));
        let inputs = Vec::from_iter(earlier_output.into_iter().chain([input]));
        Ok(vec![Converted::of(draft, path, output, loader, inputs)?])
    }

    fn warn_of_losses(&self, path: &Path, saved: &Saved) {
        for warning in &saved.warnings {
            self.loader.warn(warning);
        }
        if !saved.losses.is_empty() {
            let losses = Vec::from_iter(saved.losses.iter().map(ToString::to_string));
            let message = format_args!("class version 0 drops: {}", losses.join("; "));
            self.loader.warn(&Warning::new(WarningKind::Dropped, path, message));
        }
    }
}

impl Converted {
    /// An error if it may not replace what is at `path`.
    fn of(
        draft: Draft<'_>,
        path: &Path,
        output: &Output,
        loader: &Loader,
        inputs: Vec<InputFile>,
    ) -> Result<Self> {
        loader.guard(path, draft.successor(), || inputs)?;
        let mut bytes = Vec::new();
        let saved = draft.write(path, &mut bytes, output)?;
        Ok(Self { path: path.to_owned(), bytes, saved })
    }
}

/// An output for each binary of a listing. `planned` is where any other input's would go.
fn converted_binaries(
    loader: &Loader,
    listing: Source,
    planned: &Path,
    output: &Output,
) -> Result<Vec<Converted>> {
    let (name, input) = (listing.name.clone(), InputFile::of(&listing));
    let tables = loader.tables(listing)?;
    let paths = layout::outputs_of_binaries(planned, &output.to_string(), &tables);
    let convert = |(table, path): (SymbolTable, PathBuf)| {
        let draft = output.draft_of(Cow::Owned(table.into()), &path).in_file(&name)?;
        Converted::of(draft, &path, output, loader, vec![input.clone()])
    };
    tables.into_iter().zip(paths).map(convert).collect()
}

fn write_with_folders(path: &Path, bytes: &[u8]) -> Result<()> {
    if let Some(parent) = path.parent() {
        fs::create_dir_all(parent).in_file(parent)?;
    }
    write_whole(path, |file| Ok(file.write_all(bytes)?)).in_file(path)
}
