//! Converts each input of a job to a file of its own.
//!
//! The work on an input leaves its output in memory. The file is written when that is taken, so a job
//! that stops has written nothing for the inputs after the bad one. A store has no order, so there the
//! work writes the file itself, and no input waits for an earlier one.

use std::borrow::Cow;
use std::fs;
use std::path::{Path, PathBuf};

use super::current::Mark;
use super::input::{Indexes, Input, Search};
use super::layout::{self, Conversion};
use super::{Job, ordered};
use crate::error::{Error, InFile, Result};
use crate::save::{Draft, InputFile, write_new, write_whole};
use crate::{Loader, Output, Source, SourceKind, Stop, SymbolTable, Warning, WarningKind};

/// An output that was made with one of these warnings may be better the next time.
const FAULTS: &[WarningKind] =
    &[WarningKind::Damaged, WarningKind::MissingFile, WarningKind::Salvaged, WarningKind::Server];

/// An output that is ready to be written.
struct Converted {
    path: PathBuf,
    /// `None` once the file is there.
    bytes: Option<Vec<u8>>,
    mark: Option<Mark>,
}

impl Job {
    /// Writes each input to a file of its own under `folder`, which is made if need be.
    ///
    /// Without a store's [`layout`](Self::layout), that below the deepest folder that holds all that was
    /// named is kept, and the format's extension takes the place of an input's own. A listing gets a
    /// folder, with an output for each of its binaries. Nothing is written if two inputs would get one
    /// output, or if an output would replace another input. A `folder` that lies inside an input folder
    /// is not searched, and a warning names each file there that is replaced by a different one.
    ///
    /// An input is a bad one if its output [may not replace](Loader::force) what is there. Without
    /// `force`, an output stays as it is if it was made of the same files with the same settings, so a
    /// job that was killed goes on where it stopped.
    ///
    /// It gives the path of each good input, and that of its output, in order. What the outputs leave
    /// out goes to the loader's [`on_warning`](Loader::on_warning).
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
        // A store must not lack a module unnoticed, so there an index that has too little is a bad input.
        let takes_indexes = output.can_be_made_of_an_index() || self.layout.is_some();
        let indexes = if takes_indexes { Indexes::Alone } else { Indexes::None };
        let search = Search { indexes, left_out: folder.canonicalize().ok(), ..Search::default() };
        self.write_each(self.inputs(&search), folder, output)
    }

    /// As [`convert`](Self::convert), but a folder stands for the binaries and the debug files under it.
    /// Each binary is read with its debug file, and a debug file without a binary stands for that.
    ///
    /// ```no_run
    /// use symarc::{Job, Loader, Output, OutputFormat, StoreLayout};
    ///
    /// let job = Job::new(Loader::new(), ["/usr/lib"]).layout(StoreLayout::Breakpad);
    /// job.extract("symbols", &Output::new(OutputFormat::Breakpad))?;
    /// # Ok::<(), symarc::Error>(())
    /// ```
    pub fn extract(
        &self,
        folder: impl AsRef<Path>,
        output: &Output,
    ) -> Result<Vec<(PathBuf, PathBuf)>, Error> {
        let (folder, left_out) = (folder.as_ref(), folder.as_ref().canonicalize().ok());
        let search = Search { is_for_binaries: true, left_out, ..Search::default() };
        self.write_each(self.paired(&self.inputs(&search)), folder, output)
    }

    fn write_each(
        &self,
        inputs: Vec<Input>,
        folder: &Path,
        output: &Output,
    ) -> Result<Vec<(PathBuf, PathBuf)>> {
        let output = &output.clone().in_store(self.layout.is_some());
        let conversions = match self.layout {
            Some(layout) => self.places_in_store(inputs, layout, folder, output),
            None => layout::mirrored(&self.paths, inputs, folder, &output.to_string())?,
        };
        layout::refuse_clashes(&conversions)?;
        fs::create_dir_all(folder).in_file(folder)?;

        let is_left_out = layout::lies_inside(folder, &self.paths);
        let write = |loader: &Loader, each: &Conversion, converted: &mut Converted| {
            self.write(loader, converted, is_left_out && !each.replaces_its_input())
        };
        let convert = |loader: &Loader, each: &Conversion| {
            let mut outputs = self.converted(&each.input.loader(loader), each, output)?;
            if self.layout.is_some() {
                outputs.iter_mut().try_for_each(|converted| write(loader, each, converted))?;
            }
            Ok(outputs)
        };
        let lead = if self.layout.is_some() { ordered::LONG_LEAD } else { self.lead };
        let (job, mut written) = (Self { lead, ..self.clone() }, Vec::new());
        job.run_on_good(&conversions, convert, |conversion, outputs| -> Result<()> {
            for mut converted in outputs {
                match write(&self.loader, conversion, &mut converted) {
                    Ok(()) => written.push((conversion.input.path.clone(), converted.path)),
                    Err(error) => self.fail(error)?,
                }
            }
            Ok(())
        })?;
        Ok(written)
    }

    /// With `is_unsearched`, what it replaces may be a file that was meant as an input.
    fn write(&self, loader: &Loader, converted: &mut Converted, is_unsearched: bool) -> Result<()> {
        let (Some(bytes), path) = (converted.bytes.take(), &converted.path) else { return Ok(()) };
        // The same job may have run before, and has then left the same bytes.
        let replaces_another =
            is_unsearched && path.is_file() && !fs::read(path).is_ok_and(|old| old == bytes);
        if let Some(parent) = path.parent() {
            fs::create_dir_all(parent).in_file(parent)?;
        }
        Stop::check().in_file(path)?;
        // To wait for the disk would take longer than to make most of a store's files. One that a
        // crash has spoilt does not fit its mark, and is made again.
        if self.layout.is_none() || write_new(path, &bytes).is_err() {
            write_whole(path, |file| Ok(file.write_all(&bytes)?)).in_file(path)?;
        }
        // An output without its mark is only made again.
        converted.mark.inspect(|mark| _ = mark.put_on(path, &bytes));
        if replaces_another {
            let message = "it has replaced a different file, which was no input \
                           because the output folder is not searched";
            loader.warn(&Warning::new(WarningKind::Replaced, path, message));
        }
        Ok(())
    }

    fn converted(
        &self,
        loader: &Loader,
        conversion: &Conversion,
        output: &Output,
    ) -> Result<Vec<Converted>> {
        let (input, path) = (&conversion.input, &conversion.output);
        // The stamp is taken before the file is opened, so that a write in between outdates it.
        let mark = Mark::of(&input.path, loader, output);
        let source = self.open(input)?;
        let mark = mark.map(|mark| mark.opened_as(&source));
        let mark = match source.kind() {
            SourceKind::Listing if self.layout.is_none() => {
                return converted_binaries(loader, source, path, output);
            }
            SourceKind::Elf => mark
                .zip(loader.debug_file_stamps(&source).ok())
                .map(|(mark, stamps)| mark.with(&stamps)),
            _ => mark,
        };
        if !loader.forces && mark.is_some_and(|mark| mark.is_on(path)) {
            return Ok(vec![Converted { path: path.clone(), bytes: None, mark }]);
        }

        let (drafted, has_faults) =
            loader.noticing(FAULTS, |loader| loader.draft_of(source, output, path));
        let (draft, input) = drafted?;
        if self.layout.is_some() {
            loader.guard_stored_module(path, draft.successor())?;
        }
        let earlier_output = conversion.has_earlier_output.then(|| InputFile::at(path));
        let inputs = Vec::from_iter(earlier_output.into_iter().chain([input]));
        let converted = Converted::of(draft, path, output, loader, inputs)?;
        Ok(vec![Converted { mark: mark.filter(|_| !has_faults), ..converted }])
    }
}

impl Converted {
    /// An error if it may not replace what is at `path`. It warns of what it leaves out.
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
        saved.warnings.iter().for_each(|warning| loader.warn(warning));
        if !saved.losses.is_empty() {
            let dropped = Vec::from_iter(saved.losses.iter().map(ToString::to_string));
            let message = format_args!("class version 0 drops: {}", dropped.join("; "));
            let warning = Warning::new(WarningKind::Dropped, path, message);
            loader.warn(&Warning { dropped, ..warning });
        }
        Ok(Self { path: path.to_owned(), bytes: Some(bytes), mark: None })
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
