//! The one error of this crate.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use symarc::{ErrorKind, Position, printable};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an input cannot be read, and where in it. A binary that is missing is no error, but a
/// [`Gap`](crate::Gap).
///
/// It prints as `perf.data: byte 4096: the file ends inside a record`.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    path: Option<PathBuf>,
    position: Option<Position>,
    message: String,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new(Details { kind, path: None, position: None, message: message.to_string() }))
    }

    pub(crate) fn malformed(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Malformed, message)
    }

    pub(crate) fn truncated(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Truncated, message)
    }

    pub(crate) fn unsupported(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Unsupported, message)
    }

    pub(crate) fn stopped() -> Self {
        Self::new(ErrorKind::Io(io::ErrorKind::Interrupted), "the work was stopped")
    }

    /// Gives it a place, unless it has one or is not about the input's content.
    pub(crate) fn at(mut self, position: Position) -> Self {
        if !matches!(self.kind(), ErrorKind::Io(_)) {
            self.0.position.get_or_insert(position);
        }
        self
    }

    pub(crate) fn at_byte(self, offset: u64) -> Self {
        self.at(Position::Byte(offset))
    }

    /// Names the file, unless it names one already.
    pub(crate) fn in_file(mut self, path: &Path) -> Self {
        self.0.path.get_or_insert_with(|| path.to_owned());
        self
    }

    /// The cause. Work that [was stopped](crate::Options::on_progress) has `Io(Interrupted)`.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The input, as it was named. `None` if it is the output that has failed.
    pub fn path(&self) -> Option<&Path> {
        self.0.path.as_deref()
    }

    /// The place in the input, once that is decompressed.
    pub fn position(&self) -> Option<Position> {
        self.0.position
    }

    /// Whether the input is cut off or damaged, so that [salvage](crate::Options::salvage) may help.
    pub fn is_damage(&self) -> bool {
        matches!(self.kind(), ErrorKind::Truncated | ErrorKind::Malformed | ErrorKind::Checksum)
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
        if let Some(path) = self.path() {
            let space = if let Some(Position::Text { .. }) = self.position() { "" } else { " " };
            write!(f, "{}:{space}", printable(path.as_os_str().as_encoded_bytes()))?;
        }
        match self.position() {
            Some(Position::Text { line, column }) => write!(f, "{line}:{column}: ")?,
            Some(Position::Byte(offset)) => write!(f, "byte {offset}: ")?,
            _ => {}
        }
        printable(self.0.message.as_bytes()).fmt(f)
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(cause: io::Error) -> Self {
        // A reader can pass on an error of ours, or of the decompressor, only inside an `io::Error`.
        cause.downcast().unwrap_or_else(|cause| symarc::Error::from(cause).into())
    }
}

impl From<symarc::Error> for Error {
    fn from(cause: symarc::Error) -> Self {
        Self::new(cause.kind(), cause)
    }
}
