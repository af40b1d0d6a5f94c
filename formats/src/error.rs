use std::{fmt, io};

use symarc_model::printable;

/// A message may quote the input, which has no bound on its length.
const MAX_QUOTED_LENGTH: usize = 400;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why bytes could not be read or written, and where.
///
/// It prints as `12:9: symbols[3].line: invalid type: …`.
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    position: Option<Position>,
    field: Option<String>,
}

/// The cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The reader or the writer failed.
    Io(io::ErrorKind),
    /// The input is some other kind of file.
    Unrecognized,
    /// The input ends too soon.
    Truncated,
    /// The bytes are not those that were written.
    Checksum,
    /// A later release wrote it.
    NewerVersion,
    /// The syntax or a value is wrong.
    Malformed,
    /// A stated limit was passed.
    Limit,
    /// The format cannot hold this value, or was left out of this build.
    Unsupported,
}

impl ErrorKind {
    /// Its name for programs to match on: `io`, `unrecognized`, `truncated`, `checksum`,
    /// `newer-version`, `malformed`, `limit` or `unsupported`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Io(_) => "io",
            Self::Unrecognized => "unrecognized",
            Self::Truncated => "truncated",
            Self::Checksum => "checksum",
            Self::NewerVersion => "newer-version",
            Self::Malformed => "malformed",
            Self::Limit => "limit",
            Self::Unsupported => "unsupported",
        }
    }
}

/// A place in the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Position {
    /// In a text format. Both count from 1.
    Text {
        /// The line.
        line: u64,
        /// The byte in that line.
        column: u64,
    },
    /// In a binary format: the offset from the start.
    Byte(u64),
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new(Details { kind, message: message.to_string(), position: None, field: None }))
    }

    pub(crate) fn malformed(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Malformed, message)
    }

    pub(crate) fn cut_off() -> Self {
        Self::new(ErrorKind::Truncated, "the file ends too soon")
    }

    pub(crate) fn unsupported(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Unsupported, message)
    }

    pub(crate) fn at(mut self, position: Position) -> Self {
        self.0.position = Some(position);
        self
    }

    /// [`at`](Self::at), unless it has a place already, or is the reader's and so has none.
    pub(crate) fn or_at(self, position: Position) -> Self {
        if self.0.position.is_some() || matches!(self.0.kind, ErrorKind::Io(_)) {
            self
        } else {
            self.at(position)
        }
    }

    pub(crate) fn at_byte(self, offset: usize) -> Self {
        self.at(Position::Byte(offset as u64))
    }

    pub(crate) fn in_field(mut self, field: String) -> Self {
        self.0.field = Some(field).filter(|field| !field.is_empty());
        self
    }

    /// Adds a further clause to the message.
    pub(crate) fn and(mut self, clause: impl fmt::Display) -> Self {
        self.0.message = format!("{}, and {clause}", self.0.message);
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

    /// The path to the value being read, such as `symbols[3].line`.
    pub fn field(&self) -> Option<&str> {
        self.0.field.as_deref()
    }
}

/// The start and the end of `text`, made printable.
pub(crate) fn abridged(text: &str) -> String {
    if text.len() <= MAX_QUOTED_LENGTH {
        return printable(text.as_bytes()).to_string();
    }
    let start = &text[..text.floor_char_boundary(MAX_QUOTED_LENGTH / 2)];
    let end = &text[text.ceil_char_boundary(text.len() - MAX_QUOTED_LENGTH / 2)..];
    format!("{}…{}", printable(start.as_bytes()), printable(end.as_bytes()))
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
            None => {}
        }
        if let Some(field) = self.field() {
            write!(f, "{}: ", abridged(field))?;
        }
        f.write_str(&abridged(&self.0.message))
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::new(ErrorKind::Io(error.kind()), error)
    }
}

pub(crate) fn not_finite(number: f64) -> Error {
    Error::unsupported(format_args!("no archive holds the number {number}: it is not finite"))
}

pub(crate) fn unknown_variant() -> Error {
    Error::unsupported("this value needs a newer release of symarc-formats")
}
