//! Finds the units of `.debug_info` (DWARF 5, section 7.5.1), also those after a damaged one.

use std::io::{self, BufReader, Read};
use std::ops::Range;

use bytes::Bytes;
use gimli::{Encoding, Reader as _};

use super::abbreviations::Abbreviations;
use super::limits::Limits;
use super::sections::{Reader, Sections};
use crate::read::pages::SparePages;
use crate::read::section::OVERLAP;

/// Each candidate costs a table of abbreviations, so the search for sound units has an end.
const MAX_CANDIDATES: usize = 10_000;
/// No compiler's root entry is longer, unless it holds its command line.
pub(super) const ROOT_SIZE: u64 = 4096;

#[derive(Clone, Copy)]
pub(crate) struct Header {
    /// In `.debug_info`.
    pub(crate) offset: u64,
    pub(crate) size: u64,
    pub(super) encoding: Encoding,
    pub(super) kind: gimli::DwUt,
    pub(super) abbreviations: u64,
    pub(super) split_id: Option<u64>,
    /// The offset in the unit of its first entry.
    pub(super) root: usize,
}

/// A unit, or the offset where one should have started and why none can be read there.
pub(crate) type Listed = Result<Header, (u64, gimli::Error)>;

impl Header {
    /// `head` is the start of the unit at `offset`.
    pub(super) fn parse(sections: &Sections, head: &[u8], offset: u64) -> gimli::Result<Self> {
        let mut input = Reader::new(head, sections.endian);
        let (length, format) = input.read_initial_length()?;
        let size = (length as u64).saturating_add(format.initial_length_size().into());
        let version = input.read_u16()?;
        let (kind, address_size, abbreviations) = match version {
            2..=4 => {
                let abbreviations = input.read_offset(format)?;
                (gimli::DW_UT_compile, input.read_address_size()?, abbreviations)
            }
            5 => (
                gimli::DwUt(input.read_u8()?),
                input.read_address_size()?,
                input.read_offset(format)?,
            ),
            _ => return Err(gimli::Error::UnknownVersion(version.into())),
        };
        let mut split_id = None;
        match kind {
            gimli::DW_UT_compile | gimli::DW_UT_partial => {}
            gimli::DW_UT_skeleton | gimli::DW_UT_split_compile => {
                split_id = Some(input.read_u64()?)
            }
            gimli::DW_UT_type | gimli::DW_UT_split_type => {
                input.skip(8 + usize::from(format.word_size()))?
            }
            _ => return Err(gimli::Error::UnknownUnitType(kind)),
        }
        let (root, encoding) =
            (head.len() - input.len(), Encoding { address_size, format, version });
        if size < root as u64 || size > sections.info.size() - offset {
            return Err(gimli::Error::UnexpectedEof(input.offset_id()));
        }
        Ok(Self {
            offset,
            size,
            encoding,
            kind,
            abbreviations: abbreviations as u64,
            split_id,
            root,
        })
    }

    pub(super) fn read(sections: &Sections, offset: u64) -> gimli::Result<Self> {
        let head =
            sections.info.read(offset..offset + OVERLAP as u64).map_err(|_| gimli::Error::Io)?;
        Self::parse(sections, &head, offset)
    }

    pub(super) fn range(&self) -> Range<u64> {
        self.offset..self.offset + self.size
    }

    /// Type units and dwz's partial units describe no code. Before DWARF 5, only the root tells.
    pub(super) fn may_have_code(&self) -> bool {
        matches!(
            self.kind,
            gimli::DW_UT_compile | gimli::DW_UT_skeleton | gimli::DW_UT_split_compile
        )
    }
}

/// All units in their order. Their position in this list is their *number*.
pub(super) fn list(sections: &Sections, limits: &Limits) -> Vec<Listed> {
    let end = sections.info.size();
    let mut search = Search { sections, limits, from: 0, candidates_left: MAX_CANDIDATES };
    let (mut units, mut offset) = (Vec::new(), 0);
    while offset < end {
        let header = Header::read(sections, offset);
        units.push(header.map_err(|reason| (offset, reason)));
        // If the next header is bad, this one's length may be the damage. So a search would start
        // within this unit.
        search.from = search.from.max(header.map_or(0, |_| offset + 1));
        offset = match header {
            // Small units lie together, and one chunk has many of them.
            Ok(header) if header.size < ROOT_SIZE => {
                sections.info.bytes_at(offset + header.size);
                offset + header.size
            }
            Ok(header) => offset + header.size,
            Err(gimli::Error::Io) => end,
            Err(_) => search.next_unit().unwrap_or(end),
        };
    }
    units
}

