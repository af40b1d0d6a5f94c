//! What the writers take, so that a table can be written without being moved into a document.

use symarc_model::{CausalProfile, Document, SymbolTable};

use crate::error::{Result, unknown_variant};

/// A borrowed [`Document`].
#[derive(Clone, Copy)]
pub(crate) enum DocumentRef<'a> {
    Table(&'a SymbolTable),
    Profile(&'a CausalProfile),
}

impl<'a> DocumentRef<'a> {
    pub(crate) fn of(document: &'a Document) -> Result<Self> {
        match document {
            Document::Table(table) => Ok(Self::Table(table)),
            Document::Profile(profile) => Ok(Self::Profile(profile)),
            _ => Err(unknown_variant()),
        }
    }
}
