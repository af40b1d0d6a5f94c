mod elements;
mod kinds;
mod latin1;
mod leaf;
mod read;
mod write;

pub(crate) use read::{probe, read};
pub(crate) use write::write;

/// What cereal takes for white space.
fn is_space(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'\r')
}
