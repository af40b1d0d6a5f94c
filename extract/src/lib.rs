//! ELF, DWARF and AMDGPU offload bundles → symarc's model, as a table or as a stream.
//!
//! This crate works on bytes, and asks its caller for any further [`Files`]. The `symarc` crate
//! puts the file system behind it.
//!
//! ```
//! use symarc_extract::{Extractor, NoFiles, Options};
//!
//! let path = std::env::current_exe()?;
//! let bytes = std::fs::read(&path)?;
//! let options = Options::default();
//! let table = Extractor::new(&bytes, &path, &options, &NoFiles)?.run()?.table;
//! assert!(table.symbols.iter().any(|symbol| symbol.name == "main"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// A binary passes through these modules in turn:
//
// 1. `companions` finds its debug files, and `names` gathers its symbols from `elf` and `go`.
// 2. `dwarf` reads the units, or with a `focus` only some of them. `go` stands in for missing ones.
// 3. `discarded` takes out what describes code that the linker dropped.
// 4. `coverage` and `folding` say which DWARF describes which symbol.
// 5. `functions` streams the result. Or else `rocprof` makes the table that "the C++" would, which
//    is the code of rocprofiler-systems. `symarc_model::Convention` lists the differences.
mod budget;
mod carryover;
mod companions;
mod coverage;
mod discarded;
mod dwarf;
mod dwarf_names;
mod elf;
mod error;
mod extracted;
mod extractor;
mod files;
mod focus;
mod folding;
mod functions;
mod go;
mod inflate;
mod names;
mod offload;
mod options;
mod rocprof;
mod segments;
mod threads;
mod warning;

pub use carryover::Carryover;
pub use elf::{build_id, is_elf};
pub use error::Error;
pub use extracted::ExtractedSymbols;
pub use extractor::{Extraction, Extractor};
pub use files::{FileBytes, Files, NoFiles};
pub use offload::{CodeObject, EmbeddedCode, code_objects, embedded_code, is_offload_bundle};
pub use options::Options;
pub use segments::{FileMapping, Segments, load_address};
pub use warning::Warning;
