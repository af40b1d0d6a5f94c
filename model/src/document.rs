use serde::{Deserialize, Serialize};

use crate::{CausalProfile, SymbolTable};

/// What an archive holds.
///
/// ```
/// use symarc_model::{Document, SymbolTable};
///
/// let document = Document::from(SymbolTable::default());
/// match &document {
///     Document::Profile(profile) => println!("{} runs", profile.records.len()),
///     _ => println!("{} symbols", document.into_table().len()),
/// }
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "arbitrary", derive(arbitrary::Arbitrary))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Document {
    /// A binary's symbols.
    Table(SymbolTable),
    /// A causal profile.
    Profile(CausalProfile),
}

impl Document {
    /// The table itself, or the profile's [`symbol_table`](CausalProfile::symbol_table).
    pub fn into_table(self) -> SymbolTable {
        match self {
            Self::Table(table) => table,
            Self::Profile(profile) => profile.symbol_table(),
        }
    }
}

impl From<SymbolTable> for Document {
    fn from(table: SymbolTable) -> Self {
        Self::Table(table)
    }
}

impl From<CausalProfile> for Document {
    fn from(profile: CausalProfile) -> Self {
        Self::Profile(profile)
    }
}
