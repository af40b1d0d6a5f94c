//! The one error of this crate, which the other crates' errors turn into.

use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use symarc_formats::{ErrorKind, Position};
use symarc_model::printable;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, in which file, and where in it.
///
/// It prints as `a.json:12:9: symbols[3].line: invalid type: …`. That is the whole message: its
/// [`source`](std::error::Error::source) says nothing more, and is there to be inspected.
///
/// ```
/// use symarc::{ErrorKind, Loader, Source};
///
/// let source = Source::from_bytes("a.json", br#"{"symbols": [{"line": -1}]}"#);
/// let error = Loader::new().load(source).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Malformed);
/// assert_eq!(error.field(), Some("symbols[0].line"));
/// ```
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    path: Option<PathBuf>,
    position: Option<Position>,
    field: Option<String>,
    /// It starts with the position, if there is one.
    message: String,
    remedy: Option<Remedy>,
    cause: Option<Cause>,
}

/// The error that this one was made from. It is only ever read, so a panic cannot leave it half
/// changed.
#[derive(Debug)]
struct Cause(AssertUnwindSafe<Arc<dyn std::error::Error + Send + Sync>>);

impl Clone for Cause {
    fn clone(&self) -> Self {
        Self(AssertUnwindSafe(Arc::clone(&self.0)))
    }
}

/// A choice that the caller left open, and that would avoid an [`Error`]. A program can turn it into
/// advice in its own terms, such as the name of a flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Remedy {
    /// Pick one code object, with [`Source::code_object`](crate::Source::code_object).
    PickCodeObject,
    /// Pick one binary of a listing, with a [filter](crate::Loader::filters) of the binary scope.
    PickBinary,
    /// Let the output replace the file all the same, with [`Loader::force`](crate::Loader::force).
    Force,
    /// Give the file to the crate `symarc-profiles`, which names its samples.
    Symbolize,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new(Details {
            kind,
            path: None,
            position: None,
            field: None,
            message: message.to_string(),
            remedy: None,
            cause: None,
        }))
    }

    fn caused_by(kind: ErrorKind, cause: impl std::error::Error + Send + Sync + 'static) -> Self {
        let mut error = Self::new(kind, &cause);
        error.0.cause = Some(Cause(AssertUnwindSafe(Arc::new(cause))));
        error
    }

    /// For a request that cannot be met as it stands.
    pub(crate) fn needing(remedy: Remedy, message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Unsupported, message).with(remedy)
    }

    pub(crate) fn with(mut self, remedy: Remedy) -> Self {
        self.0.remedy = Some(remedy);
        self
    }

    /// For a format whose cargo feature is off.
    pub(crate) fn left_out(feature: &str) -> Self {
        let message = format_args!("this build leaves out the `{feature}` feature");
        Self::new(ErrorKind::Unsupported, message)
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

    /// Whether we were only short of descriptors or memory, or were stopped. Such a failure is not remembered.
    pub(crate) fn may_pass(&self) -> bool {
        let cause = std::error::Error::source(self).and_then(|cause| cause.downcast_ref());
        cause.is_some_and(is_shortage)
            || matches!(
                self.kind(),
                ErrorKind::Io(
                    io::ErrorKind::ResourceBusy
                        | io::ErrorKind::OutOfMemory
                        | io::ErrorKind::Interrupted
                )
            )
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

    /// What the caller could do otherwise, where that is clear.
    pub fn remedy(&self) -> Option<Remedy> {
        self.0.remedy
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

pub(crate) fn is_shortage(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(libc::EMFILE | libc::ENFILE | libc::ENOMEM))
}

pub(crate) fn path_bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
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
            let space =
                if matches!(self.position(), Some(Position::Text { .. })) { "" } else { " " };
            write!(f, "{}:{space}", printable(path_bytes(path)))?;
        }
        printable(self.0.message.as_bytes()).fmt(f)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        let Cause(AssertUnwindSafe(cause)) = self.0.cause.as_ref()?;
        Some(cause.as_ref())
    }
}

impl From<io::Error> for Error {
    fn from(cause: io::Error) -> Self {
        // A decompressing reader can only pass its error on inside an `io::Error`.
        cause.downcast().unwrap_or_else(|cause| Self::caused_by(ErrorKind::Io(cause.kind()), cause))
    }
}

impl From<symarc_formats::Error> for Error {
    fn from(cause: symarc_formats::Error) -> Self {
        let (position, field) = (cause.position(), cause.field().map(str::to_owned));
        let mut error = Self::caused_by(cause.kind(), cause);
        error.0.position = position;
        error.0.field = field;
        error
    }
}

impl From<symarc_interop::Error> for Error {
    fn from(cause: symarc_interop::Error) -> Self {
        let position = cause.position();
        let mut error = Self::caused_by(cause.kind(), cause);
        error.0.position = position;
        error
    }
}

/// The kind of a cause that a later release of another symarc crate has added. The lint on each match
/// below refuses to let a cause that exists today end up here.
const UNKNOWN_KIND: ErrorKind = ErrorKind::Unsupported;

impl From<symarc_model::Error> for Error {
    #[deny(clippy::wildcard_enum_match_arm)]
    fn from(cause: symarc_model::Error) -> Self {
        use symarc_model::Error::*;
        let kind = match cause {
            Reversed(_)
            | NotContiguous(..)
            | Unmergeable(_)
            | OtherBinary(_)
            | UnknownNumber(..)
            | UnknownName { .. }
            | Pattern { .. } => ErrorKind::Malformed,
            _ => UNKNOWN_KIND,
        };
        Self::caused_by(kind, cause)
    }
}

impl From<symarc_extract::Error> for Error {
    #[deny(clippy::wildcard_enum_match_arm)]
    fn from(cause: symarc_extract::Error) -> Self {
        use symarc_extract::Error::*;
        let kind = match cause {
            DebugFile { is_missing: true, .. } => ErrorKind::Io(io::ErrorKind::NotFound),
            NotElf | DebugFile { .. } => ErrorKind::Unrecognized,
            UnknownRelocations(_) | CoreDump | SplitDwarf => ErrorKind::Unsupported,
            Limit(_) => ErrorKind::Limit,
            Damaged(_) | Unreadable { kind: io::ErrorKind::InvalidData, .. } => {
                ErrorKind::Malformed
            }
            Unreadable { kind, .. } => ErrorKind::Io(kind),
            _ => UNKNOWN_KIND,
        };
        Self::caused_by(kind, cause)
    }
}
