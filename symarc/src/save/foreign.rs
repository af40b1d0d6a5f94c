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
use symarc_model::CausalProfile;
use symarc_model::stream::FunctionSource;

use super::OutputFormat;
use crate::error::{Error, Result};

/// What is known of a binary beside its stream.
#[derive(Clone, Copy)]
pub(super) enum Origin<'a> {
    Unknown,
    Elf { base_address: u64, is_big_endian: bool },
    Foreign(&'a Symbols),
}

pub(super) enum ForeignSink {
    #[cfg(feature = "gsym")]
    Gsym(Box<GsymWriter>),
    #[cfg(feature = "breakpad")]
    Breakpad(Box<BreakpadWriter>),
}

impl ForeignSink {
    pub(super) fn new(format: OutputFormat, origin: Origin<'_>) -> Result<Self> {
        match format {
            #[cfg(feature = "gsym")]
            OutputFormat::Gsym => Ok(Self::Gsym(Box::new(match origin {
                // llvm-gsymutil also writes in the binary's byte order.
                Origin::Elf { is_big_endian: true, .. } => GsymWriter::big_endian(),
                _ => GsymWriter::default(),
            }))),
            #[cfg(feature = "breakpad")]
            OutputFormat::Breakpad => Ok(Self::Breakpad(Box::new(match origin {
                Origin::Elf { base_address, .. } => BreakpadWriter::with_base_address(base_address),
                Origin::Foreign(symbols) => BreakpadWriter::like(symbols),
                Origin::Unknown => BreakpadWriter::default(),
            }))),
            // Each format's feature has the name of its variant.
            _ => Err(Error::left_out(&format!("{format:?}").to_lowercase())),
        }
    }

    pub(super) fn write(self, source: impl FunctionSource) -> Result<Written> {
        match self {
            #[cfg(feature = "gsym")]
            Self::Gsym(writer) => Ok(source.stream_into(*writer)?),
            #[cfg(feature = "breakpad")]
            Self::Breakpad(writer) => Ok(source.stream_into(*writer)?),
        }
    }
}

#[cfg(feature = "coz")]
pub(super) fn coz_text(profile: &CausalProfile) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    symarc_interop::write_coz(&mut text, profile)?;
    Ok(text)
}

#[cfg(not(feature = "coz"))]
pub(super) fn coz_text(_: &CausalProfile) -> Result<Vec<u8>> {
    Err(Error::left_out("coz"))
}
