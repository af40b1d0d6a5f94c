//! Where a binary's code lay in its file, told from its separate debug file.
//!
//! A debug file has the binary's program headers but not its code, and the tools differ in what
//! they do about that. `eu-strip` copies the headers as they are. `objcopy --only-keep-debug`, GNU's
//! and LLVM's, keeps each segment's address, size in memory and alignment, and rewrites its offset.
//!
//! Those three imply the old offset. The ELF specification has a segment's offset and address agree
//! modulo its alignment, and linkers take the first such offset after the previous segment.

use object::elf;
use symarc_model::stream::Segment;

use super::headers::{ProgramHeader, SectionHeader};
use super::{Elf, kernel};

/// Where the parts of the file are loaded. A separate debug file gives its binary's code segments,
/// or none if the offset of any is not sure.
pub(crate) fn segments_of(elf: &Elf) -> Vec<Segment> {
    if let Some(in_kernel) = elf.segment_of_module().or_else(|| kernel::segment_of(elf)) {
        return vec![in_kernel];
    }
    let headers = Vec::from_iter(elf.headers.segments());
    let left_out = || elf.headers.sections.iter().filter(|each| each.kind == elf::SHT_NOBITS);
    if !elf.lacks_its_code() {
        return headers.into_iter().map(ProgramHeader::segment).collect();
    }
    let mut code = headers.iter().filter(|header| header.is_code).peekable();
    if code.peek().is_some_and(|first| is_unchanged(first, left_out())) {
        return code.map(|header| Segment::new(header.address, header.in_file.start)).collect();
    }
    let recovered = as_linked(&headers);
    if recovered.len() == code.count() { recovered } else { Vec::new() }
}

/// A header that was rewritten ends with the last bytes that the debug file really has.
fn is_unchanged<'a>(
    header: &ProgramHeader,
    mut left_out: impl Iterator<Item = &'a SectionHeader>,
) -> bool {
    let end = header.address.high;
    header.file_size() > 0
        && header.file_size() == end - header.address.low
        && left_out.any(|section| section.address.low < end && end <= section.address.high)
}

/// Lays the segments out again, for as long as they look like a linker's own work.
fn as_linked(headers: &[&ProgramHeader]) -> Vec<Segment> {
    // Only a segment that starts with the file's header is known to have had offset 0.
    let Some(first) = headers.first().filter(|first| first.in_file.contains(&0)) else {
        return Vec::new();
    };
    let mut code = Vec::new();
    let (mut end_address, mut end_offset) = (first.address.low, 0_u64);
    for header in headers {
        let Some(gap) = header.address.low.checked_sub(end_address) else { break };
        // Linkers skip at most a page besides the padding, so a script or a later tool made a wider
        // gap. A writable segment may end in `.bss`, which hides its size in the file.
        if header.is_writable || gap.checked_div(header.alignment).is_none_or(|pages| pages > 1) {
            break;
        }
        let offset = end_offset.saturating_add(gap % header.alignment);
        if header.is_code {
            code.push(Segment::new(header.address, offset));
        }
        end_address = header.address.high;
        end_offset = offset.saturating_add(header.address.high - header.address.low);
    }
    code
}
