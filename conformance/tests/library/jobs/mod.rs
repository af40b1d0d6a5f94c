//! Whole jobs: many inputs, cut-off files, and flat tables.

mod order;
mod outcomes;
mod runs;
mod salvage;
