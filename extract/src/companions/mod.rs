//! Finds the other files that hold a binary's DWARF, where gdb and LLVM look for them.
//!
//! A binary's *companions* are these:
//!
//! | companion | holds | is recognized by |
//! |---|---|---|
//! | the debug file | what `strip` took out of the binary | its build id, or the debuglink's checksum |
//! | the shared file | what `dwz -m` moved out of several debug files | its build id |
//! | `.dwo` files, or their *package* (`.dwp`) | the entries of split DWARF | each unit's id |
//!
//! A file may have several *names*: the path that was given, and those that its symbolic links lead
//! to. Its companions may lie beside any of them.

mod debug_file;
mod found;
mod search;
mod shared_file;
mod split_files;
mod unit_ids;

pub(crate) use found::Companions;
pub(crate) use split_files::SplitFile;
