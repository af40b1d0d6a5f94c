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
//!
//! # Changing a table
//!
//! ```
//! use symarc_model::{AddressRange, Convention, FilterMode, LineRow, Scope, ScopeFilter, Symbol, SymbolTable};
//!
//! // A row at a single address is made to run to the next row.
//! let mut area = Symbol::new("_Z4areai", (0x10..0x18).into());
//! area.attach_rows(&[
//!     LineRow::new(AddressRange::at(0x10), "area.cpp", 1),
//!     LineRow::new(AddressRange::at(0x15), "area.cpp", 4),
//! ]);
//!
//! // `clone` copies everything, and the C++'s way leaves out rows and inlines.
//! assert_eq!(area.clone().rows.len(), 2);
//! let mut tail = area.cpp_clone();
//! tail.address = (0x18..0x20).into();
//! tail.rows.push(LineRow::new(tail.address, "area.cpp", 5));
//!
//! // Merge two pieces of one function. One must end where the other starts.
//! area.merge(&tail)?;
//! assert_eq!((area.address.len(), area.rows.len()), (16, 3));
//!
//! // Sorting also drops exact duplicates.
//! let start = Symbol::new("_start", (0x40..0x48).into());
//! let mut table = SymbolTable::from_iter([start.clone(), area, start]);
//! table.sort();
//! assert_eq!(table.len(), 2);
//!
//! // Merge in another table of the same binary.
//! table.merge(&SymbolTable::from_iter([Symbol::new("main", (0x20..0x40).into())]))?;
//!
//! // A filter's expression is searched for in the demangled name.
//! let no_runtime = ScopeFilter::new(FilterMode::Exclude, Scope::FUNCTION, "^_")?;
//! let table = table.scoped(&[no_runtime], Convention::Symarc)?;
//! let names = table.iter().map(|symbol| symbol.function.display_readable().to_string());
//! assert!(names.eq(["area(int)", "main"]));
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
