//! Reads one unit of DWARF at a time into a [`Unit`].
//!
//! # Terms
//!
//! - A *unit* describes one compiled source file. It is a tree of *entries* in `.debug_info`: types,
//!   variables, functions, and under a function the calls that were inlined into it.
//! - A unit's *line table* in `.debug_line` lists its source files, and then gives *rows*: which
//!   place each address was compiled from. The rows come in *sequences* of rising addresses.
//! - Code is *live* if the linker kept it. The linker does not remove the DWARF of the code that it
//!   *discards*, but only gives it a false address.
//!
//! # The way of one unit
//!
//! 1. `headers` finds it among the `sections` of a `file`, and `open_unit` reads its root entry.
//! 2. `entries` walks through it, by its `abbreviations` and their `forms`. `ranges` gives an entry's
//!    addresses, and `origin` its name, which stays an offset (`name`) until an answer needs it. With
//!    `split` DWARF, the entries lie in another file.
//! 3. `file_table` and `line_program` read its line table, and `lines` keeps the rows.
//! 4. `discarded` takes out what describes code that the linker dropped.
//!
//! `reader` takes those steps. `reach` tells where a unit's code lies without them.
//!
//! A damaged unit gives a warning, and the other units stay whole. DWARF that passes one of the
//! `limits` is refused altogether.

mod abbreviations;
mod context;
mod discarded;
mod entries;
mod file;
mod file_table;
mod forms;
mod headers;
mod limits;
mod line_program;
mod lines;
mod name;
mod open_unit;
mod origin;
mod ranges;
mod reach;
mod reader;
mod sections;
mod split;
mod unit;

pub(crate) use entries::Wanted;
pub use file::Dwarf;
pub(crate) use file_table::Spelling;
pub(crate) use headers::Listed;
pub(crate) use limits::Limits;
pub(crate) use line_program::Details;
pub(crate) use lines::{Keep, LinesBuilder};
pub(crate) use name::Name;
pub(crate) use ranges::Piece;
pub(crate) use reach::Aranges;
pub(crate) use reader::UnitReader;
pub use unit::Unit;
pub(crate) use unit::{Call, NO_FILE, Origin, Subprogram};
