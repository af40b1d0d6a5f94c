//! Names for binaries that have lost their symbols or their DWARF.

mod aliases;
mod checking;
mod file_offsets;
mod go;
mod mini_debug_info;
mod plt;
