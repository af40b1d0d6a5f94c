//! Picks and sets up the sink of another tool's format.

#![cfg_attr(
    not(all(feature = "gsym", feature = "breakpad")),
    allow(dead_code, unused_imports, unused_variables)
)]

#[cfg(feature = "breakpad")]
use symarc_interop::BreakpadWriter;
#[cfg(feature = "gsym")]
use symarc_interop::GsymWriter;
use symarc_interop::{Symbols, Written};
use symarc_model::stream::FunctionSource;

use super::OutputFormat;
use crate::error::{Error, Result};

/// What is known of a binary beside its stream.
#[derive(Clone, Copy)]
pub(super) enum Layout {
    Unknown,
    Elf { base_address: u64, is_big_endian: bool },
}

pub(super) fn write(
    source: impl FunctionSource,
    format: OutputFormat,
    layout: Layout,
) -> Result<Written> {
    match (format, layout) {
        // llvm-gsymutil also writes in the binary's byte order.
        #[cfg(feature = "gsym")]
        (OutputFormat::Gsym, Layout::Elf { is_big_endian: true, .. }) => {
            Ok(source.stream_into(GsymWriter::big_endian())?)
        }
        #[cfg(feature = "gsym")]
        (OutputFormat::Gsym, _) => Ok(source.stream_into(GsymWriter::default())?),
        #[cfg(feature = "breakpad")]
        (OutputFormat::Breakpad, Layout::Elf { base_address, .. }) => {
            Ok(source.stream_into(BreakpadWriter::with_base_address(base_address))?)
        }
        #[cfg(feature = "breakpad")]
        (OutputFormat::Breakpad, Layout::Unknown) => {
            Ok(source.stream_into(BreakpadWriter::default())?)
        }
        #[cfg(not(feature = "gsym"))]
        (OutputFormat::Gsym, _) => Err(Error::left_out("gsym")),
        _ => Err(Error::left_out("breakpad")),
    }
}

/// Writes what was read from another tool's file.
pub(super) fn rewrite(symbols: Symbols, format: OutputFormat) -> Result<Written> {
    #[cfg(feature = "breakpad")]
    if format == OutputFormat::Breakpad {
        let writer = BreakpadWriter::like(&symbols);
        return Ok(symbols.stream_into(writer)?);
    }
    write(symbols, format, Layout::Unknown)
}
