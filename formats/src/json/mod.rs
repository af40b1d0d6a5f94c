//! cereal's JSON. It is read in one pass, a buffer at a time, and its strings may hold any bytes. No
//! crate that we know of does both.

mod plain;
mod read;
mod tokens;
mod write;

pub(crate) use read::{probe, read};
pub(crate) use write::write;
