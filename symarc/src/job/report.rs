//! Analyses the causal profiles among the inputs of a job.

use std::fmt::Display;

use symarc_causal::{Pool, Report};
use symarc_model::{Document, SymbolTable};

use super::{Job, Repeats};
use crate::error::{Error, Result};
use crate::{Loader, Source, SourceKind, Warning, WarningKind};

impl Job {
    /// What to optimize, by the experiments of all inputs that pass the loader's filters. A run counts
    /// once, and an input that is no causal profile gets a warning.
    ///
    /// ```no_run
    /// use symarc::{Job, Loader};
    ///
    /// let report = Job::new(Loader::new(), ["run"]).report()?;
    /// for curve in report.rankings().flatten() {
    ///     println!("{}: {}", curve.selection.name, curve.gain.expect("it is ranked").figure);
    /// }
    /// # Ok::<(), symarc::Error>(())
    /// ```
    pub fn report(&self) -> Result<Report, Error> {
        let mut pool = Pool::default();
        self.add_to(&mut pool)?;
        Ok(pool.report())
    }

    /// Adds to `pool` what [`report`](Self::report) would take, as for
    /// [a comparison with earlier runs](Pool::into_later).
    pub fn add_to(&self, pool: &mut Pool) -> Result<(), Error> {
        let mut repeats = Repeats::default();
        let load = |loader: &Loader, source| load_profile(loader, source, "experiments");
        self.for_each_document(load, |input, document| {
            if let Document::Profile(profile) = &document {
                repeats.add(input, pool.add(input, profile));
            }
            Ok::<(), Error>(())
        })?;
        repeats.warning().inspect(|warning| self.loader.warn(warning));
        Ok(())
    }
}

/// For any other input, an empty table, and a warning that it adds no `items`.
pub(crate) fn load_profile(
    loader: &Loader,
    source: Source,
    items: impl Display,
) -> Result<Document> {
    let name = source.name().to_owned();
    if matches!(source.kind(), SourceKind::Archive | SourceKind::Coz)
        && let profile @ Document::Profile(_) = loader.load(source)?
    {
        return Ok(profile);
    }
    let message = format_args!("it is no causal profile, so it adds no {items}");
    loader.warn(&Warning::new(WarningKind::Dropped, &name, message));
    Ok(SymbolTable::default().into())
}
