//! Joins symbols and DWARF into the functions of some windows.
//!
//! For each cell, `cell` reads the candidates that it needs. `coverage` says which of their DWARF
//! describes which address, and `folding` does so where several functions share one. `texts` reads
//! the names and the paths. Or else `rocprof` makes the table that the C++ would, of all units at once.

mod cell;
mod coverage;
mod folding;
mod functions;
pub(crate) mod rocprof;
mod texts;
mod units;

pub use functions::Functions;
pub(crate) use functions::renumber;
pub(crate) use texts::{Inputs, Texts};
pub use units::{Units, Variables};
