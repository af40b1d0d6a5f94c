//! Converts each input of a job to a file of its own.
//!
//! The work on an input leaves its output in memory. The file is written when that is taken, so a job
//! that stops has written nothing for the inputs after the bad one.

use std::fs;
use std::path::{Path, PathBuf};

use symarc_formats::{ErrorKind, Format};
use symarc_model::Convention;

use super::Job;
use super::inputs::Search;
use super::layout::{self, Conversion};
use crate::error::{Error, InFile, Result};
use crate::save::write_whole;
use crate::{Loader, Output, OutputFormat, Saved, Source, SourceKind, Warning, WarningKind};

/// The warnings which say that a part of an input was left out.
const LOSSES: &[WarningKind] = &[WarningKind::Salvaged, WarningKind::Skipped, WarningKind::Dropped];

/// An output that is ready to be written.
struct Converted {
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
    /// An output may replace its own input only if it keeps all of it. Otherwise, as with filters or
    /// after a salvage, the input is a bad one and stays as it is.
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
        let search = Search { takes_indexes: false, left_out: folder.canonicalize().ok() };
        let conversions =
            layout::plan(&self.paths, self.inputs(&search), folder, &output.to_string())?;
        fs::create_dir_all(folder).in_file(folder)?;

        let is_left_out = layout::lies_inside(folder, &self.paths);
        let convert = |loader: &Loader, each: &Conversion| self.converted(loader, each, output);
        let mut written = Vec::new();
        self.run_on_good(&conversions, convert, |conversion, Converted { bytes, saved }| {
            let path = &conversion.output;
            // The same job may have run before, and has then left the same bytes.
            let replaces_another = is_left_out
                && !conversion.replaces_its_input()
                && path.is_file()
                && !fs::read(path).is_ok_and(|old| old == bytes);
            if let Err(error) = write_with_folders(path, &bytes) {
                return self.fail(error);
            }
            if replaces_another {
                let message = "it has replaced a different file, which was no input \
                               because the output folder is not searched";
                self.loader.warn(&Warning::new(WarningKind::Replaced, path, message));
            }
            self.warn_of_losses(path, &saved);
            written.push((conversion.input.path.clone(), path.clone()));
            Ok(())
        })?;
        Ok(written)
    }

    fn converted(
        &self,
        loader: &Loader,
        conversion: &Conversion,
        output: &Output,
    ) -> Result<Converted> {
        let (source, path) = (self.open(&conversion.input)?, &conversion.output);
        let is_reduced = self.reduces(&source, output);
        let mut bytes = Vec::new();
        let (saved, has_left_out) = loader.noticing(LOSSES, |loader| {
            if self.takes_only_symbols_of(&source) {
                output.write(path, &mut bytes, &loader.table(source)?.into())
            } else {
                loader.convert_to_writer(source, path, &mut bytes, output)
            }
        });
        let saved = saved?;
        let has_dropped = saved.warnings.iter().any(|warning| LOSSES.contains(&warning.kind()));
        if (is_reduced || has_left_out || has_dropped) && conversion.replaces_its_input() {
            let message = "its output would replace it, and may lack a part of it; write elsewhere";
            return Err(Error::new(ErrorKind::Unsupported, message))
                .in_file(&conversion.input.path);
        }
        Ok(Converted { bytes, saved })
    }

    /// Whether the job's settings ask for less than all of this source.
    fn reduces(&self, source: &Source, output: &Output) -> bool {
        let keeps_kind = match (source.kind(), output.format()) {
            (SourceKind::Archive, OutputFormat::Own(format)) => format != Format::Index,
            (SourceKind::Gsym, OutputFormat::Gsym) => true,
            (SourceKind::Breakpad, OutputFormat::Breakpad) => true,
            _ => false,
        };
        let is_for_cpp =
            output.class_version == Some(0) || output.convention == Convention::Rocprof;
        !keeps_kind || is_for_cpp || self.loader.has_filters() || self.takes_only_symbols_of(source)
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

fn write_with_folders(path: &Path, bytes: &[u8]) -> Result<()> {
    if let Some(parent) = path.parent() {
        fs::create_dir_all(parent).in_file(parent)?;
    }
    write_whole(path, |file| Ok(file.write_all(bytes)?)).in_file(path)
}
