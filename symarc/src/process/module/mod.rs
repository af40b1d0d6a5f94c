//! A process's modules, and the way from each to its binary.
//!
//! `listing` makes modules of maps, and `list` keeps them in order. `one` is a module itself,
//! with `listed` for what maps add to that. Its
//! `origin` leads to its file: by `mapped_file` for a running process, by `saved_file` for saved maps,
//! by `recorded_file` for a `record` of perf's, and by `kernel_file` for a part of the kernel. A file
//! that is `given` comes before all those, and another copy of the `same_build` after them.
//! `placement` then finds the load address, and `binary` takes hold of the file.

mod binary;
mod given;
mod kernel_file;
mod list;
mod listed;
mod listing;
mod mapped_file;
mod module_file;
mod one;
mod origin;
mod placement;
mod record;
mod recorded_file;
mod recording;
mod same_build;
mod saved_file;
mod symbol_file;

pub(super) use binary::Binaries;
pub(super) use kernel_file::KernelPart;
pub(super) use list::ModuleList;
pub(super) use listing::MapsOrigin;
pub use module_file::ModuleFile;
pub use one::Module;
pub use record::MappingRecord;
pub(super) use recorded_file::{Recorded, changed_at};
