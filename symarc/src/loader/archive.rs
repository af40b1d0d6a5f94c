//! Reads an archive, or what is whole of one.

use std::io;

use symarc_formats::{ErrorKind, Format, Salvaged};
use symarc_model::Document;

use crate::error::{Error, InFile};
use crate::stop::Stoppable;
use crate::{Archive, Loader, Source, Stop, Warning, WarningKind};

impl Loader {
    /// Whether the whole symbols, experiments and samples are taken from JSON or XML that is cut off,
    /// with a warning that counts them. The default is an error. See [`formats::salvage`](crate::formats::salvage).
    #[must_use]
    pub fn salvage(self, salvage: bool) -> Self {
        Self { salvages: salvage, ..self }
    }

    /// Like [`Source::read_archive`], but it warns of what was skipped, and may
    /// [`salvage`](Self::salvage). It applies no filter.
    pub fn archive(&self, source: Source) -> Result<Archive, Error> {
        let name = source.name.clone();
        let mut archive = if self.salvages {
            let salvaged = salvage(source).in_file(&name)?;
            if salvaged.is_cut_off {
                let message = format_args!("it is cut off; salvaged {}", what_is_whole(&salvaged));
                self.warn(&Warning::new(WarningKind::Salvaged, &name, message));
            }
            salvaged.archive
        } else {
            source.read_archive()?
        };
        for skipped in &archive.skipped {
            self.warn(&Warning::new(WarningKind::Skipped, &name, skipped));
        }
        if let Document::Table(table) = &mut archive.document {
            self.supplied.complete_table(table).in_file(&name)?;
        }
        Ok(archive)
    }

    /// What [`load`](Self::load) or else [`table`](Self::table) gives of an archive, and its format.
    pub(crate) fn load_archive(
        &self,
        source: Source,
        symbols_only: bool,
    ) -> Result<(Document, Format), Error> {
        let name = source.name.clone();
        let Archive { document, format, .. } = self.archive(source)?;
        let document = self.remapped(document);
        if symbols_only {
            return Ok((self.scoped_table(document, &name)?.into(), format));
        }
        Ok((self.scoped(name, document)?, format))
    }
}

fn salvage(source: Source) -> Result<Salvaged, Error> {
    source.refuse_samples()?;
    let is_compressed = source.compression().is_some();
    let memory_limit = source.memory_limit.clone();
    let mut reader = Stoppable(source.into_reader()?);
    let salvaged = symarc_formats::salvage_within(&mut reader, &memory_limit);
    Stop::check()?;
    // Damage may upset the parser long before the checksum shows it, and is then the real cause. So is
    // a cut that leaves too little to recognize.
    let is_unrecognized =
        salvaged.as_ref().is_err_and(|error| error.kind() == ErrorKind::Unrecognized);
    if is_compressed
        && let Err(damage) = io::copy(&mut reader, &mut io::sink())
        && (is_unrecognized || damage.kind() != io::ErrorKind::UnexpectedEof)
    {
        return Err(damage.into());
    }
    Ok(salvaged?)
}

fn what_is_whole(salvaged: &Salvaged) -> String {
    let whole = |count, noun| format!("{count} whole {noun}{}", if count == 1 { "" } else { "s" });
    match &salvaged.archive.document {
        Document::Table(table) => whole(table.symbols.len(), "symbol"),
        Document::Profile(profile) => match profile.records.as_slice() {
            [only] if salvaged.has_cut_record => format!("{} of its record", only.item_count()),
            [before @ .., cut] if salvaged.has_cut_record => {
                format!("{}, and {} of the next", whole(before.len(), "record"), cut.item_count())
            }
            records => whole(records.len(), "record"),
        },
        _ => "its whole parts".to_owned(),
    }
}
