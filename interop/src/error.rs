//! The one error of this crate.

use std::{fmt, io};

use symarc_formats::ownership::MAX_INLINE_DEPTH;
use symarc_formats::{ErrorKind, Position};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a file could not be read or written, and where.
///
/// It prints as ``3:10: expected a size in hex, found `zz` ``.
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    position: Option<Position>,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new(Details { kind, message: message.to_string(), position: None }))
    }

    pub(crate) fn malformed(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Malformed, message)
    }

    pub(crate) fn unsupported(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Unsupported, message)
    }

    pub(crate) fn limit(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Limit, message)
    }

    pub(crate) fn too_deep() -> Self {
        Self::limit(format_args!("inlined calls nest past the limit of {MAX_INLINE_DEPTH}"))
    }

    /// For a `format` whose version is `found`. `known` says which are read, and `latest` is the last.
    pub(crate) fn unknown_version(format: &str, found: u32, known: &str, latest: u32) -> Self {
        let kind = if found > latest { ErrorKind::NewerVersion } else { ErrorKind::Unsupported };
        Self::new(kind, format_args!("{format} version {found} is not supported, only {known}"))
    }

    pub(crate) fn at_byte(self, offset: usize) -> Self {
        self.at(Position::Byte(offset as u64))
    }

    /// For an error whose byte was counted from a part of the file that starts at `start`.
    pub(crate) fn after(self, start: u64) -> Self {
        match self.position() {
            Some(Position::Byte(offset)) => self.at(Position::Byte(start + offset)),
            _ => self,
        }
    }

    pub(crate) fn at(mut self, position: Position) -> Self {
        self.0.position = Some(position);
        self
    }

    /// The cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Where in the input it was noticed.
    pub fn position(&self) -> Option<Position> {
        self.0.position
    }
}

/// `main` prints its error so, and people read that. `{:#?}` gives the fields.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if f.alternate() { self.0.fmt(f) } else { write!(f, "{self}") }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.position() {
            Some(Position::Text { line, column }) => write!(f, "{line}:{column}: ")?,
            Some(Position::Byte(offset)) => write!(f, "byte {offset}: ")?,
            _ => {}
        }
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::new(ErrorKind::Io(error.kind()), error)
    }
}

impl From<symarc_formats::Error> for Error {
    fn from(error: symarc_formats::Error) -> Self {
        Self::new(error.kind(), error)
    }
}
