//! Whole jobs: many inputs, cut-off files, and flat tables.

mod converting;
mod filters;
mod folders;
mod memory;
mod replacing;
mod runs;
mod salvage;
mod tables;
