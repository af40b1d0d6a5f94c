//! The reader under test.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};

use symarc_formats::Format;

/// What a reader did with a file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reply {
    /// It took the file. This is the document as it understood it, in cereal JSON, or else empty.
    Accepted(Vec<u8>),
    /// It refused the file, with this message.
    Refused(String),
    /// It crashed, in this way.
    Crashed(String),
    /// It did not finish in time.
    Hung,
}

/// A reader to try: a [`Program`](crate::Program), or a closure from a file and its format to a
/// [`Reply`]. A closure's panic counts as a crash, but nothing stops a closure that hangs.
///
/// [`Generator::try_reader`](crate::Generator::try_reader) has an example.
pub trait Reader: Sync {
    /// Reads one file. An error means that the reader could not be tried at all.
    fn read(&self, file: &[u8], format: Format) -> io::Result<Reply>;
}

impl<F: Fn(&[u8], Format) -> Reply + Sync> Reader for F {
    fn read(&self, file: &[u8], format: Format) -> io::Result<Reply> {
        let panic = match catch_unwind(AssertUnwindSafe(|| self(file, format))) {
            Ok(reply) => return Ok(reply),
            Err(panic) => panic,
        };
        let message = match panic.downcast_ref::<String>() {
            Some(message) => message,
            None => panic.downcast_ref::<&str>().copied().unwrap_or_default(),
        };
        Ok(Reply::Crashed(format!("panic: {message}")))
    }
}
