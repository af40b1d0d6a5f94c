//! The library against recordings, hard cases and properties. These need nothing but Rust.

mod archives;
mod bad_archives;
mod bad_binaries;
mod cache;
mod check;
mod damage;
mod demangling;
mod errors;
mod filters;
mod find;
mod frames;
mod frozen;
mod gpu;
mod index;
mod lazy_index;
mod memory;
mod merge_and_diff;
mod model;
mod name_cache;
mod own_types;
mod process;
mod properties;
mod rocprof_tables;
mod saved_files;
mod small_stacks;
mod store;
