use crate::{
    AddressRange, Binding, Convention, Error, InlinedSymbol, LineRow, Section, SymbolKind, Text,
    Visibility,
};

/// A function or a variable, with its inlined functions and its line rows.
///
/// The table's [`Convention`] says what the range, function, file, line and inlines mean. The C++
/// does not save `name`, `binding`, `visibility`, `kind`, `section` or `breakpoints`, so those
/// are empty or unknown in a symbol that it wrote.
///
/// `Ord` goes by the fields in their order here, which agrees with [`cpp_lt`](Self::cpp_lt)
/// unless zero and non-zero load addresses mix.
///
/// ```
/// use symarc_model::{LineRow, Symbol};
///
/// let mut symbol = Symbol::new("_Z5solvev", (0x1000..0x1040).into());
/// symbol.rows.push(LineRow::new(symbol.address, "solver.cpp", 12));
/// symbol.load_address = 0x7f00_0000;
/// assert_eq!(symbol.runtime_address().low, 0x7f00_1000);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "arbitrary", derive(arbitrary::Arbitrary))]
#[non_exhaustive]
pub struct Symbol {
    /// What the loader added to the binary's addresses, or 0.
    pub load_address: u64,
    /// Its addresses in the binary.
    pub address: AddressRange,
    /// The ELF symbol's binding.
    pub binding: Binding,
    /// The ELF symbol's name.
    pub name: Text,
    /// The function's name, as mangled.
    #[doc(alias = "func")]
    pub function: Text,
    /// The source file, or empty.
    pub file: Text,
    /// The line in that file, or 0.
    pub line: u32,
    /// The ELF symbol's visibility.
    pub visibility: Visibility,
    /// Code or data.
    pub kind: SymbolKind,
    /// The section that holds it.
    pub section: Section,
    /// Where its prologue ends.
    pub breakpoints: Vec<u64>,
    /// Its inlined functions.
    pub inlines: Vec<InlinedSymbol>,
    /// Its line rows.
    #[doc(alias = "dwarf_info")]
    pub rows: Vec<LineRow>,
}

impl Symbol {
    /// A symbol that has `name` as its name and as its function.
    pub fn new(name: impl Into<Text>, address: AddressRange) -> Self {
        let name = name.into();
        Self { address, function: name.clone(), name, ..Self::default() }
    }

    /// As the C++ makes one from an ELF symbol: its range is **one byte longer** than `size`.
    pub fn cpp_from_elf(name: impl Into<Text>, value: u64, size: u64) -> Result<Self, Error> {
        Ok(Self::new(name, AddressRange::new(value, value.wrapping_add(size).wrapping_add(1))?))
    }

    /// Whether its address is valid, and it has a file, a function or a line.
    #[doc(alias = "operator bool")]
    pub fn is_valid(&self) -> bool {
        self.address.is_valid()
            && (!self.file.is_empty() || !self.function.is_empty() || self.line != 0)
    }

    /// Its addresses in the running process: `address`, moved up by `load_address`.
    pub fn runtime_address(&self) -> AddressRange {
        self.address.moved_to(self.address.low.wrapping_add(self.load_address))
    }

    /// The C++'s [`runtime_address`](Self::runtime_address). It takes a range that starts at 0 for
    /// an invalid one, and so **collapses such a symbol** into the single address `load_address`.
    #[doc(alias = "ipaddr")]
    pub fn loaded_address(&self) -> AddressRange {
        self.address.shifted_up(self.load_address)
    }

    /// The function that the symbol is, as opposed to one inlined at its first byte.
    pub fn own_function(&self, convention: Convention) -> &Text {
        match (convention, self.inlines.last()) {
            (Convention::Rocprof, Some(outermost)) => &outermost.function,
            _ => &self.function,
        }
    }

    /// The file and line in its [`own_function`](Self::own_function) where it starts.
    pub fn own_place(&self, convention: Convention) -> (&Text, u32) {
        match (convention, self.inlines.last()) {
            (Convention::Rocprof, Some(outermost)) => (&outermost.file, outermost.line),
            _ => (&self.file, self.line),
        }
    }

