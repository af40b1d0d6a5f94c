//! How much a command that answers lookups keeps in memory, in bytes.

/// What is read of binaries: that of the largest programs fits.
pub(crate) const SYMBOL_BUDGET: usize = 1 << 30;

/// Demangled names, while binaries come and go.
pub(crate) const NAME_BUDGET: usize = 32 << 20;
