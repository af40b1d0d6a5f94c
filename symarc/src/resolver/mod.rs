//! The one lookup engine: a [`Resolver`] answers for one binary, and reads as little as that takes.
//!
//! # Terms
//!
//! `symarc_extract` cuts a binary's addresses into *windows*, and its *directory* says which *units* of
//! DWARF each window needs. Here a window becomes a small index. The *whole index* is that of all
//! windows, and *promotion* is building it in their place.
//!
//! # The way of one address
//!
//! 1. `handle` asks the whole index, if there is one, and else the window's. That takes no lock.
//! 2. If neither is there, the lookup is a *miss*. The cache may have the whole index (`whole`).
//! 3. Otherwise `window` reads the directory and the window's units, or finds them kept.
//! 4. The `answer` holds the index that it came from, whatever is evicted later.
//! 5. At the end of the call, a promotion that is due takes one step, and the store evicts what is
//!    over its budget.
//!
//! A whole index is built at once, on all cores, where windows would cost more: for a call that has
//! many misses, for a binary whose units are evicted and read again, and for compressed sections that would take over half of the budget.

mod answer;
mod handle;
mod reader;
mod whole;
mod window;

pub use answer::Answer;
pub(crate) use handle::Call;
pub use handle::Resolver;
pub(crate) use reader::Reader;
pub(crate) use whole::build_index;
