//! The bincode archive: the envelope, a table of strings, and the document.

mod codec;
mod layout;

use std::io::Write;

use crate::document_ref::DocumentRef;
use crate::envelope::{Envelope, HEADER_SIZE};
use crate::error::Result;
use crate::format::BINCODE_MAGIC;
use crate::{Archive, Format, MemoryLimit};
use codec::{Decoder, Encoder};

const ENVELOPE: Envelope =
    Envelope { name: "bincode archive", magic: BINCODE_MAGIC, newest_version: 2 };

pub(crate) fn write(out: &mut dyn Write, document: DocumentRef<'_>) -> Result<()> {
    let version = layout::version_for(document);
    let mut encoder = Encoder::new(version);
    layout::encode_document(document, &mut encoder)?;
    let mut file = encoder.finish(vec![0; HEADER_SIZE])?;
    ENVELOPE.seal(&mut file, version);
    Ok(out.write_all(&file)?)
}

pub(crate) fn read(file: &[u8], limit: &MemoryLimit) -> Result<Archive> {
    let version = ENVELOPE.verify(file)?;
    let mut decoder = Decoder::new(&file[HEADER_SIZE..], version, limit);
    let document =
        decoder.whole().map_err(|error| error.at_byte(file.len() - decoder.remaining()))?;
    Ok(Archive { document, format: Format::Bincode, version, skipped: Vec::new() })
}

/// It checks nothing, so the file may be damaged after that point.
pub(crate) fn starts_as_profile(file: &[u8]) -> bool {
    let body = file.get(HEADER_SIZE..).unwrap_or_default();
    let tag = Decoder::new(body, ENVELOPE.newest_version, &MemoryLimit::for_size(0)).first_number();
    tag.is_ok_and(|tag| tag == u32::from(layout::PROFILE))
}
