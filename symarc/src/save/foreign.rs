//! Picks and sets up the sink of another tool's format.

#![cfg_attr(
    not(all(feature = "gsym", feature = "breakpad")),
    allow(dead_code, unused_imports, unused_variables)
)]

#[cfg(feature = "breakpad")]
use symarc_interop::BreakpadWriter;
#[cfg(feature = "gsym")]
use symarc_interop::GsymWriter;
use symarc_interop::Written;
use symarc_model::stream::FunctionSource;
use symarc_model::{CausalProfile, SymbolTable};

use super::{Output, OutputFormat};
use crate::error::{Error, Result};

pub(super) enum ForeignSink {
    #[cfg(feature = "gsym")]
    Gsym(Box<GsymWriter>),
    #[cfg(feature = "breakpad")]
    Breakpad(Box<BreakpadWriter>),
}

impl ForeignSink {
    pub(super) fn new(output: &Output, is_big_endian: bool) -> Result<Self> {
        match output.format {
            #[cfg(feature = "gsym")]
            OutputFormat::Gsym => {
                // llvm-gsymutil also writes in the binary's byte order.
                let writer =
                    if is_big_endian { GsymWriter::big_endian() } else { GsymWriter::default() };
                Ok(Self::Gsym(writer.always_name_module(output.is_in_store).into()))
            }
            #[cfg(feature = "breakpad")]
            OutputFormat::Breakpad => Ok(Self::Breakpad(Box::default())),
            // Each format's feature has the name of its variant.
            format => Err(Error::left_out(&format!("{format:?}").to_lowercase())),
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

/// The Breakpad file `original`, with what has been made of its symbols in their place.
pub(super) fn rewritten_breakpad(original: &[u8], symbols: &SymbolTable) -> Result<Written> {
    #[cfg(feature = "breakpad")]
    {
        let shift = symbols.binary.base_address.unwrap_or(0);
        Ok(symbols.stream_into(BreakpadWriter::carrying(original, shift)?)?)
    }
    #[cfg(not(feature = "breakpad"))]
    Err(Error::left_out("breakpad"))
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
