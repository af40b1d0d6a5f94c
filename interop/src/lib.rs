//! Other tools' symbol files, as sources and sinks of symarc's [stream](symarc_model::stream).
//!
//! Every reader takes a file's bytes and gives [`Symbols`], which is a source. Every writer is a
//! sink. Neither opens a file, and both tell what their user should know as [`Caveat`]s. Only the
//! causal profiler's files are read as the model's own types: `.coz`, and a [`Listing`].
//!
//! ```
//! use symarc_formats::Index;
//!
//! let symbols = symarc_interop::read_list(b"7f10 20 JS:~parse app.js:3\n")?;
//! let index = Index::from_source(symbols)?;
//! assert_eq!(index.lookup(0x7f2f).next().unwrap().function, b"JS:~parse app.js:3");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Each format is a cargo feature: `gsym`, `breakpad`, `symcache`, `lists` and `coz`.

// What the formats share goes partly unused when some of them are left out.
#![cfg_attr(
    not(all(
        feature = "gsym",
        feature = "breakpad",
        feature = "symcache",
        feature = "lists",
        feature = "coz"
    )),
    allow(dead_code, unused_imports)
)]

#[cfg(feature = "breakpad")]
mod breakpad;
mod budget;
mod caveat;
#[cfg(feature = "coz")]
mod coz;
mod cursor;
mod debug_id;
mod error;
mod fields;
#[cfg(feature = "gsym")]
mod gsym;
#[cfg(feature = "lists")]
mod jitdump;
mod lines;
mod listing;
#[cfg(feature = "lists")]
mod lists;
mod magic;
mod memory;
mod module_records;
#[cfg(feature = "lists")]
mod occupants;
mod odd_lines;
mod pieces;
#[doc(hidden)]
pub mod recording;
mod symbols;
#[cfg(feature = "symcache")]
mod symcache;
mod written;

#[cfg(feature = "breakpad")]
pub use breakpad::{BreakpadWriter, identify_breakpad, read_breakpad};
pub use caveat::{Caveat, UNWIND_RECORDS};
#[cfg(feature = "coz")]
pub use coz::{CozProfile, read_coz, write_coz};
pub use error::Error;
#[cfg(feature = "gsym")]
pub use gsym::{GsymWriter, identify_gsym, read_gsym};
#[cfg(feature = "lists")]
pub use jitdump::{JitCode, JitEvent, JitdumpReader, read_jit_code, read_jitdump};
pub use lines::MAX_LINE_LENGTH;
pub use listing::{Listing, is_listing, read_listing};
#[cfg(feature = "lists")]
pub use lists::{NameList, PerfMapEntry, is_list, read_list, read_name_list, read_perf_map};
pub use magic::{is_breakpad, is_coz, is_gsym, is_jitdump, is_symcache};
pub use symarc_model::is_same_build;
pub use symbols::Symbols;
#[cfg(feature = "symcache")]
pub use symcache::{identify_symcache, read_symcache};
pub use written::Written;

/// The readers, for bytes that were stored in another size. This joins symarc's crates, is no part of
/// the API, and may change in any release.
#[doc(hidden)]
pub mod within {
    #[cfg(feature = "breakpad")]
    pub use crate::breakpad::read_within as read_breakpad;
    #[cfg(feature = "coz")]
    pub use crate::coz::read_within as read_coz;
    #[cfg(feature = "gsym")]
    pub use crate::gsym::read_within as read_gsym;
    #[cfg(feature = "lists")]
    pub use crate::jitdump::read_within as read_jitdump;
    pub use crate::listing::read_within as read_listing;
    #[cfg(feature = "lists")]
    pub use crate::lists::name_list::read_within as read_name_list;
    #[cfg(feature = "lists")]
    pub use crate::lists::read_within as read_list;
    #[cfg(feature = "symcache")]
    pub use crate::symcache::read_within as read_symcache;
}
