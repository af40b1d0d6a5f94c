//! Writes GSYM's numbers.

/// A part of a file that grows at its end.
#[derive(Debug, Default)]
pub(super) struct Encoder {
    pub(super) bytes: Vec<u8>,
    is_big_endian: bool,
}

impl Encoder {
    pub(super) fn new(is_big_endian: bool) -> Self {
        Self { bytes: Vec::new(), is_big_endian }
    }

    pub(super) fn u8(&mut self, value: u8) {
        self.bytes.push(value);
    }

    pub(super) fn u32(&mut self, value: u32) {
        self.bytes.extend_from_slice(&self.spell(value));
    }

    /// The low `width` bytes of `value`.
    pub(super) fn unsigned(&mut self, value: u64, width: usize) {
        if self.is_big_endian {
            self.bytes.extend_from_slice(&value.to_be_bytes()[8 - width..]);
        } else {
            self.bytes.extend_from_slice(&value.to_le_bytes()[..width]);
        }
    }

    pub(super) fn uleb(&mut self, value: u64) {
        let _infallible = leb128::write::unsigned(&mut self.bytes, value);
    }

    pub(super) fn sleb(&mut self, value: i64) {
        let _infallible = leb128::write::signed(&mut self.bytes, value);
    }

    pub(super) fn align(&mut self, alignment: usize) {
        self.bytes.resize(self.bytes.len().next_multiple_of(alignment), 0);
    }

    /// Writes a chunk's type, its length, and then its `contents`.
    pub(super) fn chunk(&mut self, chunk_type: u32, contents: impl FnOnce(&mut Self)) {
        self.u32(chunk_type);
        self.u32(0);
        let start = self.bytes.len();
        contents(self);
        // A length that does not fit makes the whole file too large, which is checked at the end.
        let length = self.spell((self.bytes.len() - start) as u32);
        self.bytes[start - length.len()..start].copy_from_slice(&length);
    }

    fn spell(&self, value: u32) -> [u8; 4] {
        if self.is_big_endian { value.to_be_bytes() } else { value.to_le_bytes() }
    }
}
