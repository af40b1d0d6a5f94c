//! The folder in which indexes outlive a process.
//!
//! Many processes and users may share it, so any name in it may hold anything: a symbolic link, a
//! FIFO, a folder, or a file that is damaged or another user's. None of those is followed, waited on
//! or written through, and none stops a lookup from answering.

mod files;
mod folder;
mod listing;
mod lock;
mod notes_file;
mod slot;

pub use folder::Cache;
pub use listing::CacheEntry;
