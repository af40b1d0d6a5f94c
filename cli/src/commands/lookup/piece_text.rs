//! The text of some answers, in which a long name stands by reference.
//!
//! The frames of one address in C++ have kilobytes of names. Copying those into a buffer, only for the
//! kernel to copy them again, was a quarter of all the work.

use std::io::{self, IoSlice, Write};

use super::spellings::{Spelling, Spellings};

/// Copying a shorter name costs less than handing it over by itself.
const LONG: usize = 256;

#[derive(Default)]
pub(super) struct PieceText {
    /// All but the long names.
    pub(super) bytes: Vec<u8>,
    /// Those, each with its place in `bytes`.
    long_names: Vec<(usize, Spelling)>,
}

impl PieceText {
    pub(super) fn clear(&mut self) {
        self.bytes.clear();
        self.long_names.clear();
    }

    #[inline]
    pub(super) fn add_name(&mut self, name: Spelling, names: &Spellings) {
        match names.text(name) {
            text if text.len() < LONG => self.bytes.extend_from_slice(text),
            _ => self.long_names.push((self.bytes.len(), name)),
        }
    }

    pub(super) fn write_to(&self, out: &mut dyn Write, names: &Spellings) -> io::Result<()> {
        let (mut slices, mut done) = (Vec::with_capacity(2 * self.long_names.len() + 1), 0);
        for &(place, name) in &self.long_names {
            slices.extend([&self.bytes[done..place], names.text(name)].map(IoSlice::new));
            done = place;
        }
        // An answer ends its line, so the last slice is not empty.
        slices.push(IoSlice::new(&self.bytes[done..]));
        let mut left = &mut slices[..];
        while !left.is_empty() {
            match out.write_vectored(left) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Ok(written) => IoSlice::advance_slices(&mut left, written),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}
