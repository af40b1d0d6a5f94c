//! The kit for testing other readers.

mod corpus;
mod reader;
