//! What the tests and the fuzz targets share.

mod archives;
mod bundles;
pub mod causal;
mod encodings;
mod frames;
mod hard_names;
pub mod interop;
pub mod invariants;
mod jitdumps;
mod mutation;
pub mod profiles;
mod recorded;
mod scratch;
mod sealing;
mod sections;

pub use archives::{assert_same_bytes, read, refusal, write};
pub use bundles::plain_bundle;
pub use encodings::utf16;
pub use frames::{
    Answer, assert_answers, assert_lazy_answers, assert_lazy_answers_with, frames_at,
    parse_symbolizer_output, recorded_answers,
};
pub use hard_names::{deep_names, endless_names, nest, on_small_stack};
pub use jitdumps::Jitdump;
pub use mutation::for_each_mutation;
pub use recorded::{BINARIES, bytes_of, index_of, recorded, table_of, tree};
pub use scratch::{Scratch, from_environment, run};
pub use sealing::{sealed_bincode, sealed_index, sealed_msgpack};
pub use sections::{mutate_elf, section_range, with_section};

/// Compiles and runs the manual's Rust examples.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/rust.md")]
#[doc = include_str!("../../docs/profiling.md")]
#[doc = include_str!("../../docs/fuzzing.md")]
struct Manual;
