//! Merges the inputs of a job.

use symarc_formats::ErrorKind;
use symarc_model::{CausalProfile, Document, Profiler, SymbolTable};

use super::{Job, no_good_input};
use crate::error::{Error, InFile};
use crate::{Loader, Source, Warning, WarningKind};

impl Job {
    /// The inputs as one document: all the symbols of tables, [joined](crate::SymbolTable::join_pieces),
    /// or all the records of causal profiles, in order.
    ///
    /// An input that cannot be [merged](Document::merge) with those before it is a bad one. Profiles
    /// get the root key of the first, with a warning if another has a different one.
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
        let mut merged: Option<Document> = None;
        let mut has_warned = false;
        let load = |loader: &Loader, mut source: Source| {
            source.leaves_its_format = true;
            if self.takes_only_symbols_of(&source) {
                Ok(loader.table(source)?.into())
            } else {
                loader.load(source)
            }
        };
        self.for_each_document(load, |path, document| {
            if let Err(error) = check(&document).in_file(path) {
                return self.fail(error);
            }
            let Some(merged) = &mut merged else {
                merged = Some(document);
                return Ok(());
            };
            let root_keys = (root_key(merged), root_key(&document));
            if let Err(cause) = merged.append(document) {
                return unmergeable(&cause).in_file(path).or_else(|error| self.fail(error));
            }
            if let (Some(kept), Some(other)) = root_keys
                && kept != other
                && !std::mem::replace(&mut has_warned, true)
            {
                let message = format_args!(
                    "its root key is `{other}`, but all records go under the first input's, `{kept}`"
                );
                self.loader.warn(&Warning::new(WarningKind::MixedProfiles, path, message));
            }
            Ok(())
        })?;
        let mut merged = merged.ok_or_else(no_good_input)?;
        if let Document::Table(table) = &mut merged {
            table.join_pieces();
        }
        Ok(merged)
    }
}

fn root_key(document: &Document) -> Option<Profiler> {
    match document {
        Document::Profile(profile) => Some(profile.profiler),
        _ => None,
    }
}

fn other_kind(message: &str) -> Error {
    Error::new(ErrorKind::Unrecognized, message)
}

fn unmergeable(cause: &symarc_model::Error) -> Result<(), Error> {
    let message = format_args!("it does not go with the inputs before it: {cause}");
    Err(Error::new(ErrorKind::Malformed, message))
}
