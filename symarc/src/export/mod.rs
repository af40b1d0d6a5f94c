//! Flat tables, for data frames, databases and spreadsheets.
//!
//! A **table** has fixed **columns**, and a **row** for each symbol, sample or other item of a
//! document. A row has one **cell** for each column. Cells are typed values; only `writer` and `text`
//! know how CSV and JSON Lines spell them.
//!
//! | file | its job |
//! |---|---|
//! | `table`, `cell` | The public types |
//! | `symbols`, `profile`, `speedups` | Say what the rows of each table hold |
//! | `pool` | Joins the rows of several documents, so that a run counts once |
//! | `writer`, `text` | Write CSV and JSON Lines |
//! | `job` | Exports all the inputs of a job |

mod cell;
mod job;
mod pool;
mod profile;
mod speedups;
mod symbols;
mod table;
mod text;
mod writer;

pub use cell::{Cell, Column, ColumnKind};
pub use pool::RowPool;
pub use table::FlatTable;
pub use text::escaped;
pub use writer::{TableFormat, TableWriter};
