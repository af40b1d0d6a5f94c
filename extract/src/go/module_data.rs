//! Finds the runtime's `moduledata`, which has no symbol in a stripped binary.
//!
//! It is told by its shape: a pointer to the header of a pclntab, and then six slices, each of which
//! is a pointer, a length and an equal capacity. Sections are no help, since an external linker may
//! merge the pclntab's into another.

use std::ops::Range;

use super::image::{Image, u32_at};
use crate::elf::symbol_table::SymbolTable;
use crate::elf::{Elf, relocations};

// The positions of the fields, in words.
const HEADER: usize = 0;
const NAMES: usize = 1;
const UNIT_FILES: usize = 4;
const PATHS: usize = 7;
const PC_VALUES: usize = 10;
const RECORDS: usize = 13;
const DIRECTORY: usize = 16;
const MIN_PC: usize = 20;
const MAX_PC: usize = 21;
const TEXT: usize = 22;
/// The pointer to `go:func.*` is word 38 in Go 1.18 and word 40 in 1.20. Releases add fields before
/// it without changing the pclntab's magic, so it may be any of these.
const GO_FUNC: Range<usize> = 38..48;

/// Which of the two layouts the records and the inline trees have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    Go118,
    /// Functions have start lines from here on.
    Go120,
}

/// The addresses of one binary's tables, and what the pclntab's header says.
pub(super) struct ModuleData {
    pub(super) layout: Layout,
    /// Distances in pc-value tables count in units of this many bytes.
    pub(super) instruction_size: u8,
    pub(super) function_count: usize,
    /// The names of functions, each ending in NUL.
    pub(super) names: u64,
    /// For each compilation unit in turn, the offsets of its files in `paths`.
    pub(super) unit_files: u64,
    pub(super) paths: u64,
    pub(super) pc_values: u64,
    pub(super) records: u64,
    /// For each function, the offset of its code from `text` and that of its record in `records`.
    pub(super) directory: u64,
    pub(super) text: u64,
    /// From the start of the first function to the end of the last.
    pub(super) code: Range<u64>,
    /// One of these is the address of `go:func.*`.
    pub(super) go_func_candidates: Vec<u64>,
}

impl ModuleData {
    pub(super) fn find(elf: &Elf, image: &Image<'_>) -> Option<Self> {
        let candidates = addresses_with_its_shape(image);
        if candidates.is_empty() {
            return None;
        }
        // In position-independent code the file need not hold the pointers, but only their relocations.
        let size = (GO_FUNC.end * image.word_size) as u64;
        let symbols = SymbolTable::read(elf, object::elf::SHT_DYNSYM).ok()?;
        let relocations = relocations::read(elf, &symbols, |address| {
            let started = &candidates[..candidates.partition_point(|&start| start <= address)];
            started.last().is_some_and(|start| address - start < size)
        });
        let relocations = relocations.ok()?;
        candidates.iter().find_map(|&start| {
            let bytes = image.bytes_from(start);
            Self::parse(image, |position| {
                let stored = image.word_at(&bytes, position)?;
                let relocation =
                    relocations.get(&(start.wrapping_add((position * image.word_size) as u64)));
                Some(relocation.map_or(stored, |relocation| relocation.value))
            })
        })
    }

    /// `word` gives the word at a position in what may be the module data.
    fn parse(image: &Image<'_>, word: impl Fn(usize) -> Option<u64>) -> Option<Self> {
        let header = &*image.bytes_from(word(HEADER)?);
        let layout = match u32_at(image.endian, header, 0)? {
            0xffff_fff0 => Layout::Go118,
            0xffff_fff1 => Layout::Go120,
            _ => return None,
        };
        let &[_, _, _, _, 0, 0, instruction_size @ 1..=4, word_size, ref counts @ ..] = header
        else {
            return None;
        };
        if usize::from(word_size) != image.word_size {
            return None;
        }
        Some(Self {
            layout,
            instruction_size,
            function_count: image.word_at(counts, 0)?.try_into().ok()?,
            names: word(NAMES)?,
            unit_files: word(UNIT_FILES)?,
            paths: word(PATHS)?,
            pc_values: word(PC_VALUES)?,
            records: word(RECORDS)?,
            directory: word(DIRECTORY)?,
            text: word(TEXT)?,
            code: word(MIN_PC)?..word(MAX_PC)?,
            go_func_candidates: GO_FUNC.map_while(&word).collect(),
        })
    }
}

/// In order of address.
fn addresses_with_its_shape(image: &Image<'_>) -> Vec<u64> {
    let mut addresses = Vec::new();
    for (segment, _) in image.segments.iter().filter(|(segment, _)| segment.is_writable) {
        let (start, bytes) = (segment.address.low, image.bytes_from(segment.address.low));
        let padding = start.wrapping_neg() as usize % image.word_size;
        for offset in (padding..bytes.len()).step_by(image.word_size) {
            let word = |position| image.word_at(&bytes[offset..], position);
            let is_slice = |slice| {
                let (length, capacity) = (word(slice + 1), word(slice + 2));
                length > Some(0) && length == capacity
            };
            if [NAMES, UNIT_FILES, PATHS, PC_VALUES, RECORDS, DIRECTORY].into_iter().all(is_slice) {
                addresses.push(start.wrapping_add(offset as u64));
            }
        }
    }
    addresses.sort_unstable();
    addresses
}
