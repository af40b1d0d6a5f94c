use serde::{Deserialize, Serialize};

use crate::{CausalProfile, Symbol, SymbolTable};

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
    /// Whether the symbols of one process have several load addresses. They are then of several
    /// binaries, whose own addresses may overlap.
    pub fn has_several_modules(&self) -> bool {
        fn differ<'a>(symbols: impl Iterator<Item = &'a Symbol>) -> bool {
            let mut loaded = symbols.map(|symbol| symbol.load_address).filter(|&at| at != 0);
            loaded.next().is_some_and(|first| loaded.any(|other| other != first))
        }
        match self {
            Self::Table(table) => differ(table.symbols.iter()),
            Self::Profile(profile) => (profile.records.iter())
                .any(|record| differ(record.experiments.iter().map(|each| &each.selection.info))),
        }
    }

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