    /// The C++ `==`: address and name alone. Symbols that the C++ saved have no names, so do not
    /// deduplicate those with it.
    #[doc(alias = "operator==")]
    pub fn cpp_eq(&self, other: &Self) -> bool {
        self.address == other.address && self.name == other.name
    }

    /// The C++ `<`. Not a total order where zero and non-zero load addresses mix: sort by `Ord`.
    #[doc(alias = "operator<")]
    pub fn cpp_lt(&self, other: &Self) -> bool {
        let (mine, theirs) = (self.load_address, other.load_address);
        if mine != 0 && theirs != 0 && mine != theirs {
            mine < theirs
        } else if self.cpp_eq(other) {
            mine > theirs
        } else {
            self.address.cpp_lt(other.address)
                || (!other.address.cpp_lt(self.address) && self.binding < other.binding)
        }
    }

    /// The C++ `clone`: a copy without breakpoints, inlines and rows.
    #[doc(alias = "clone")]
    #[must_use]
    pub fn cpp_clone(&self) -> Self {
        Self {
            name: self.name.clone(),
            function: self.function.clone(),
            file: self.file.clone(),
            section: self.section.clone(),
            breakpoints: Vec::new(),
            inlines: Vec::new(),
            rows: Vec::new(),
            ..*self
        }
    }

    /// Joins a contiguous piece of the same function: its range, inlines and rows, but as in the
    /// C++ not its breakpoints. The lower binding and visibility stay. An error changes nothing.
    #[doc(alias = "operator+=")]
    pub fn merge(&mut self, other: &Self) -> Result<(), Error> {
        let address = self.address.merged(other.address)?;
        if self.origin() != other.origin() {
            return Err(Error::Unmergeable("load address, function, file or line"));
        }
        self.address = address;
        self.binding = self.binding.min(other.binding);
        self.visibility = self.visibility.min(other.visibility);
        self.inlines.extend_from_slice(&other.inlines);
        self.rows.extend_from_slice(&other.rows);
        Ok(())
    }

    /// Takes the rows that lie in this symbol, and returns how many it then has.
    ///
    /// A row at a single address is made to run to the next row, or to the symbol's end. The rows
    /// are sorted, and of those equal in address, file and line the first stays.
    #[doc(alias = "read_dwarf_entries")]
    pub fn attach_rows<'a>(&mut self, rows: impl IntoIterator<Item = &'a LineRow>) -> usize {
        let address = self.address;
        let inside = rows.into_iter().filter(|row| address.contains_range(row.address));
        self.rows.extend(inside.cloned());

        let mut starts: Vec<u64> = self.rows.iter().map(|row| row.address.low).collect();
        starts.sort_unstable();
        for row in self.rows.iter_mut().filter(|row| !row.address.is_range()) {
            let next = starts.partition_point(|&start| start <= row.address.low);
            row.address.high = starts.get(next).copied().unwrap_or(address.high);
        }

        fn place(row: &LineRow) -> (AddressRange, &Text, u32) {
            (row.address, &row.file, row.line)
        }
        self.rows.sort_by(|a, b| (place(a), a.column).cmp(&(place(b), b.column)));
        self.rows.dedup_by(|a, b| place(a) == place(b));
        self.rows.len()
    }

    /// Takes the breakpoints that lie in this symbol, sorts them, and returns how many it then has.
    #[doc(alias = "read_dwarf_breakpoints")]
    pub fn attach_breakpoints(&mut self, addresses: impl IntoIterator<Item = u64>) -> usize {
        let range = self.address;
        self.breakpoints.extend(addresses.into_iter().filter(|&address| range.contains(address)));
        self.breakpoints.sort_unstable();
        self.breakpoints.len()
    }

    /// What two pieces of one function have in common.
    pub(crate) fn origin(&self) -> (u64, &Text, &Text, u32) {
        (self.load_address, &self.function, &self.file, self.line)
    }

    pub(crate) fn needs_version_1(&self) -> bool {
        !self.name.is_empty()
            || !self.breakpoints.is_empty()
            || self.section != Section::default()
            || (self.binding, self.visibility, self.kind) != Default::default()
    }
}
