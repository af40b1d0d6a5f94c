//! cereal's conventions as a layer over serde, shared by JSON, XML and MessagePack.
//!
//! **cereal** is the C++ library that the profiler saves its files with. It writes a C++ **class**
//! as an **object**, which maps keys to values. A value is an object, a list or a **scalar**: a
//! number, a truth value or a string. Here a class is a Rust struct, known by its serde name.
//!
//! A **class version** is a number that says which keys a class has. cereal writes it under the key
//! `cereal_class_version`, and only in the first object of each class:
//!
//! ```text
//! {"symbols": [{"cereal_class_version": 0, "line": 3, …}, {"line": 9, …}]}
//! ```
//!
//! The second symbol has version 0 too. The **path** of its `9`, which an error there would name, is
//! `symbols[1].line`. A key that this release does not know is **skipped**, and reported by its path.
//!
//! | file | its job |
//! |---|---|
//! | `ser` | Walks a value, places the class versions, and drives a sink |
//! | `sink` | What a format supplies for writing: its spelling of objects, lists and scalars |
//! | `spool` | Buffers the text that a sink writes |
//! | `de` | Stands between a format's own deserializer and the value that is being read |
//! | `reading` | What `de` learns on the way: the path, the class versions and what was skipped |
//! | `document`, `sample` | The places where the C++'s layout is not the model's own serde shape |
//! | `probe` | Tells an archive from other JSON or XML, by its outer keys |
//! | `whole_parts` | Collects the symbols, experiments and samples that come before a cut |

mod de;
mod document;
mod probe;
mod reading;
mod sample;
mod ser;
mod sink;
#[cfg(any(feature = "json", feature = "xml"))]
mod spool;
mod whole_parts;

pub(crate) use de::{deserialize, deserialize_seed};
pub(crate) use document::{DocumentIn, DocumentOut};
pub(crate) use probe::{Outline, Probe};
pub(crate) use reading::Reading;
pub(crate) use ser::{write_with_versions, write_without_versions};
pub(crate) use sink::{Scalar, Sink};
#[cfg(any(feature = "json", feature = "xml"))]
pub(crate) use spool::Spool;
pub(crate) use whole_parts::WholeParts;

use serde::de::{Expected, Unexpected};

use crate::error::{Error, ErrorKind};

/// The deepest real document nests 10 levels.
pub(crate) const MAX_NESTING: usize = 64;

/// A parser holds a whole string, number or comment before anything can be spent on it.
pub(crate) const MAX_VALUE_LENGTH: usize = 32 << 20;
/// The keys of all the open objects are held at once.
pub(crate) const MAX_KEY_LENGTH: usize = 1 << 20;

/// How many bytes the formats read or write at a time.
pub(crate) const BUFFER_SIZE: usize = 64 << 10;

const CLASS_VERSION: &str = "cereal_class_version";

/// Whose type is written.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Owner {
    /// One of our documents, whose bytes must be the C++'s.
    Symarc,
    /// A user's type, which may be read back in any of serde's ways.
    User,
}

pub(crate) fn too_deep() -> Error {
    Error::new(ErrorKind::Limit, format_args!("nested past the limit of {MAX_NESTING} levels"))
}

pub(crate) fn too_long(what: &str, limit: usize) -> Error {
    Error::new(ErrorKind::Limit, format_args!("{what} passes the limit of {} MiB", limit >> 20))
}

pub(crate) fn raw_control_character(byte: u8) -> Error {
    Error::malformed(format_args!(
        "found the raw control character {byte:#04x}, which must be escaped"
    ))
}

/// An [`Error`] that implements serde's error traits. `Error` itself is public, and would have to
/// keep such impls for good.
#[derive(Debug)]
pub(crate) struct Failure(pub(crate) Error);

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Failure {}

impl serde::ser::Error for Failure {
    fn custom<T: std::fmt::Display>(message: T) -> Self {
        Self(Error::unsupported(message))
    }
}

impl serde::de::Error for Failure {
    fn custom<T: std::fmt::Display>(message: T) -> Self {
        Self(Error::malformed(message))
    }

    /// In JSON's words, and not Rust's.
    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        let found = match found {
            Unexpected::Unit => "null".to_owned(),
            #[cfg(feature = "json")]
            Unexpected::Float(number) => {
                format!("floating point `{}`", zmij::Buffer::new().format(number))
            }
            other => other.to_string(),
        };
        Self(Error::malformed(format_args!("invalid type: {found}, expected {expected}")))
    }
}
