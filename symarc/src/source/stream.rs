//! Opens a stream only as far as it takes to tell what it holds.

use std::io::{Cursor, Read};

use symarc_formats::MemoryLimit;

use super::kind::HEAD_SIZE;
use super::{Compression, SourceKind};
use crate::error::Result;

/// The decompressed bytes of an input, of which only the head has been read.
pub(crate) struct Stream {
    pub(super) compression: Option<Compression>,
    /// It grows as the stored bytes are read.
    pub(super) memory_limit: MemoryLimit,
    head: Vec<u8>,
    rest: Box<dyn Read + Send>,
}

impl Stream {
    pub(crate) fn open(reader: impl Read + Send + 'static) -> Result<Self> {
        let (memory_limit, mut reader) = MemoryLimit::for_stream(reader);
        let head = read_head(&mut reader)?;
        let Some(compression) = Compression::of(&head) else {
            return Ok(Self { compression: None, memory_limit, head, rest: Box::new(reader) });
        };
        let mut decoder = compression.decoder(Cursor::new(head).chain(reader))?;
        // The decoder repeats its error, so a reader gets the good bytes first and the error then.
        let mut head = Vec::new();
        let _ = decoder.by_ref().take(HEAD_SIZE as u64).read_to_end(&mut head);
        Ok(Self { compression: Some(compression), memory_limit, head, rest: Box::new(decoder) })
    }

    pub(crate) fn kind(&self) -> SourceKind {
        SourceKind::of(&self.head)
    }

    pub(crate) fn head(&self) -> &[u8] {
        &self.head
    }

    /// All its bytes, from the first.
    pub(crate) fn into_reader(self) -> impl Read + Send {
        Cursor::new(self.head).chain(self.rest)
    }
}

pub(crate) fn read_head(reader: &mut impl Read) -> Result<Vec<u8>> {
    let mut head = Vec::new();
    reader.take(HEAD_SIZE as u64).read_to_end(&mut head)?;
    Ok(head)
}
