//! Compresses what is written.

use std::io::Write;

use lzma_rust2::{XzOptions, XzWriter};

use super::Compression;
use crate::error::Result;

/// The level of each program's own default.
const GZIP_LEVEL: u32 = 6;
const ZSTD_LEVEL: i32 = 3;
const XZ_LEVEL: u32 = 6;

impl Compression {
    /// Compresses into `out` whatever `write` writes.
    pub(crate) fn write_through(
        self,
        out: &mut dyn Write,
        write: impl FnOnce(&mut dyn Write) -> Result<()>,
    ) -> Result<()> {
        match self {
            Self::Gzip => {
                let level = flate2::Compression::new(GZIP_LEVEL);
                let mut encoder = flate2::write::GzEncoder::new(&mut *out, level);
                write(&mut encoder)?;
                encoder.finish()?;
            }
            Self::Zstd => {
                let mut encoder = zstd::Encoder::new(&mut *out, ZSTD_LEVEL)?;
                // The library leaves it out unless asked, and JSON has none of its own.
                encoder.include_checksum(true)?;
                write(&mut encoder)?;
                encoder.finish()?;
            }
            Self::Xz => {
                let mut encoder = XzWriter::new(&mut *out, XzOptions::with_preset(XZ_LEVEL))?;
                write(&mut encoder)?;
                encoder.finish()?;
            }
        }
        Ok(out.flush()?)
    }
}
