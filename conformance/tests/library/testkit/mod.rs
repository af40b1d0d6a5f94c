//! The kit for testing other readers.
