//! The records of functions, and the names and paths that they refer to.

use bstr::ByteSlice;
use bytes::Bytes;
use gimli::RunTimeEndian;
use symarc_model::AddressRange;

use super::image::{Image, u32_at};
use super::module_data::{Layout, ModuleData};
use super::pc_values::PcValues;
use crate::error::{Result, damaged};
use crate::limit::Limit;

// The positions of a record's fields, in units of 4 bytes.
const NAME: usize = 1;
const FILES: usize = 5;
const LINES: usize = 6;
const TABLE_COUNT: usize = 7;
const FIRST_FILE: usize = 8;
/// Only since Go 1.20.
const START_LINE: usize = 9;

/// A record ends in a list of further pc-value tables and a list of offsets in `go:func.*`. These are
/// the runtime's `PCDATA_InlTreeIndex` and `FUNCDATA_InlTree`, positions in those lists.
const INLINE_POSITIONS: usize = 2;
const INLINE_TREE: usize = 3;
/// An offset that stands for none.
const ABSENT: u32 = u32::MAX;

/// The parts that [`ModuleData`] describes. Each runs on to the end of its segment.
pub(super) struct Pclntab {
    pub(super) endian: RunTimeEndian,
    pub(super) layout: Layout,
    instruction_size: u8,
    text: u64,
    names: Bytes,
    unit_files: Bytes,
    paths: Bytes,
    pc_values: Bytes,
    records: Bytes,
    directory: Bytes,
}

/// What the runtime calls a `_func`. Its pc-value tables are offsets, and 0 stands for none.
pub(super) struct Record {
    /// Up to the next function.
    pub(super) address: AddressRange,
    pub(super) name: u32,
    /// The line of its `func`, or 0.
    pub(super) start_line: u32,
    /// Where its compilation unit starts in the list of files.
    pub(super) first_file: u32,
    pub(super) files: u32,
    pub(super) lines: u32,
    pub(super) inline_positions: u32,
    /// The offset in `go:func.*`.
    pub(super) inline_tree: Option<u32>,
}

impl Pclntab {
    pub(super) fn new(image: &Image<'_>, module: &ModuleData) -> Result<Self> {
        let pclntab = Self {
            endian: image.endian,
            layout: module.layout,
            instruction_size: module.instruction_size,
            text: module.text,
            names: image.bytes_from(module.names),
            unit_files: image.bytes_from(module.unit_files),
            paths: image.bytes_from(module.paths),
            pc_values: image.bytes_from(module.pc_values),
            records: image.bytes_from(module.records),
            directory: image.bytes_from(module.directory),
        };
        // The runtime checks this too. It also fails where an external linker has put its own code
        // between the parts of a huge program, which would shift every name after that.
        let ends = [0, module.function_count].map(|number| pclntab.start_of(number));
        if ends != [Some(module.code.start), Some(module.code.end)] {
            return Err(damaged("its functions do not span the module's code"));
        }
        Ok(pclntab)
    }

    pub(super) fn record(&self, number: usize) -> Result<Record> {
        match self.read_record(number) {
            Some(record) if record.address.low <= record.address.high => Ok(record),
            _ => Err(damaged(format_args!("function {number} is cut off or out of order"))),
        }
    }

    /// The name of a function, by its offset.
    pub(super) fn name(&self, offset: u32) -> Result<&[u8]> {
        text_at(&self.names, offset)
    }

    /// The offset of the path that a function gives this number, if it has one.
    pub(super) fn path_offset(&self, record: &Record, file: u32) -> Option<u32> {
        let position = record.first_file.checked_add(file)?;
        u32_at(self.endian, &self.unit_files, position as usize).filter(|&offset| offset != ABSENT)
    }

    pub(super) fn path(&self, offset: u32) -> Result<&[u8]> {
        text_at(&self.paths, offset)
    }

    pub(super) fn values(&self, offset: u32, steps: &Limit) -> Result<PcValues> {
        if offset == 0 {
            return Ok(PcValues::default());
        }
        let bytes = self.pc_values.get(offset as usize..).unwrap_or_default();
        PcValues::parse(bytes, self.instruction_size, steps)
    }

    /// The directory has one more entry than there are functions, for the end of the last.
    fn start_of(&self, number: usize) -> Option<u64> {
        self.text.checked_add(u32_at(self.endian, &self.directory, number.checked_mul(2)?)?.into())
    }

    fn read_record(&self, number: usize) -> Option<Record> {
        let offset = u32_at(self.endian, &self.directory, 2 * number + 1)?;
        let bytes = self.records.get(offset as usize..)?;
        let field = |position| u32_at(self.endian, bytes, position);
        let (start_line, field_count) = match self.layout {
            Layout::Go118 => (0, 10),
            Layout::Go120 => (field(START_LINE)?, 11),
        };
        // The last byte of the fields counts the offsets.
        let (fields, lists) = bytes.split_at_checked(4 * field_count)?;
        let (table_count, offset_count) = (field(TABLE_COUNT)? as usize, *fields.last()?);
        let (tables, rest) = lists.split_at_checked(table_count.checked_mul(4)?)?;
        let offsets = rest.get(..4 * usize::from(offset_count))?;
        Some(Record {
            address: AddressRange { low: self.start_of(number)?, high: self.start_of(number + 1)? },
            name: field(NAME)?,
            start_line,
            first_file: field(FIRST_FILE)?,
            files: field(FILES)?,
            lines: field(LINES)?,
            inline_positions: u32_at(self.endian, tables, INLINE_POSITIONS).unwrap_or(0),
            inline_tree: u32_at(self.endian, offsets, INLINE_TREE).filter(|&each| each != ABSENT),
        })
    }
}

/// The text that starts at `offset`. An offset into the middle of a text is an error.
fn text_at(texts: &[u8], offset: u32) -> Result<&[u8]> {
    if let Some(([] | [.., 0], rest)) = texts.split_at_checked(offset as usize)
        && let Some(length) = rest.find_byte(0)
    {
        return Ok(&rest[..length]);
    }
    Err(damaged(format_args!("no name or path starts at offset {offset:#x}")))
}
