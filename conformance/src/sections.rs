use std::ops::Range;

use object::{Object, ObjectSection};

/// Where a section lies in an ELF file, for tests that damage it.
pub fn section_range(elf: &[u8], name: &str) -> Range<usize> {
    let file = object::File::parse(elf).unwrap();
    let (start, size) = file.section_by_name(name).unwrap().file_range().unwrap();
    start as usize..(start + size) as usize
}
