//! Converts each input of a job to a file of its own.

use std::fs;
use std::path::Path;

use super::Job;
use super::inputs::Search;
use super::layout::{self, Conversion};
use crate::error::{Error, InFile};
use crate::{Loader, Output, Saved, Warning, WarningKind};

impl Job {
    /// Writes each input to a file of its own under `folder`, which is made if need be.
    ///
    /// The layout below the deepest folder that holds all that was named is kept, and the format's
    /// extension takes the place of an input's own. Nothing is written if two inputs would get one
    /// output, or if an output would replace another input. A `folder` that lies inside an input folder
    /// is not searched.
    ///
    /// What an output leaves out goes to the loader's [`on_warning`](Loader::on_warning).
    ///
    /// ```no_run
    /// use symarc::{Job, Loader, Output};
    ///
    /// let output = Output::from_extension("json.zst").expect("it names a format");
    /// Job::new(Loader::new(), ["run"]).convert("packed", &output)?;
    /// # Ok::<(), symarc::Error>(())
    /// ```
    pub fn convert(&self, folder: impl AsRef<Path>, output: &Output) -> Result<(), Error> {
        let folder = folder.as_ref();
        let search = Search { takes_indexes: false, left_out: folder.canonicalize().ok() };
        let conversions =
            layout::plan(&self.paths, self.inputs(&search), folder, &output.to_string())?;
        fs::create_dir_all(folder).in_file(folder)?;

        let convert = |loader: &Loader, Conversion { input, output: path }: &Conversion| {
            let source = self.open(input)?;
            let parent = path.parent().unwrap_or(folder);
            fs::create_dir_all(parent).in_file(parent)?;
            if self.takes_only_symbols_of(&source) {
                output.save(path, &mut loader.table(source)?.into())
            } else {
                loader.convert(source, path, output)
            }
        };
        self.run_on_good(&conversions, convert, |conversion, saved| {
            self.warn_of_losses(&conversion.output, &saved);
            Ok(())
        })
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
