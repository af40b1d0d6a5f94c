//! The DWARF sections of one ELF file.

use bstr::ByteSlice;
use gimli::{EndianSlice, RunTimeEndian, SectionId};

use crate::elf::Elf;
use crate::error::Result;
use crate::read::section::{OVERLAP, Section};

pub(super) type Reader<'a> = EndianSlice<'a, RunTimeEndian>;

/// What a file is to the binary.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// The binary itself, or its debug file.
    Main,
    /// The file that `dwz -m` moved common entries to.
    Shared,
    /// A `.dwp`.
    Package,
    /// A `.dwo`, which is closed once its unit has been read.
    Split,
}

/// Location lists, macros and type units are large, and say nothing of frames.
pub(super) struct Sections {
    pub(super) role: Role,
    pub(super) endian: RunTimeEndian,
    pub(super) info: Section,
    pub(super) strings: Section,
    pub(super) lines: Section,
    pub(super) range_lists: Section,
    /// The lists of ranges before DWARF 5.
    pub(super) old_ranges: Section,
    pub(super) abbreviations: Section,
    pub(super) addresses: Section,
    pub(super) line_strings: Section,
    pub(super) string_offsets: Section,
    pub(super) aranges: Section,
    /// Whether clang compiled any part of the file.
    pub(super) has_clang_code: bool,
}

impl Sections {
    /// Nothing of them is read yet.
    pub(super) fn of(elf: &Elf, role: Role) -> Result<Self> {
        let section = |id: SectionId| match role {
            Role::Main | Role::Shared => elf.section(id.name()),
            Role::Package | Role::Split => elf.section(id.dwo_name().unwrap_or(id.name())),
        };
        Ok(Self {
            role,
            endian: elf.endian(),
            info: section(SectionId::DebugInfo)?,
            strings: section(SectionId::DebugStr)?,
            lines: section(SectionId::DebugLine)?,
            range_lists: section(SectionId::DebugRngLists)?,
            old_ranges: section(SectionId::DebugRanges)?,
            abbreviations: section(SectionId::DebugAbbrev)?,
            addresses: section(SectionId::DebugAddr)?,
            line_strings: section(SectionId::DebugLineStr)?,
            string_offsets: section(SectionId::DebugStrOffsets)?,
            aranges: section(SectionId::DebugAranges)?,
            has_clang_code: elf.contents(".comment").is_ok_and(|it| it.contains_str("clang")),
        })
    }

    /// Those that tend to be the largest come first.
    pub(super) fn all(&self) -> [&Section; 10] {
        [
            &self.info,
            &self.strings,
            &self.lines,
            &self.abbreviations,
            &self.range_lists,
            &self.old_ranges,
            &self.addresses,
            &self.line_strings,
            &self.string_offsets,
            &self.aranges,
        ]
    }

    /// Enough of one of its sections for a number or a short record at `offset`.
    #[inline]
    pub(super) fn reader<'a>(&self, section: &'a Section, offset: u64) -> Reader<'a> {
        Reader::new(section.bytes_at(offset), self.endian)
    }

    /// The number at `position` of the array at `start`, whose numbers have `size` bytes.
    #[inline]
    pub(super) fn number(
        &self,
        section: &Section,
        start: u64,
        position: u64,
        size: u8,
    ) -> gimli::Result<u64> {
        let offset = start.saturating_add(position.saturating_mul(size.into()));
        self.reader(section, offset).read_sized(size)
    }

    pub(super) fn cursor<'a>(&self, section: &'a Section, offset: u64) -> Cursor<'a> {
        Cursor { section, input: Reader::new(&[], self.endian), end: offset }
    }
}

/// Reads a list of short records whose end is not known, from one chunk of a section into the next.
pub(super) struct Cursor<'a> {
    section: &'a Section,
    input: Reader<'a>,
    /// The offset in the section of the end of `input`.
    end: u64,
}

impl<'a> Cursor<'a> {
    /// A reader that has all of the next record.
    #[inline]
    pub(super) fn record(&mut self) -> &mut Reader<'a> {
        if self.input.len() < OVERLAP {
            let offset = self.offset();
            self.input =
                Reader::new(self.section.bytes_at(offset), gimli::Reader::endian(&self.input));
            self.end = offset + self.input.len() as u64;
        }
        &mut self.input
    }

    pub(super) fn offset(&self) -> u64 {
        self.end - self.input.len() as u64
    }
}

/// gimli's readers of numbers, after a look for the usual size. A call into gimli for each number took
/// 5% of indexing.
pub(super) trait ShortNumbers {
    fn read_number(&mut self) -> gimli::Result<u64>;
    fn read_signed_number(&mut self) -> gimli::Result<i64>;
    /// An address or an offset.
    fn read_sized(&mut self, size: u8) -> gimli::Result<u64>;

    /// A tag, an attribute's name or a form.
    #[inline(always)]
    fn read_code(&mut self) -> gimli::Result<u16> {
        self.read_number()?.try_into().map_err(|_| gimli::Error::BadUnsignedLeb128)
    }
}

impl ShortNumbers for Reader<'_> {
    #[inline(always)]
    fn read_number(&mut self) -> gimli::Result<u64> {
        let (number, length) = match *self.slice() {
            [only @ ..0x80, ..] => (only.into(), 1),
            [low, high @ ..0x80, ..] => (u64::from(low & 0x7f) | u64::from(high) << 7, 2),
            _ => return gimli::Reader::read_uleb128(self),
        };
        *self = self.range_from(length..);
        Ok(number)
    }

    #[inline(always)]
    fn read_signed_number(&mut self) -> gimli::Result<i64> {
        let (number, length) = match *self.slice() {
            [only @ ..0x80, ..] => (i64::from(only) << 57 >> 57, 1),
            [low, high @ ..0x80, ..] => (i64::from(low & 0x7f) | i64::from(high) << 57 >> 50, 2),
            _ => return gimli::Reader::read_sleb128(self),
        };
        *self = self.range_from(length..);
        Ok(number)
    }

    #[inline(always)]
    fn read_sized(&mut self, size: u8) -> gimli::Result<u64> {
        match size {
            8 => gimli::Reader::read_u64(self),
            _ => gimli::Reader::read_address(self, size),
        }
    }
}
