use std::path::{Path, PathBuf};
use std::{fmt, io};

use symarc_formats::{ErrorKind, Position};
use symarc_model::printable;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, in which file, and where in it.
///
/// It prints as `a.json:12:9: symbols[3].line: invalid type: …`.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    path: Option<PathBuf>,
    position: Option<Position>,
    field: Option<String>,
    /// It starts with the position, if there is one.
    message: String,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new(Details {
            kind,
            path: None,
            position: None,
            field: None,
            message: message.to_string(),
        }))
    }

    pub(crate) fn not_found(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Io(io::ErrorKind::NotFound), message)
    }

    pub(crate) fn on_line(line: u64, message: impl fmt::Display) -> Self {
        let mut error = Self::new(ErrorKind::Malformed, format_args!("{line}:1: {message}"));
        error.0.position = Some(Position::Text { line, column: 1 });
        error
    }

    /// For a message that names `path` already.
    pub(crate) fn without_path(mut self, path: &Path) -> Self {
        self.0.path.take_if(|own| own == path);
        self
    }

    /// The cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The file, as it was named.
    pub fn path(&self) -> Option<&Path> {
        self.0.path.as_deref()
    }

    /// The place in the file.
    pub fn position(&self) -> Option<Position> {
        self.0.position
    }

    /// The path to the value being read, such as `symbols[3].line`.
    pub fn field(&self) -> Option<&str> {
        self.0.field.as_deref()
    }
}

pub(crate) trait InFile<T> {
    /// Names the file, unless the error names one already.
    fn in_file(self, path: &Path) -> Result<T>;
}

impl<T, E: Into<Error>> InFile<T> for Result<T, E> {
    fn in_file(self, path: &Path) -> Result<T> {
        self.map_err(|error| {
            let mut error = error.into();
            error.0.path.get_or_insert_with(|| path.to_owned());
            error
        })
    }
}

pub(crate) fn path_bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(path) = self.path() {
            let space =
                if matches!(self.position(), Some(Position::Text { .. })) { "" } else { " " };
            write!(f, "{}:{space}", printable(path_bytes(path)))?;
        }
        printable(self.0.message.as_bytes()).fmt(f)
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::new(ErrorKind::Io(error.kind()), error)
    }
}

impl From<symarc_model::Error> for Error {
    fn from(error: symarc_model::Error) -> Self {
        Self::new(ErrorKind::Malformed, error)
    }
}

impl From<symarc_formats::Error> for Error {
    fn from(cause: symarc_formats::Error) -> Self {
        let mut error = Self::new(cause.kind(), &cause);
        error.0.position = cause.position();
        error.0.field = cause.field().map(str::to_owned);
        error
    }
}

impl From<symarc_extract::Error> for Error {
    fn from(error: symarc_extract::Error) -> Self {
        use symarc_extract::Error as Cause;
        let kind = match error {
            Cause::NotElf | Cause::DebugFile { .. } => ErrorKind::Unrecognized,
            Cause::Unlinked | Cause::CoreDump | Cause::SplitDwarf => ErrorKind::Unsupported,
            Cause::Limit(_) | Cause::Threads(_) => ErrorKind::Limit,
            _ => ErrorKind::Malformed,
        };
        Self::new(kind, error)
    }
}
