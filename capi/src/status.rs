use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::fmt::Display;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};

use symarc::{ErrorKind, Remedy};

/// How a call ended. Later releases may add codes.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum symarc_status {
    /// It worked.
    SYMARC_OK = 0,
    /// An argument is null where it must not be, or is otherwise wrong.
    SYMARC_ERROR_ARGUMENT = 1,
    /// There is no such file, process, module or code object.
    SYMARC_ERROR_NOT_FOUND = 2,
    /// A file could not be read or written.
    SYMARC_ERROR_IO = 3,
    /// The file is of another kind, or of another build.
    SYMARC_ERROR_UNRECOGNIZED = 4,
    /// The file is cut off or damaged.
    SYMARC_ERROR_DAMAGED = 5,
    /// A later release wrote the file.
    SYMARC_ERROR_NEWER_VERSION = 6,
    /// A stated limit was passed.
    SYMARC_ERROR_LIMIT = 7,
    /// That cannot be done with this input.
    SYMARC_ERROR_UNSUPPORTED = 8,
    /// A bug in symarc.
    SYMARC_ERROR_INTERNAL = 9,
}

use symarc_status::*;

pub(crate) type Result<T = ()> = std::result::Result<T, Failure>;

pub(crate) struct Failure(pub(crate) symarc_status, pub(crate) String);

pub(crate) fn bad_argument(message: impl Display) -> Failure {
    Failure(SYMARC_ERROR_ARGUMENT, message.to_string())
}

impl From<symarc::Error> for Failure {
    fn from(error: symarc::Error) -> Self {
        let status = match error.kind() {
            ErrorKind::Io(io::ErrorKind::NotFound) => SYMARC_ERROR_NOT_FOUND,
            ErrorKind::Io(_) => SYMARC_ERROR_IO,
            ErrorKind::Unrecognized => SYMARC_ERROR_UNRECOGNIZED,
            ErrorKind::NewerVersion => SYMARC_ERROR_NEWER_VERSION,
            ErrorKind::Limit => SYMARC_ERROR_LIMIT,
            ErrorKind::Unsupported => SYMARC_ERROR_UNSUPPORTED,
            ErrorKind::Truncated | ErrorKind::Checksum | ErrorKind::Malformed => {
                SYMARC_ERROR_DAMAGED
            }
            // `ErrorKind` may grow, so the compiler demands this arm. A kind that has not been given
            // a status above is our bug, and says nothing about the caller's file.
            _ => SYMARC_ERROR_INTERNAL,
        };
        match error.remedy() {
            Some(Remedy::Force) => {
                Self(status, format!("{error} (SYMARC_FORCE writes it all the same)"))
            }
            _ => Self(status, error.to_string()),
        }
    }
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// Runs the body of a C function, so that no error and no panic leaves it but as a status.
pub(crate) fn guarded(body: impl FnOnce() -> Result) -> symarc_status {
    let Failure(status, message) = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => return SYMARC_OK,
        Ok(Err(failure)) => failure,
        Err(_) => Failure(SYMARC_ERROR_INTERNAL, "symarc panicked; this is a bug".to_owned()),
    };
    // In an `atexit` handler the thread's storage is gone already, and only the status is left.
    let _ = LAST_ERROR.try_with(|last| last.replace(CString::new(message).unwrap_or_default()));
    status
}

/// The message of the last call that failed on this thread, or "". It names the file, the place and
/// the cause, and is valid until the next call fails on this thread.
#[unsafe(no_mangle)]
pub extern "C" fn symarc_last_error() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_panic_becomes_a_status() {
        assert_eq!(super::guarded(|| panic!("on purpose")) as u32, 9);
    }
}
