use crate::{AddressRange, Text};

/// One row of a line table. The C++ saves the first five fields.
///
/// ```
/// let mut row = symarc_model::LineRow::new((0x10..0x15).into(), "area.c", 3);
/// row.column = 18;
/// row.begin_statement = true;
/// assert_eq!(row.flags(), 1);
/// ```
#[doc(alias = "dwarf_entry")]
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "arbitrary", derive(arbitrary::Arbitrary))]
#[non_exhaustive]
pub struct LineRow {
    /// The code that the row describes.
    pub address: AddressRange,
    /// The source file.
    pub file: Text,
    /// The line, or 0 for code that belongs to none.
    pub line: u32,
    /// The column, or 0.
    #[doc(alias = "col")]
    pub column: i32,
    /// Tells apart the blocks of one line.
    pub discriminator: u32,
    /// A statement starts here.
    pub begin_statement: bool,
    /// The address is the first one past a sequence of rows.
    pub end_sequence: bool,
    /// A basic block starts here.
    pub line_block: bool,
    /// The function's prologue ends here.
    pub prologue_end: bool,
    /// The function's epilogue starts here.
    pub epilogue_begin: bool,
    /// The operation within a VLIW instruction. DWARF allows no more than 255.
    pub vliw_op_index: u8,
    /// The instruction set, numbered by the architecture.
    pub isa: u32,
}

impl LineRow {
    /// A row with no column and no flags.
    #[inline]
    pub fn new(address: AddressRange, file: impl Into<Text>, line: u32) -> Self {
        Self {
            address,
            file: file.into(),
            line,
            column: 0,
            discriminator: 0,
            begin_statement: false,
            end_sequence: false,
            line_block: false,
            prologue_end: false,
            epilogue_begin: false,
            vliw_op_index: 0,
            isa: 0,
        }
    }

    /// Whether it names a file.
    pub fn is_valid(&self) -> bool {
        !self.file.is_empty()
    }

    /// The five flags as the archives store them: from bit 0, in the order of the fields.
    #[inline]
    pub fn flags(&self) -> u8 {
        u8::from(self.begin_statement)
            | u8::from(self.end_sequence) << 1
            | u8::from(self.line_block) << 2
            | u8::from(self.prologue_end) << 3
            | u8::from(self.epilogue_begin) << 4
    }

    /// This row with the given [`flags`](Self::flags); `None` if they include an unknown bit.
    #[inline]
    pub fn with_flags(mut self, flags: u8) -> Option<Self> {
        self.set_flags(flags);
        (self.flags() == flags).then_some(self)
    }

    /// Unknown bits are ignored.
    #[inline]
    pub(crate) fn set_flags(&mut self, flags: u8) {
        self.begin_statement = flags & 1 != 0;
        self.end_sequence = flags & 2 != 0;
        self.line_block = flags & 4 != 0;
        self.prologue_end = flags & 8 != 0;
        self.epilogue_begin = flags & 16 != 0;
    }

    /// The C++ `==`: every field but the flags.
    #[doc(alias = "operator==")]
    pub fn cpp_eq(&self, other: &Self) -> bool {
        (self.address, self.place(), self.vliw_op_index, self.isa)
            == (other.address, other.place(), other.vliw_op_index, other.isa)
    }

    /// The C++ `<`: by address, file, line, column and discriminator.
    #[doc(alias = "operator<")]
    pub fn cpp_lt(&self, other: &Self) -> bool {
        self.address.cpp_lt(other.address)
            || (!other.address.cpp_lt(self.address) && self.place() < other.place())
    }

    pub(crate) fn needs_version_1(&self) -> bool {
        self.flags() != 0 || self.vliw_op_index != 0 || self.isa != 0
    }

    fn place(&self) -> (&Text, u32, i32, u32) {
        (&self.file, self.line, self.column, self.discriminator)
    }
}

impl Default for LineRow {
    fn default() -> Self {
        Self::new(AddressRange::at(0), Text::default(), 0)
    }
}
