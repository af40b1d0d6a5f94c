//! Where a binary's code lay in its file, told from its separate debug file.
//!
//! A debug file has the binary's program headers but not its code, and the tools differ in what
//! they do about that. `eu-strip` copies the headers as they are. `objcopy --only-keep-debug`, GNU's
//! and LLVM's, keeps each segment's address, size in memory and alignment, and rewrites its offset.
//!
//! Those three imply the old offset. The ELF specification has a segment's offset and address agree
//! modulo its alignment, and linkers take the first such offset after the previous segment.

use object::read::elf::{ElfFile, FileHeader, ProgramHeader};
use object::{Object, ObjectSection, elf};
use symarc_model::AddressRange;
use symarc_model::stream::Segment;

use super::Elf;

/// One `PT_LOAD` header, in a form that is the same for 32 and 64 bits.
struct Header {
    address: AddressRange,
    offset: u64,
    file_size: u64,
    alignment: u64,
    is_code: bool,
    is_writable: bool,
}

/// The binary's code segments, or none if the offset of any is not sure.
pub(super) fn of_debug_file(debug: &Elf<'_>) -> Vec<Segment> {
    let headers = match &debug.file {
        object::File::Elf32(file) => read_headers(file),
        object::File::Elf64(file) => read_headers(file),
        _ => Vec::new(),
    };
    let mut code = headers.iter().filter(|header| header.is_code).peekable();
    if code.peek().is_some_and(|first| is_unchanged(first, debug)) {
        return code.map(|header| Segment::new(header.address, header.offset)).collect();
    }
    let recovered = as_linked(&headers);
    if recovered.len() == code.count() { recovered } else { Vec::new() }
}

fn read_headers<H: FileHeader>(file: &ElfFile<'_, H>) -> Vec<Header> {
    let endian = file.endian();
    let mut headers = Vec::new();
    for raw in file.elf_program_headers().iter().filter(|raw| raw.p_type(endian) == elf::PT_LOAD) {
        let low: u64 = raw.p_vaddr(endian).into();
        let (offset, file_size) = raw.file_range(endian);
        headers.push(Header {
            address: AddressRange { low, high: low.saturating_add(raw.p_memsz(endian).into()) },
            offset,
            file_size,
            alignment: raw.p_align(endian).into(),
            is_code: raw.p_flags(endian).contains(elf::PF_X),
            is_writable: raw.p_flags(endian).contains(elf::PF_W),
        });
    }
    headers
}

/// A header that was rewritten ends with the last bytes that the debug file really has.
fn is_unchanged(header: &Header, debug: &Elf<'_>) -> bool {
    if header.file_size == 0 || header.file_size != header.address.high - header.address.low {
        return false;
    }
    let last_address = header.address.high - 1;
    debug.file.sections().any(|section| {
        let addresses = section.address()..section.address().saturating_add(section.size());
        addresses.contains(&last_address) && section.file_range().is_none()
    })
}

/// Lays the segments out again, for as long as they look like a linker's own work.
fn as_linked(headers: &[Header]) -> Vec<Segment> {
    // Only a segment that starts with the file's header is known to have had offset 0.
    let Some(first) = headers.first().filter(|first| first.offset == 0 && first.file_size > 0)
    else {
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
