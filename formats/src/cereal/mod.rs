//! cereal's conventions as a layer over serde, shared by JSON, XML and MessagePack.

mod de;
mod document;
mod reading;
mod sample;
mod ser;
mod sink;

pub(crate) use document::{DocumentIn, DocumentOut};
pub(crate) use reading::Reading;
pub(crate) use ser::{write_with_versions, write_without_versions};
pub(crate) use sink::{Scalar, Sink};

use crate::error::{Error, ErrorKind};

/// The deepest real document nests 10 levels.
pub(crate) const MAX_NESTING: usize = 64;

const CLASS_VERSION: &str = "cereal_class_version";

pub(crate) fn too_deep() -> Error {
    Error::new(ErrorKind::Limit, format_args!("nested past the limit of {MAX_NESTING} levels"))
}

/// `Error` is public, and these impls are no part of what it promises.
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
}
