//! The program headers, which say where the loader puts each part of an ELF file.

use object::{Object, ObjectSegment, SegmentFlags, elf};
use symarc_model::AddressRange;

use crate::elf::Elf;
use crate::error::Error;

/// The smallest page of any architecture. Mappings start at multiples of it.
const PAGE_SIZE: u64 = 4096;

/// What the loader added to the addresses of `binary`, given one executable mapping of it: its
/// addresses and its offset in the file. `None` if no code segment lies there.
///
/// The mapping's start less its offset is not the answer: a segment's address and its offset in
/// the file differ by whole pages in what lld links.
pub fn load_address(
    binary: &[u8],
    mapping: AddressRange,
    offset: u64,
) -> Result<Option<u64>, Error> {
    let elf = Elf::parse(binary)?;
    let end = offset.saturating_add(mapping.high.saturating_sub(mapping.low).max(PAGE_SIZE));
    let segment = elf.file.segments().find(|segment| {
        let (start, size) = segment.file_range();
        matches!(segment.flags(), SegmentFlags::Elf { p_flags, .. } if p_flags.contains(elf::PF_X))
            && start < end
            && offset < start.saturating_add(size)
    });
    let shift = segment.map(|segment| segment.address().wrapping_sub(segment.file_range().0));
    Ok(shift.map(|shift| mapping.low.wrapping_sub(offset).wrapping_sub(shift)))
}
