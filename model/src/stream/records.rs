//! The records of the stream. Each may gain fields, so start from `new` or `default`.

use super::StringId;
use crate::{AddressRange, Binding, LineRow, SymbolKind, Text, Visibility};

/// A place in the source code. The default stands for "not known".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Place {
    /// The source file, or empty.
    pub file: StringId,
    /// The line, or 0.
    pub line: u32,
    /// The column, or 0.
    pub column: u32,
}

impl Place {
    /// A place without a column.
    #[inline]
    pub fn on_line(file: StringId, line: u32) -> Self {
        Self { file, line, column: 0 }
    }
}

/// One symbol with all that is known of its code. A variable is a function without any code.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Function {
    /// Its addresses in the binary.
    pub address: AddressRange,
    /// Its name, as mangled.
    pub name: StringId,
    /// Where it starts in the source. For code that has neither rows nor a section, that is the
    /// place of every byte. A file without a line holds wherever no row does.
    pub start: Place,
    /// Code or data.
    pub kind: SymbolKind,
    /// The ELF symbol's binding.
    pub binding: Binding,
    /// The ELF symbol's visibility.
    pub visibility: Visibility,
    /// The name of the section that holds it, or empty.
    pub section_name: StringId,
    /// That section's addresses.
    pub section_address: AddressRange,
    /// Where its prologue ends.
    pub breakpoints: Vec<u64>,
    /// Its line rows. Where they overlap, the one that starts last describes the address, and of
    /// those that start together the last in this list.
    pub rows: Vec<Row>,
    /// The functions that are inlined in it.
    pub inlines: Vec<Inline>,
    /// Where their code lies.
    pub calls: Vec<Call>,
}

impl Function {
    /// A function of which only the name and the addresses are known.
    pub fn new(name: StringId, address: AddressRange) -> Self {
        Self { name, address, ..Self::default() }
    }
}

/// One row of a line table: the place that some code was compiled from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Row {
    /// The code.
    pub address: AddressRange,
    /// Its place. For inlined code, that lies in the innermost inlined function.
    pub place: Place,
    /// Tells apart the blocks of one line.
    pub discriminator: u32,
    /// The instruction set, numbered by the architecture.
    pub isa: u32,
    /// The operation within a VLIW instruction.
    pub vliw_op_index: u8,
    /// The bits of [`LineRow::flags`].
    pub flags: u8,
}

impl Row {
    /// The bit of [`flags`](Self::flags) that marks the end of a function's prologue.
    pub const PROLOGUE_END: u8 = 1 << 3;

    /// A row with no discriminator and no flags.
    #[inline]
    pub fn new(address: AddressRange, place: Place) -> Self {
        Self { address, place, discriminator: 0, isa: 0, vliw_op_index: 0, flags: 0 }
    }

    /// This row as a table holds it. `file` is the text of its place's file.
    #[inline]
    pub fn to_line_row(self, file: Text) -> LineRow {
        let mut row = LineRow::new(self.address, file, self.place.line);
        row.column = self.place.column.try_into().unwrap_or(0);
        row.discriminator = self.discriminator;
        row.isa = self.isa;
        row.vliw_op_index = self.vliw_op_index;
        row.set_flags(self.flags);
        row
    }
}

/// A function that is inlined into another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Inline {
    /// Its name, as mangled.
    pub name: StringId,
    /// Where it starts in the source.
    pub start: Place,
}

impl Inline {
    /// An inlined function with this name and start.
    #[inline]
    pub fn new(name: StringId, start: Place) -> Self {
        Self { name, start }
    }
}

/// One stretch of an inlined function's code, and the place that calls it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Call {
    /// The code.
    pub address: AddressRange,
    /// The position of the called function in [`Function::inlines`]. Sinks ignore a call whose
    /// position is past the end of that list.
    pub inline: u32,
    /// How many inlined frames lie between this one and the symbol: 0 if the symbol calls it.
    pub depth: u32,
    /// The place of the call, which lies in the caller.
    pub site: Place,
}

impl Call {
    /// A call of the function at position `inline`.
    #[inline]
    pub fn new(address: AddressRange, inline: u32, depth: u32, site: Place) -> Self {
        Self { address, inline, depth, site }
    }
}

/// A part of a binary's file, and the addresses that it is loaded at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Segment {
    /// The addresses of the bytes that come from the file.
    pub address: AddressRange,
    /// The offset of the first of them in the file.
    pub file_offset: u64,
}

impl Segment {
    /// The offset in the file of the byte at `address`, if that is one of this segment's.
    pub fn offset_of(self, address: u64) -> Option<u64> {
        let offset = self.file_offset.checked_add(address.checked_sub(self.address.low)?)?;
        (address < self.address.high).then_some(offset)
    }

    /// The bytes from `file_offset` on, loaded at `address`.
    pub fn new(address: AddressRange, file_offset: u64) -> Self {
        Self { address, file_offset }
    }

    /// The address of the byte at `file_offset`, if it is one of this segment's.
    pub fn address_at(self, file_offset: u64) -> Option<u64> {
        let address = self.address.low.checked_add(file_offset.checked_sub(self.file_offset)?)?;
        (address < self.address.high).then_some(address)
    }
}
