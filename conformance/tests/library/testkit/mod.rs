//! The kit for testing other readers.

mod fuzzers;
mod generator;
mod planted_bugs;
mod small_reader;
mod trials;
