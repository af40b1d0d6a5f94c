//! What every writer gives.

use crate::Caveat;

/// A file in another tool's format.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Written {
    /// The whole file.
    pub bytes: Vec<u8>,
    /// How many functions it has.
    pub function_count: usize,
    /// What it leaves out, and what may mislead.
    pub caveats: Vec<Caveat>,
}
