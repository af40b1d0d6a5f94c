//! What must hold for any input, with one function per fuzz target.

mod archives;
mod binaries;
mod cache;
mod gpu;
mod indexes;
mod texts;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

pub use archives::{archive, bincode, document, generated, reseal, salvage};
pub use binaries::{extract, lazy, line_program, relocatable};
pub use cache::cache_notes;
pub use gpu::{bundle, code_objects, kpack};
pub use indexes::index;
pub use texts::{demangle, filter, kallsyms, maps, query};

/// A number below `limit` that depends only on the input, so that a finding can be repeated.
fn choice(input: &[u8], limit: usize) -> usize {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(input) as usize % limit
}