/// Tries each byte as the start of a unit.
struct Search<'a> {
    sections: &'a Sections,
    limits: &'a Limits,
    from: u64,
    candidates_left: usize,
}

impl Search<'_> {
    fn next_unit(&mut self) -> Option<u64> {
        let info = &self.sections.info;
        for offset in self.from..info.size() {
            let Ok(header) = Header::parse(self.sections, info.bytes_at(offset), offset) else {
                continue;
            };
            self.candidates_left = self.candidates_left.checked_sub(1)?;
            if matches!(header.encoding.address_size, 4 | 8)
                && self.has_a_root(&header) == Some(true)
            {
                return Some(offset);
            }
        }
        None
    }

    fn has_a_root(&self, header: &Header) -> Option<bool> {
        let table =
            Abbreviations::parse(self.sections, header.abbreviations, header.encoding, self.limits);
        let head =
            self.sections.info.read(header.offset..header.offset + header.size.min(ROOT_SIZE));
        let (table, head) = (table.ok()?, head.ok()?);
        let mut input = Reader::new(head.get(header.root..)?, self.sections.endian);
        let entry = table.read_code(&mut input).ok()??;
        table.skip_attributes(entry, &mut input).ok()?;
        Some(matches!(
            entry.tag,
            gimli::DW_TAG_compile_unit | gimli::DW_TAG_skeleton_unit | gimli::DW_TAG_partial_unit
        ))
    }
}

/// Inflates a compressed `.debug_info` one unit at a time.
///
/// That section is most of a binary's DWARF. This way little of it is ever in memory, and while one
/// thread inflates the next unit, the others parse theirs.
pub(crate) struct Streamed<'a> {
    sections: &'a Sections,
    input: BufReader<Box<dyn Read + Send>>,
    pages: SparePages,
    offset: u64,
}

impl<'a> Streamed<'a> {
    /// `None` if the section needs no inflating.
    pub(super) fn new(sections: &'a Sections) -> Option<Self> {
        // Inflating a few bytes at a time is slow, and most units of C are small.
        let input = BufReader::with_capacity(128 << 10, sections.info.stream()?);
        Some(Self { sections, input, pages: SparePages::default(), offset: 0 })
    }

    /// The next unit, or `None` after the last. It fails at damage, and once the whole section has
    /// been inflated for a reference between units. The [`list`] then has the rest.
    pub(crate) fn next(&mut self) -> io::Result<Option<(Header, Bytes)>> {
        /// No unit is shorter, and it holds the length of any.
        const SHORTEST: usize = 12;
        /// A larger one gets pages of its own. A false length then costs no memory.
        const LARGEST_ON_THE_HEAP: usize = 256 << 10;

        if !self.sections.info.is_deflated() {
            return Err(io::ErrorKind::AlreadyExists.into());
        }
        if self.offset == self.sections.info.size() {
            // This read verifies the checksum.
            let has_ended = self.input.read(&mut [0])? == 0;
            return if has_ended { Ok(None) } else { Err(io::ErrorKind::InvalidData.into()) };
        }
        let mut head = [0; SHORTEST];
        self.input.read_exact(&mut head)?;
        let length = Reader::new(&head, self.sections.endian).read_initial_length();
        let (length, format) = length.map_err(io::Error::other)?;
        let size = length.saturating_add(format.initial_length_size().into());
        if size < SHORTEST || size as u64 > self.sections.info.size() - self.offset {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let mut fill = |unit: &mut [u8]| (&head[..]).chain(&mut self.input).read_exact(unit);
        let bytes = if size > LARGEST_ON_THE_HEAP {
            self.pages.filled(size, fill)?
        } else {
            let mut unit = vec![0; size];
            fill(&mut unit).map(|()| Bytes::from(unit))?
        };
        let header = Header::parse(self.sections, &bytes, self.offset).map_err(io::Error::other)?;
        self.offset += header.size;
        Ok(Some((header, bytes)))
    }
}
