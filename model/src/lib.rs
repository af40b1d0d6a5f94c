//! The symbol model of AMD's rocprofiler-systems: the types and their operations, with no I/O.
//!
//! Each operation of the C++ gives the C++'s answer here, and its C++ name is a search alias.
//! Rust's traits keep their Rust meaning: `==` compares every field, `Ord` is total and `clone`
//! copies everything. Where the C++ operators differ, they are methods named `cpp_*`.
//!
//! ```
//! use symarc_model::{AddressRange, LineRow, Symbol};
//!
//! let mut symbol = Symbol::new("_Z5solvePdi", AddressRange::new(0x1000, 0x1040)?);
//! symbol.attach_rows(&[LineRow::new(AddressRange::at(0x1008), "solver.cpp", 12)]);
//!
//! assert_eq!(symbol.function.demangled(), b"solve(double*, int)");
//! assert_eq!(symbol.rows[0].address, AddressRange::new(0x1008, 0x1040)?);
//! # Ok::<(), symarc_model::Error>(())
//! ```

mod attributes;
mod base_address;
mod binary;
mod causal;
mod class_version_0;
mod code;
mod convention;
mod demangle;
mod diff;
mod document;
mod error;
mod filter;
mod fingerprint;
mod inline;
mod listing;
mod merge;
mod module_id;
mod modules;
mod multirange;
mod printable;
mod range;
mod row;
mod run_diff;
mod same_binary;
mod sampled_frames;
mod sharing;
mod source_paths;
mod stand_ins;
pub mod stream;
mod symbol;
mod table;
mod text;
mod wire;

pub use attributes::{Addressing, Binding, Section, SymbolKind, Visibility};
pub use binary::Binary;
pub use causal::{
    CausalProfile, Experiment, LoaderEntry, PeriodStats, Profiler, ProgressPoint, Record, Sample,
    SampleInfo, SampledFrame, Selection,
};
pub use class_version_0::Loss;
pub use code::Code;
pub use convention::Convention;
pub use demangle::{has_chosen_cpp_demangler, readable_name, set_cpp_demangler};
pub use diff::{Change, ChangeKind};
pub use document::Document;
pub use error::Error;
pub use filter::{FilterMode, Scope, ScopeFilter};
pub use inline::{InlineCall, InlinedSymbol};
pub use merge::{ItemCount, Merger, Runs};
pub use module_id::ModuleId;
pub use multirange::AddressMultirange;
pub use printable::printable;
pub use range::AddressRange;
pub use row::LineRow;
pub use run_diff::{RunChange, RunItem};
pub use same_binary::{Difference, Likeness, is_same_build};
pub use sampled_frames::LookupTable;
pub use sharing::share_texts;
pub use symbol::Symbol;
pub use table::SymbolTable;
pub use text::Text;
