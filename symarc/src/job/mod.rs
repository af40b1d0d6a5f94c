//! Work on many inputs at once.
