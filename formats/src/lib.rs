//! Bytes ⇄ symarc's model: four archive formats and the lookup [`Index`].
//!
//! Every [`Document`](symarc_model::Document) comes back equal from every archive format, and a
//! file that the C++ wrote comes back byte for byte. Input is recognised by its content.
//!
//! ```
//! use symarc_formats::{Format, WriteOptions};
//!
//! let saved = symarc_formats::from_slice(br#"{"symbols": []}"#)?;
//! let xml = symarc_formats::to_vec(&saved.document, Format::Xml, &WriteOptions::default())?;
//! assert_eq!(symarc_formats::from_slice(&xml)?.document, saved.document);
//! # Ok::<(), symarc_formats::Error>(())
//! ```
//!
//! Each archive format is a cargo feature: `json`, `xml`, `bincode` and `msgpack`.

// What the formats share goes partly unused when some of them are left out.
#![cfg_attr(
    not(all(feature = "json", feature = "xml", feature = "bincode", feature = "msgpack")),
    allow(dead_code, unused_imports, unused_variables, unreachable_code)
)]

mod any_format;
mod archive;
#[cfg(feature = "bincode")]
mod bincode;
#[cfg(any(feature = "json", feature = "xml", feature = "msgpack"))]
mod cereal;
mod document_ref;
mod envelope;
mod error;
mod format;
mod index;
#[cfg(feature = "json")]
mod json;
mod memory_limit;
#[cfg(feature = "msgpack")]
mod msgpack;
mod options;
#[cfg(any(feature = "json", feature = "xml"))]
mod own_types;
mod recognize;
mod salvage;
mod skipped;
mod strings;
#[cfg(any(feature = "json", feature = "xml"))]
mod text;
#[cfg(feature = "xml")]
mod xml;
#[cfg(any(feature = "json", feature = "xml"))]
mod zero_tail;

#[doc(hidden)]
pub use any_format::from_reader_within;
pub use any_format::{from_reader, from_slice, table_to_writer, to_vec, to_writer};
pub use archive::Archive;
pub use error::{Error, ErrorKind, Position};
pub use format::Format;
#[doc(hidden)]
pub use index::ownership;
pub use index::{
    Found, Frame, Frames, Index, IndexPart, IndexPartBuilder, IndexWriter, IndexedSymbol,
};
pub use memory_limit::MemoryLimit;
pub use options::{WriteOptions, XmlRoot};
#[cfg(any(feature = "json", feature = "xml"))]
pub use own_types::{value_from_reader, value_to_writer};
pub use recognize::{Heading, holds_archive};
#[doc(hidden)]
pub use salvage::salvage_within;
pub use salvage::{Salvaged, salvage};
pub use skipped::Skipped;
