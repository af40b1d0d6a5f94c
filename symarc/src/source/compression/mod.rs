//! gzip, zstd and xz, in and out, as streams.

#[cfg(feature = "compression")]
mod decoder;
#[cfg(feature = "compression")]
mod encoder;
#[cfg(feature = "compression")]
mod xz;

use std::fmt;
use std::io::Read;
use std::path::Path;

use crate::error::Error;

/// A way to compress a file. An input's is told by its content, and an output's by its extension.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Compression {
    /// `.gz`.
    Gzip,
    /// `.zst`.
    Zstd,
    /// `.xz`.
    Xz,
}

impl Compression {
    /// Its file extension: `gz`, `zst` or `xz`.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Gzip => "gz",
            Self::Zstd => "zst",
            Self::Xz => "xz",
        }
    }

    /// The compression with this extension, in upper or lower case.
    pub fn from_extension(extension: &str) -> Option<Self> {
        let mut all = [Self::Gzip, Self::Zstd, Self::Xz].into_iter();
        all.find(|each| each.extension().eq_ignore_ascii_case(extension))
    }

    /// The compression that a path's last extension names.
    pub fn from_path(path: impl AsRef<Path>) -> Option<Self> {
        Self::from_extension(path.as_ref().extension()?.to_str()?)
    }

    /// The compression that a file's first bytes announce.
    pub fn of(head: &[u8]) -> Option<Self> {
        match head {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            // A file may start with a skippable frame (RFC 8878, 3.1.2), as pzstd's do.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            _ => None,
        }
    }

    /// The bytes that `stored` expands to, within the limits of a [`Source`](crate::Source). A read
    /// that fails has an [`Error`] inside, and its kind is `UnexpectedEof` if the stream is cut off.
    pub fn decompress(
        self,
        stored: impl Read + Send + 'static,
    ) -> Result<Box<dyn Read + Send>, Error> {
        Ok(Box::new(self.decoder(stored)?))
    }
}

/// It prints as the name of its program: `gzip`, `zstd` or `xz`.
impl fmt::Display for Compression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Gzip => "gzip",
            Self::Zstd => "zstd",
            Self::Xz => "xz",
        })
    }
}

#[cfg(not(feature = "compression"))]
mod left_out {
    use std::io::{Empty, Read, Write};

    use crate::error::{Error, Result};

    impl super::Compression {
        pub(in crate::source) fn decoder(self, _: impl Read) -> Result<Empty> {
            Err(Error::left_out("compression"))
        }

        pub(crate) fn write_through(
            self,
            _: &mut dyn Write,
            _: impl FnOnce(&mut dyn Write) -> Result<()>,
        ) -> Result<()> {
            Err(Error::left_out("compression"))
        }
    }
}
