//! Finds the files that a binary refers to, and reports what was found and missed.
//!
//! Extraction knows which paths may hold a wanted file and how to recognize it, but opens nothing.
//! It asks a [`Search`]: a tree of files under some root. A process's module has two, that
//! process's root and then the host's. Any other source has only the host. What neither has
//! may be fetched from the [`Servers`].
//!
//! Each tree writes what it is asked and what it answers into a [`Report`]. The store keeps that
//! beside an index, and asks the same questions again to learn whether the index is still good.

mod build_id;
#[cfg(feature = "debuginfod")]
mod debuginfod;
mod report;
mod search;
mod servers;

pub use build_id::parse_build_id;
pub(crate) use report::{Answer, Question, Report, Topic};
pub(crate) use search::Search;
pub(crate) use servers::{Servers, Wanted};
