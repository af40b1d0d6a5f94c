//! A process's modules, and the way from each to its binary.
//!
//! `listing` makes modules of maps, and `list` keeps them in order. `one` is a module itself. Its
//! `origin` leads to its file: by `mapped_file` for a running process, by `saved_file` for saved maps,
//! and by `record` for perf's records.
//! `placement` then finds the load address, and `binary` takes hold of the file.

mod binary;
mod list;
mod listing;
mod mapped_file;
mod one;
mod origin;
mod placement;
mod record;
mod saved_file;

pub(super) use binary::Binaries;
pub(super) use list::ModuleList;
pub(super) use listing::MapsOrigin;
pub use one::Module;
pub use record::MappingRecord;
pub(super) use record::Recorded;
