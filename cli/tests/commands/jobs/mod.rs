//! Whole jobs: many inputs, cut-off files, and flat tables.

mod converting;
mod filters;
mod folders;
mod memory;
mod salvage;
mod tables;
