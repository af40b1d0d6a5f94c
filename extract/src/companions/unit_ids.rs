//! The ids that tie skeleton units to their split units (DWARF 5, section 3.1.2).

use gimli::{AttributeValue, DebugAbbrev, DebugCuIndex, DebugInfo, Reader, UnitHeader, UnitType};

use crate::elf::Elf;

/// Before DWARF 5 an id costs a table of abbreviations to read, so only the first units are asked.
const MAX_UNITS: usize = 256;
const MAX_BYTES: u64 = 4 << 20;

/// The ids of the skeletons among a file's first units. Damage ends the list; reading the DWARF
/// reports it later.
pub(super) fn of_skeletons(elf: &Elf) -> Vec<u64> {
    let mut ids = Vec::new();
    let first_units = elf.section(".debug_info").and_then(|info| info.read(0..MAX_BYTES));
    let (Ok(info), Ok(abbreviations)) = (first_units, elf.contents(".debug_abbrev")) else {
        return ids;
    };
    let abbreviations = DebugAbbrev::new(&abbreviations, elf.endian());
    let mut headers = DebugInfo::new(&info, elf.endian()).units();
    for _ in 0..MAX_UNITS {
        let Ok(Some(header)) = headers.next() else { break };
        ids.extend(skeleton_id(&header, &abbreviations));
    }
    ids
}

/// How many of `ids` the package has a unit for. `None` if it is no package.
pub(super) fn count_in_package(ids: &[u64], package: &Elf) -> Option<usize> {
    let section = package.contents(".debug_cu_index").ok()?;
    if section.is_empty() {
        return None;
    }
    let index = DebugCuIndex::new(&section, package.endian()).index().ok()?;
    Some(ids.iter().filter(|&&id| index.find(id).is_some()).count())
}

fn skeleton_id<R: Reader>(header: &UnitHeader<R>, abbreviations: &DebugAbbrev<R>) -> Option<u64> {
    if header.version() >= 5 {
        let UnitType::Skeleton(id) = header.type_() else { return None };
        return Some(id.0);
    }
    // GNU's extension to DWARF 4 has the id as an attribute of the unit's first entry.
    let abbreviations = header.abbreviations(abbreviations).ok()?;
    let root = header.entry(&abbreviations, header.root_offset()).ok()?;
    let AttributeValue::DwoId(id) = root.attr_value(gimli::DW_AT_GNU_dwo_id)? else { return None };
    Some(id.0)
}
