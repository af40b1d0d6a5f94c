//! Finds the units of `.debug_info`, also those after a damaged one.

use gimli::{DebugInfoOffset, Section, UnitHeader};

use super::Reader;

/// Each candidate costs an abbreviation table, so the search for sound units has an end.
const MAX_CANDIDATES: usize = 10_000;

/// The headers in order, and the offsets where one should have been, with the reason.
pub(super) fn find<'a>(
    dwarf: &gimli::Dwarf<Reader<'a>>,
) -> (Vec<UnitHeader<Reader<'a>>>, Vec<(usize, String)>) {
    let end = dwarf.debug_info.reader().len();
    let header_at = |offset| dwarf.debug_info.header_from_offset(DebugInfoOffset(offset));
    let (mut headers, mut damage) = (Vec::new(), Vec::new());
    let mut candidates = 0..MAX_CANDIDATES;
    let (mut offset, mut searched) = (0, 0);
    while offset < end {
        match header_at(offset) {
            Ok(header) => {
                searched = searched.max(offset + 1);
                offset += header.length_including_self();
                headers.push(header);
            }
            // The length that led here may be the damage, so the search starts in the last unit.
            Err(error) => {
                damage.push((offset, error.to_string()));
                let parsed = (searched..end).filter_map(|at| Some((at, header_at(at).ok()?)));
                let mut tried = parsed.zip(&mut candidates).map(|(candidate, _)| candidate);
                offset =
                    tried.find(|(_, header)| starts_unit(dwarf, header)).map_or(end, |(at, _)| at);
            }
        }
    }
    (headers, damage)
}

fn starts_unit<'a>(dwarf: &gimli::Dwarf<Reader<'a>>, header: &UnitHeader<Reader<'a>>) -> bool {
    let root_tag = |abbreviations: std::sync::Arc<_>| {
        header.entry(&abbreviations, header.root_offset()).map(|root| root.tag())
    };
    matches!(header.address_size(), 4 | 8)
        && matches!(
            dwarf.abbreviations(header).and_then(root_tag),
            Ok(gimli::DW_TAG_compile_unit
                | gimli::DW_TAG_skeleton_unit
                | gimli::DW_TAG_partial_unit)
        )
}
