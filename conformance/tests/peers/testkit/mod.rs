//! The kit for testing other readers.

mod cereal;
mod schema;
