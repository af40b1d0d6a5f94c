use symarc_model::Loss;

use crate::Warning;

/// What came of writing a file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Saved {
    /// It is a file of symbols, and has none.
    pub is_empty: bool,
    /// What class version 0 had no place for.
    pub losses: Vec<Loss>,
    /// What else the file leaves out, and what may mislead. They name the file that was written.
    pub warnings: Vec<Warning>,
}
