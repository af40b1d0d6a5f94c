//! Finds the units of `.debug_info`, also those after a damaged one.

use gimli::{DebugInfoOffset, Section, UnitHeader};

use super::Reader;
use super::abbreviations::Abbreviations;
use super::limits::Limits;

/// Each candidate costs a table of abbreviations, so the search for sound units has an end.
const MAX_CANDIDATES: usize = 10_000;

/// A place where a unit should have started, and why none can be read there.
pub(super) struct Damage {
    pub(super) offset: usize,
    pub(super) reason: gimli::Error,
}

/// The headers in order, and the places where one is damaged.
pub(super) fn find<'a>(
    dwarf: &gimli::Dwarf<Reader<'a>>,
    limits: &Limits,
) -> (Vec<UnitHeader<Reader<'a>>>, Vec<Damage>) {
    let end = dwarf.debug_info.reader().len();
    let (mut headers, mut damage) = (Vec::new(), Vec::new());
    let mut search = Search { dwarf, limits, from: 0, candidates_left: MAX_CANDIDATES };
    let mut offset = 0;
    while offset < end {
        match dwarf.debug_info.header_from_offset(DebugInfoOffset(offset)) {
            Ok(header) => {
                // If the next header is bad, this one's length may be the damage. So a search
                // would start within this unit.
                search.from = search.from.max(offset + 1);
                offset += header.length_including_self();
                headers.push(header);
            }
            Err(reason) => {
                damage.push(Damage { offset, reason });
                offset = search.next_unit(end).unwrap_or(end);
            }
        }
    }
    (headers, damage)
}

/// Tries each byte as the start of a unit.
struct Search<'s, 'a> {
    dwarf: &'s gimli::Dwarf<Reader<'a>>,
    limits: &'s Limits,
    from: usize,
    candidates_left: usize,
}

impl Search<'_, '_> {
    fn next_unit(&mut self, end: usize) -> Option<usize> {
        for offset in self.from..end {
            let Ok(header) = self.dwarf.debug_info.header_from_offset(DebugInfoOffset(offset))
            else {
                continue;
            };
            self.candidates_left = self.candidates_left.checked_sub(1)?;
            if matches!(header.address_size(), 4 | 8) && self.has_a_root(&header) == Ok(true) {
                return Some(offset);
            }
        }
        None
    }

    fn has_a_root(&self, header: &UnitHeader<Reader<'_>>) -> gimli::Result<bool> {
        let table = Abbreviations::parse(*self.dwarf.debug_abbrev.reader(), header, self.limits)?;
        let mut input = header.range_from(header.root_offset()..)?;
        let Some(entry) = table.read_code(&mut input)? else { return Ok(false) };
        table.skip_attributes(entry, &mut input)?;
        Ok(matches!(
            entry.tag,
            gimli::DW_TAG_compile_unit | gimli::DW_TAG_skeleton_unit | gimli::DW_TAG_partial_unit
        ))
    }
}
