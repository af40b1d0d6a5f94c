//! Many answers as columns, for data frames.
//!
//! A **column** of numbers is a plain vector. One of texts has each distinct text once, and a **code**
//! for each row. Arrow calls that a dictionary array, and pandas a categorical.
//!
//! | file | its job |
//! |---|---|
//! | `text` | Columns of texts |
//! | `frames` | Columns of frames |
//! | `lookups` | Those at many addresses of one binary, or of a process |
//! | `fleet` | Those at pairs of build id and file offset, across many binaries |
//! | `table` | The flat tables of `crate::export` |

mod fleet;
mod frames;
mod lookups;
#[cfg(feature = "export")]
mod table;
mod text;

pub use frames::FrameColumns;
#[cfg(feature = "export")]
pub use table::{ColumnCells, TableColumns};
pub use text::TextColumn;
