//! ELF, DWARF and AMDGPU offload bundles → symarc's model.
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

mod budget;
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
mod inflate;
mod offload;
mod options;
mod rocprof;
mod segments;
mod threads;
mod warning;

pub use elf::is_elf;
pub use error::Error;
pub use extracted::ExtractedSymbols;
pub use extractor::{Extraction, Extractor};
pub use files::*;
pub use offload::*;
pub use options::Options;
pub use segments::*;
pub use warning::Warning;
