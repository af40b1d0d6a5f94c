//! ELF, DWARF and AMDGPU offload bundles → symarc's model, whole or a window at a time.
//!
//! This crate reads bytes by range from whatever has them ([`ReadAt`]), and asks its caller for any
//! further [`Files`]. The `symarc` crate puts the file system behind it.
//!
//! ```
//! use std::sync::Arc;
//! use symarc_extract::{Extractor, NoFiles, Options};
//!
//! let path = std::env::current_exe()?;
//! let extractor = Extractor::new(std::fs::read(&path)?, &path, &Options::default(), Arc::new(NoFiles))?;
//! let table = extractor.read(&|_done, _total| {})?.table()?;
//! assert!(table.symbols.iter().any(|symbol| symbol.name == "main"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// A binary passes through these modules in turn:
//
// 1. `read` gets at its bytes, `elf` reads its headers, and `companions` finds its debug files.
// 2. `symbols` gathers its names from `elf` and `go`.
// 3. `directory` cuts its addresses into windows, and says which units each needs.
// 4. `dwarf` reads a unit. `go` stands in for missing ones.
// 5. `join` makes a window's functions of its symbols and units. Or else it makes the table that "the
//    C++" would, which is the code of rocprofiler-systems. `symarc_model::Convention` lists the
//    differences.
//
// `extractor` offers those steps one by one, and `extracted` takes them for a whole binary.
mod companions;
mod directory;
mod dwarf;
mod dwarf_names;
mod elf;
mod error;
mod extracted;
mod extractor;
mod files;
mod go;
mod intervals;
mod join;
mod limit;
mod offload;
mod options;
mod paths;
mod read;
mod segments;
mod symbols;
mod threads;
mod warning;

pub use directory::Directory;
pub use dwarf::{Dwarf, Unit};
pub use elf::{Identity, Role, build_id_in_notes, is_elf, section_addresses, symbol_value};
pub use error::Error;
pub use extracted::{ExtractedStream, ExtractedSymbols};
pub use extractor::{Extractor, Workload};
pub use files::{Files, NoFiles};
pub use join::{Functions, Units, Variables};
pub use offload::{CodeObject, EmbeddedCode, KpackReference, embedded_code, is_offload_bundle};
pub use options::Options;
pub use read::ReadAt;
pub use segments::{FileMapping, Segments};
pub use threads::spawn_without_signals;
pub use warning::Warning;
