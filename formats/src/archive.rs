use symarc_model::Document;

use crate::{Format, Skipped};

/// A document, and what its bytes said about themselves.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Archive {
    /// The document.
    pub document: Document,
    /// The format that it was in.
    pub format: Format,
    /// The format's version; for JSON and XML, the highest class version.
    pub version: u32,
    /// What the bytes held that the document does not.
    pub skipped: Vec<Skipped>,
}
