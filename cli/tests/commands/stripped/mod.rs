//! Names for binaries that have lost their symbols or their DWARF, and GPU code.

mod debuginfod;
mod gpu;
