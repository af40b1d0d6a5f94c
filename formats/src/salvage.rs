//! Takes what is whole from an archive that is cut off.

use std::io::{self, Read};

use crate::error::{Error, ErrorKind, Result};
use crate::{Archive, Format, MemoryLimit};

/// What [`salvage`] got out of an archive.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Salvaged {
    /// The archive, or its whole parts.
    pub archive: Archive,
    /// The input ended too soon, so records or symbols may be missing.
    pub is_cut_off: bool,
    /// The cut fell in the last record, which has only the experiments and samples before it.
    pub has_cut_record: bool,
}

/// Like [`from_reader`](crate::from_reader), but of JSON or XML that is cut off it takes the symbols,
/// experiments and samples that end before the cut. A record that is cut is kept if it has any of
/// those, with 0 for a `runtime` or `startup_time` that was lost.
///
/// A reader that fails with [`io::ErrorKind::UnexpectedEof`], as
/// a decompressor does, counts as cut off there. So does a text of which the rest is zero bytes.
///
/// Any other fault is still an error. So is a cut before which nothing is whole, and a table of class
/// version 1 whose whole symbols do not show its convention. It holds the input in memory.
///
/// ```
/// let cut_off = br#"{"rocprofsys": {"causal": {"records": [
///     {"startup_time": 1, "experiments": [], "runtime": 5, "samples": []},
///     {"startup_time": 9, "experiments": [], "runtime": 7"#;
/// let salvaged = symarc_formats::salvage(&cut_off[..])?;
/// let symarc_model::Document::Profile(profile) = salvaged.archive.document else { panic!() };
/// assert!(salvaged.is_cut_off && profile.records.len() == 1);
/// # Ok::<(), symarc_formats::Error>(())
/// ```
pub fn salvage(reader: impl Read) -> Result<Salvaged, Error> {
    let (limit, reader) = MemoryLimit::for_stream(reader);
    salvage_within(reader, &limit)
}

/// [`salvage`], for bytes that were stored in another size. The second pass keeps no more than the first.
pub fn salvage_within(reader: impl Read, limit: &MemoryLimit) -> Result<Salvaged, Error> {
    let mut input = Recording { reader: UpToCut::new(limit.spending(reader)), bytes: Vec::new() };
    let cut = match crate::from_reader_within(&mut input, limit) {
        Ok(archive) => {
            let is_cut_off = input.reader.is_cut_off;
            return Ok(Salvaged { archive, is_cut_off, has_cut_record: false });
        }
        Err(error) if error.kind() == ErrorKind::Truncated => error,
        Err(error) => return Err(error),
    };
    if let Some(format) = Format::from_magic(&input.bytes) {
        return Err(cut.and(format_args!("no part of a {format} file can be salvaged")));
    }
    whole_parts(&input.bytes, cut)
}

#[cfg(any(feature = "json", feature = "xml"))]
fn whole_parts(mut text: &[u8], cut: Error) -> Result<Salvaged> {
    use crate::cereal::{Reading, WholeParts};

    let markup = crate::text::Markup::open(&mut text)?;
    let format = markup.format;
    let (mut parts, mut reading) = (WholeParts::default(), Reading::default());
    if let Err(error) = markup.read(&mut parts, &mut reading)
        && error.kind() != ErrorKind::Truncated
    {
        return Err(error);
    }
    let (version, has_cut_record) = (reading.highest_version(), parts.has_cut_record());
    let document = parts.into_document(version).map_err(|reason| cut.and(reason))?;
    let archive = Archive { document, format, version, skipped: reading.into_skipped() };
    Ok(Salvaged { archive, is_cut_off: true, has_cut_record })
}

#[cfg(not(any(feature = "json", feature = "xml")))]
fn whole_parts(_: &[u8], cut: Error) -> Result<Salvaged> {
    Err(cut)
}

/// Ends where its reader says that it is cut off. An error there would cost the bytes before it that
/// are still in a buffer.
pub(crate) struct UpToCut<R> {
    reader: R,
    is_cut_off: bool,
}

impl<R> UpToCut<R> {
    pub(crate) fn new(reader: R) -> Self {
        Self { reader, is_cut_off: false }
    }
}

impl<R: Read> Read for UpToCut<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.is_cut_off {
            return Ok(0);
        }
        match self.reader.read(buffer) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                self.is_cut_off = true;
                Ok(0)
            }
            result => result,
        }
    }
}

/// Keeps a copy of what is read, for a second pass.
struct Recording<R> {
    reader: R,
    bytes: Vec<u8>,
}

impl<R: Read> Read for Recording<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.reader.read(buffer)?;
        self.bytes.extend_from_slice(&buffer[..length]);
        Ok(length)
    }
}
