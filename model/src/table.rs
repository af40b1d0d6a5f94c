use std::{slice, vec};

use crate::{Convention, LineRow, Symbol, Text};

/// Which binary a table describes. What is not known is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "arbitrary", derive(arbitrary::Arbitrary))]
#[non_exhaustive]
pub struct Binary {
    /// The path that it was read from.
    pub path: Text,
    /// Its GNU build id, in lower-case hex.
    pub build_id: Text,
    /// Its architecture, such as `x86_64`, `aarch64` or `amdgcn`.
    pub architecture: Text,
}

impl Binary {
    /// An address inside the call instruction that `return_address` returns from.
    ///
    /// A return address belongs to the instruction after the call, which may be on another line
    /// or in another function. If the architecture is not known, an odd address of 32 bits may be
    /// Thumb's, and goes back two bytes: no other architecture has a shorter call.
    pub fn call_address(&self, return_address: u64) -> u64 {
        let (address, distance) = match self.architecture.as_bytes() {
            b"aarch64" | b"amdgcn" | b"powerpc" | b"powerpc64" | b"loongarch64" => {
                (return_address, 4)
            }
            // Bit 0 marks Thumb code, whose shortest call takes two bytes.
            // Breakpad's files from Apple's systems name the version, as in `armv7s`.
            b"arm" | [b'a', b'r', b'm', b'v', ..] => (return_address & !1, 2),
            b"" if return_address & 1 == 1 && return_address <= u32::MAX.into() => {
                (return_address, 2)
            }
            b"riscv32" | b"riscv64" | b"s390x" => (return_address, 2),
            // The delay slot lies between the call and the return address.
            b"mips" | b"mips64" => (return_address, 8),
            _ => (return_address, 1),
        };
        address.saturating_sub(distance)
    }

    /// `address` without what AArch64 keeps in a pointer's unused bits: a memory tag in the top byte,
    /// and the authentication code of a signed return address. Other architectures have neither.
    ///
    /// How many bits are unused depends on the kernel. Linux loads binaries near the top of the
    /// address space, so the binary's `load_address` shows its width. Otherwise it is taken for 48 bits.
    ///
    /// ```
    /// let mut binary = symarc_model::Binary::default();
    /// binary.architecture = "aarch64".into();
    /// assert_eq!(binary.untagged(0x002b_ffff_8000_1018, 0xffff_8000_0000), 0xffff_8000_1018);
    /// ```
    #[inline]
    pub fn untagged(&self, address: u64, load_address: u64) -> u64 {
        if self.architecture.as_bytes() != b"aarch64" {
            return address;
        }
        // Bit 55 is never part of either. It is set in the kernel's addresses, as all unused bits are.
        if address & 1 << 55 != 0 {
            return address | u64::MAX << 48;
        }
        let low_bits = |width: u32| address & ((1 << width) - 1);
        match u64::BITS - load_address.leading_zeros() {
            width @ (39 | 42 | 47) if low_bits(width) >= load_address => low_bits(width),
            49..=52 => low_bits(52),
            _ => low_bits(48),
        }
    }
}

/// The symbols of one binary. It iterates over them, and can be collected from them.
///
/// ```
/// use symarc_model::{Symbol, SymbolTable};
///
/// let functions = [("second", 0x20..0x28), ("first", 0x10..0x20)];
/// let mut table: SymbolTable =
///     functions.into_iter().map(|(name, code)| Symbol::new(name, code.into())).collect();
/// table.sort();
/// assert_eq!(table.symbols[0].function, "first");
/// assert_eq!(table.iter().map(|symbol| symbol.address.len()).sum::<u64>(), 0x18);
/// ```
#[doc(alias = "binary_info")]
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "arbitrary", derive(arbitrary::Arbitrary))]
#[non_exhaustive]
pub struct SymbolTable {
    /// The symbols.
    pub symbols: Vec<Symbol>,
    /// The binary that they come from.
    pub binary: Binary,
    /// What their fields mean.
    pub convention: Convention,
    /// Rows of the binary that lie in no symbol. The C++ lists these, but does not save them.
    #[doc(alias = "debug_info")]
    pub unattached_rows: Vec<LineRow>,
}

impl SymbolTable {
    /// A table of these symbols, for a binary that is not known.
    pub fn new(convention: Convention, symbols: Vec<Symbol>) -> Self {
        Self { symbols, convention, ..Self::default() }
    }

    /// How many symbols it has.
    pub fn len(&self) -> usize {
        self.symbols.len()
    }

    /// Whether it has no symbols.
    pub fn is_empty(&self) -> bool {
        self.symbols.is_empty()
    }

    /// The symbols.
    pub fn iter(&self) -> slice::Iter<'_, Symbol> {
        self.symbols.iter()
    }

    /// The symbols, for changing them.
    pub fn iter_mut(&mut self) -> slice::IterMut<'_, Symbol> {
        self.symbols.iter_mut()
    }

    /// Sorts the symbols and the unattached rows, and drops exact duplicates.
    pub fn sort(&mut self) {
        self.symbols.sort_unstable();
        self.symbols.dedup();
        self.unattached_rows.sort_unstable();
        self.unattached_rows.dedup();
    }

    /// The C++ `sort`: also drops what is invalid, and neighbours that are `cpp_eq`.
    ///
    /// In a table that the C++ saved, that is all but one of the symbols with one range.
    #[doc(alias = "sort")]
    pub fn cpp_sort(&mut self) {
        self.symbols.retain(Symbol::is_valid);
        self.unattached_rows.retain(LineRow::is_valid);
        self.sort();
        self.symbols.dedup_by(|a, b| a.cpp_eq(b));
        self.unattached_rows.dedup_by(|a, b| a.cpp_eq(b));
    }
}

/// A table in our convention, for a binary that is not known. To keep another table's convention
/// and binary, collect into its `symbols` instead.
impl FromIterator<Symbol> for SymbolTable {
    fn from_iter<I: IntoIterator<Item = Symbol>>(symbols: I) -> Self {
        Self::new(Convention::Symarc, Vec::from_iter(symbols))
    }
}

/// Appends the symbols as they come. [`SymbolTable::merge`] also sorts, and checks the binary.
impl Extend<Symbol> for SymbolTable {
    fn extend<I: IntoIterator<Item = Symbol>>(&mut self, symbols: I) {
        self.symbols.extend(symbols);
    }
}

impl IntoIterator for SymbolTable {
    type Item = Symbol;
    type IntoIter = vec::IntoIter<Symbol>;

    fn into_iter(self) -> Self::IntoIter {
        self.symbols.into_iter()
    }
}

impl<'a> IntoIterator for &'a SymbolTable {
    type Item = &'a Symbol;
    type IntoIter = slice::Iter<'a, Symbol>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a> IntoIterator for &'a mut SymbolTable {
    type Item = &'a mut Symbol;
    type IntoIter = slice::IterMut<'a, Symbol>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}
