//! The dynamic segment: the soname, and the symbols of a file that has no section headers.
//!
//! The dynamic segment gives the addresses of the symbols and of their names. It does not give the
//! count of symbols, but each of the two kinds of hash table implies it.

use std::ops::Range;

use bstr::ByteSlice;
use object::read::elf::{Dyn, FileHeader, GnuHashTable, HashTable};
use object::{Endianness, elf, pod};

use super::Elf;
use super::headers::{Header32, Header64};
use crate::error::{Result, damaged};

/// Linux's limit on a path.
const MAX_SONAME_LENGTH: u64 = 4096;

/// Where a table of symbols lies in its file.
#[derive(Default)]
pub(super) struct TablePlace {
    pub(super) symbols: Range<u64>,
    pub(super) names: Range<u64>,
}

/// It is empty for a file that has none, such as a static program.
pub(super) fn find<H: FileHeader<Endian = Endianness>>(elf: &Elf) -> Result<TablePlace> {
    let endian = elf.headers.endian;
    let entries = entries(elf)?;
    let value_of = |tag| value_in::<H>(&entries, tag, endian);
    let table_at = |tag| rest_of_segment(elf, value_of(tag)?);
    let Some(symbols) = table_at(elf::DT_SYMTAB) else { return Ok(TablePlace::default()) };

    let count = if let Some(table) = table_at(elf::DT_HASH) {
        HashTable::<H>::parse(endian, &elf.file.read(table)?)
            .map_err(damaged)?
            .symbol_table_length()
    } else if let Some(table) = table_at(elf::DT_GNU_HASH) {
        // This table lists only the defined symbols, and has no length if there are none.
        let bytes = elf.file.read(table)?;
        let table = GnuHashTable::<H>::parse(endian, &bytes).map_err(damaged)?;
        table.symbol_table_length(endian).unwrap_or(0)
    } else {
        0
    };
    let end = symbols.start.saturating_add(u64::from(count) * size_of::<H::Sym>() as u64);
    if end > symbols.end {
        return Err(damaged("the dynamic symbols run past the end of their segment"));
    }
    let mut names = table_at(elf::DT_STRTAB).unwrap_or_default();
    names.end =
        names.end.min(names.start.saturating_add(value_of(elf::DT_STRSZ).unwrap_or(u64::MAX)));
    Ok(TablePlace { symbols: symbols.start..end, names })
}

/// The name that a library gives itself. A debug file has lost it.
pub(super) fn soname(elf: &Elf) -> Option<Vec<u8>> {
    let value_in = if elf.headers.is_64 { value_in::<Header64> } else { value_in::<Header32> };
    let entries = entries(elf).ok().filter(|_| !elf.lacks_its_code())?;
    let value_of = |tag| value_in(&entries, tag, elf.headers.endian);
    let address = value_of(elf::DT_STRTAB)?.checked_add(value_of(elf::DT_SONAME)?)?;
    let rest = rest_of_segment(elf, address)?;
    let end = rest.end.min(rest.start.saturating_add(MAX_SONAME_LENGTH));
    let bytes = elf.file.read(rest.start..end).ok()?;
    let name = bytes[..bytes.find_byte(0)?].rsplit_str("/").next()?;
    (!name.is_empty()).then(|| name.to_vec())
}

fn entries(elf: &Elf) -> Result<Vec<u8>> {
    let segment = elf.headers.programs.iter().rfind(|each| each.kind == elf::PT_DYNAMIC);
    elf.file.read(segment.map_or(0..0, |segment| segment.in_file.clone()))
}

fn value_in<H: FileHeader<Endian = Endianness>>(
    entries: &[u8],
    tag: elf::DynamicTag,
    endian: Endianness,
) -> Option<u64> {
    let entries = pod::slice_from_all_bytes::<H::Dyn>(entries).unwrap_or_default();
    let mut in_use = entries.iter().take_while(|entry| entry.d_tag(endian) != elf::DT_NULL);
    Some(in_use.find(|entry| entry.d_tag(endian) == tag)?.d_val(endian).into())
}

/// The file's bytes from the one that is loaded at `address` to the end of its segment.
fn rest_of_segment(elf: &Elf, address: u64) -> Option<Range<u64>> {
    let mut segments = elf.headers.segments();
    segments.find_map(|header| Some(header.segment().offset_of(address)?..header.in_file.end))
}
