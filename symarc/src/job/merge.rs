//! Merges the inputs of a job.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use symarc_formats::ErrorKind;
use symarc_interop::Caveat;
use symarc_model::{Addressing, CausalProfile, Document, Merger, Profiler, SymbolTable};

use super::{Job, Repeats, no_good_input};
use crate::error::{Error, InFile, Result};
use crate::{Loader, Output, Saved, Source, SourceKind, Warning, WarningKind};

impl Job {
    /// Saves what [`merge`](Self::merge) gives. Without [`Loader::force`], it replaces no file that
    /// could not be made again.
    pub fn merge_into(&self, path: impl AsRef<Path>, output: &Output) -> Result<Saved, Error> {
        self.save_guarded(path.as_ref(), output, Cow::Owned(self.merge()?))
    }

    /// Saves a document that you have made of this job's inputs, with the care of
    /// [`merge_into`](Self::merge_into).
    pub fn save(
        &self,
        path: impl AsRef<Path>,
        output: &Output,
        document: &Document,
    ) -> Result<Saved, Error> {
        self.save_guarded(path.as_ref(), output, Cow::Borrowed(document))
    }

    fn save_guarded(
        &self,
        path: &Path,
        output: &Output,
        document: Cow<'_, Document>,
    ) -> Result<Saved> {
        let draft = output.draft_of(document, path).in_file(path)?;
        self.loader.guard(path, draft.successor(), || self.input_files())?;
        draft.save(path, output)
    }

    /// The inputs as one document, by the rules of [`Loader::merge`]. An input that does not go with
    /// those before it is a bad one.
    pub fn merge(&self) -> Result<Document, Error> {
        self.merge_those(|_| Ok(()))
    }

    /// Like [`merge`](Self::merge), but a causal profile is a bad input, even if it comes first.
    pub fn merge_tables(&self) -> Result<SymbolTable, Error> {
        let merged = self.merge_those(|document| match document {
            Document::Table(_) => Ok(()),
            _ => Err(other_kind("expected a symbol table, found a causal profile")),
        });
        merged.map(Document::into_table)
    }

    /// Like [`merge`](Self::merge), but a symbol table is a bad input, even if it comes first.
    pub fn merge_profiles(&self) -> Result<CausalProfile, Error> {
        let merged = self.merge_those(|document| match document {
            Document::Profile(_) => Ok(()),
            _ => Err(other_kind("expected a causal profile, found a symbol table")),
        });
        match merged? {
            Document::Profile(profile) => Ok(profile),
            _ => Err(no_good_input()),
        }
    }

    /// An input that fails `check` is a bad one.
    fn merge_those(
        &self,
        check: impl Fn(&Document) -> Result<(), Error>,
    ) -> Result<Document, Error> {
        let load = |loader: &Loader, mut source: Source| {
            source.is_being_converted = true;
            if self.is_symbols_only
                && matches!(source.kind(), SourceKind::Archive | SourceKind::Coz)
            {
                Ok(loader.table(source)?.into())
            } else {
                loader.load(source)
            }
        };
        let mut merge = Merge::new(&self.loader);
        self.for_each_document(load, |path, document| {
            let added = check(&document).and_then(|()| merge.add(path, document));
            added.in_file(path).or_else(|error| self.fail(error))
        })?;
        merge.finish()
    }
}

impl Loader {
    /// Merges documents that are in memory already, each with a name for messages. No filter applies.
    ///
    /// Tables of [one binary](SymbolTable::likeness) give all their symbols,
    /// [joined](SymbolTable::join_pieces). Causal profiles give a record for each
    /// [run](crate::model::Runs), in order, and a warning counts the repeats that are left out. They get
    /// the root key of the first, with a warning if another has a different one.
    pub fn merge(
        &self,
        documents: impl IntoIterator<Item = (impl AsRef<Path>, Document)>,
    ) -> Result<Document, Error> {
        let mut merge = Merge::new(self);
        for (name, document) in documents {
            merge.add(name.as_ref(), document).in_file(name.as_ref())?;
        }
        merge.finish()
    }
}

/// A merge that is under way, with what it has to warn of.
struct Merge<'a> {
    loader: &'a Loader,
    merger: Merger,
    repeats: Repeats,
    root_key: Option<Profiler>,
    has_mixed_root_keys: bool,
    /// The first input whose addresses are relative.
    relative_input: Option<PathBuf>,
}

impl<'a> Merge<'a> {
    fn new(loader: &'a Loader) -> Self {
        let (merger, repeats) = Default::default();
        Self {
            loader,
            merger,
            repeats,
            root_key: None,
            has_mixed_root_keys: false,
            relative_input: None,
        }
    }

    fn add(&mut self, name: &Path, document: Document) -> Result<()> {
        let root_key = root_key(&document);
        let is_relative = matches!(&document, Document::Table(it) if it.binary.addressing == Addressing::Relative);
        let repeats = self.merger.add(document).map_err(unmergeable)?;
        if is_relative {
            self.relative_input.get_or_insert_with(|| name.to_owned());
        }
        self.repeats.add(name, repeats);
        if let Some(other) = root_key
            && let kept = *self.root_key.get_or_insert(other)
            && kept != other
            && !std::mem::replace(&mut self.has_mixed_root_keys, true)
        {
            let message = format_args!(
                "its root key is `{other}`, but all records go under the first input's, `{kept}`"
            );
            self.loader.warn(&Warning::new(WarningKind::MixedProfiles, name, message));
        }
        Ok(())
    }

    fn finish(self) -> Result<Document> {
        self.repeats.warning().inspect(|warning| self.loader.warn(warning));
        let merged = self.merger.finish().ok_or_else(no_good_input)?;
        if let (Some(input), Document::Table(table)) = (&self.relative_input, &merged)
            && (table.binary.addressing, table.binary.base_address) == (Addressing::Absolute, None)
        {
            self.loader.warn(&Warning::from_caveat(input, &Caveat::RelativeAddresses));
        }
        Ok(merged)
    }
}

fn root_key(document: &Document) -> Option<Profiler> {
    match document {
        // A `.coz` file has no root key.
        Document::Profile(profile) if !profile.is_brief() => Some(profile.profiler),
        _ => None,
    }
}

fn other_kind(message: &str) -> Error {
    Error::new(ErrorKind::Unrecognized, message)
}

fn unmergeable(cause: symarc_model::Error) -> Error {
    let message = format_args!("it does not go with the inputs before it: {cause}");
    Error::new(ErrorKind::Malformed, message)
}
