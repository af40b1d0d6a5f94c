use std::fmt;
use std::path::Path;
use std::str::FromStr;

use crate::error::{Error, ErrorKind};

pub(crate) const BINCODE_MAGIC: &[u8; 8] = b"\x89SYMARC\n";
pub(crate) const INDEX_MAGIC: &[u8; 8] = b"\x89SYMIDX\n";
/// The first pair of the outer map. The map's own byte comes before it, and may grow.
pub(crate) const MSGPACK_FORMAT_PAIR: &[u8] = b"\xa6format\xa6symarc";

/// A way to store a document.
///
/// ```
/// use symarc_formats::Format;
///
/// assert_eq!("msgpack".parse::<Format>()?, Format::MessagePack);
/// assert_eq!(Format::from_path("saved/app.XML"), Some(Format::Xml));
/// # Ok::<(), symarc_formats::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// cereal's JSON, which the C++ reads and writes.
    Json,
    /// cereal's XML.
    Xml,
    /// The small, fast archive.
    Bincode,
    /// A plain MessagePack map, for other languages.
    MessagePack,
    /// The lookup [`Index`](crate::Index). It is derived, and does not convert back.
    Index,
}

impl Format {
    /// The four formats that a document comes back from.
    pub const ARCHIVES: &[Self] = &[Self::Json, Self::Xml, Self::Bincode, Self::MessagePack];

    /// Its file extension, which is also its name: `json`, `xml`, `bincode`, `msgpack`, `symidx`.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Json => "json",
            Self::Xml => "xml",
            Self::Bincode => "bincode",
            Self::MessagePack => "msgpack",
            Self::Index => "symidx",
        }
    }

    /// The format with this extension, in upper or lower case.
    pub fn from_extension(extension: &str) -> Option<Self> {
        Self::all().find(|format| format.extension().eq_ignore_ascii_case(extension))
    }

    /// The format that a path's extension names.
    pub fn from_path(path: impl AsRef<Path>) -> Option<Self> {
        Self::from_extension(path.as_ref().extension()?.to_str()?)
    }

    fn all() -> impl Iterator<Item = Self> {
        Self::ARCHIVES.iter().copied().chain([Self::Index])
    }

    /// The binary format that `head`, the first 16 bytes or more, announces.
    pub(crate) fn from_magic(head: &[u8]) -> Option<Self> {
        if head.starts_with(BINCODE_MAGIC) {
            Some(Self::Bincode)
        } else if head.starts_with(INDEX_MAGIC) {
            Some(Self::Index)
        } else {
            head.get(1..)?.starts_with(MSGPACK_FORMAT_PAIR).then_some(Self::MessagePack)
        }
    }

    pub(crate) fn left_out(self) -> Error {
        Error::unsupported(format_args!("this build leaves out the `{self}` feature"))
    }
}

/// Takes the name that it prints as, which is its [`extension`](Format::extension).
impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::from_extension(name).ok_or_else(|| {
            let known = Vec::from_iter(Self::all().map(Self::extension)).join(", ");
            let message = format_args!("expected one of {known}, found `{name}`");
            Error::new(ErrorKind::Unrecognized, message)
        })
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.extension())
    }
}

/// The error for input that is in none of our formats.
pub(crate) fn unrecognized(head: &[u8]) -> Error {
    const OTHER_KINDS: &[(&[u8], &str)] = &[
        (b"\x7fELF", "an ELF file; `symarc extract` makes an archive of it"),
        (b"\x1f\x8b", "a gzip file; decompress it first"),
        (b"\x28\xb5\x2f\xfd", "a zstd file; decompress it first"),
        (b"\xfd7zXZ", "an xz file; decompress it first"),
        (b"PK\x03\x04", "a zip file; unpack it first"),
        (b"!<arch>", "a static library; give the program that it is linked into"),
        (b"startup\t", "a .coz profile, which has no symbols; give the .json beside it"),
        (b"experiment\t", "a .coz profile, which has no symbols; give the .json beside it"),
    ];
    let known = OTHER_KINDS.iter().find(|(magic, _)| head.starts_with(magic));
    let found = match known {
        Some((_, kind)) => (*kind).to_owned(),
        None if head.is_empty() => "an empty file".to_owned(),
        None => format!("a file that starts with `{}`", head[..head.len().min(12)].escape_ascii()),
    };
    let expected = "a symbol table or a causal profile in JSON, XML, bincode or MessagePack";
    Error::new(ErrorKind::Unrecognized, format_args!("expected {expected}, found {found}"))
}
