//! One line of a name list.

use symarc_model::{Binding, SymbolKind};

use super::layout::{Fields, Layout};
use crate::error::Result;
use crate::lines::{Line, number};

pub(super) enum NameLine<'a> {
    Defined(Defined<'a>),
    /// A symbol that another file defines, and so has no address.
    Undefined,
    /// The name of the file or the archive's member that the following lines are about.
    Heading(&'a [u8]),
    /// What `nm` says of a file without symbols, or the titles of its columns.
    Remark,
}

pub(super) struct Defined<'a> {
    /// The file that `nm -A` names on each line, or empty.
    pub(super) file: &'a [u8],
    pub(super) address: u64,
    pub(super) size: Option<u64>,
    /// Whether its address has the width of a pointer.
    pub(super) is_padded: bool,
    letter: u8,
    pub(super) name: &'a [u8],
    /// What follows a tab: a kernel module as `[name]`, or the `file:line` of `nm -l`.
    pub(super) suffix: &'a [u8],
}

impl<'a> NameLine<'a> {
    pub(super) fn parse(line: Line<'a>, layout: Layout) -> Result<Self> {
        line.refuse_nul()?;
        let fields = match layout.split(line) {
            Ok(fields) if fields.is_undefined() => return Ok(Self::Undefined),
            Ok(fields) => fields,
            Err(fault) => return Self::without_symbol(line.rest()).ok_or(fault),
        };
        let Some(address) = number(fields.address, 16) else {
            return Err(line.expected("an address of at most 16 hex digits"));
        };
        let size = number(fields.size, 16);
        if !fields.size.is_empty() && size.and_then(|size| address.checked_add(size)).is_none() {
            return Err(line.expected("a symbol that ends within 64 bits"));
        }
        let is_padded = fields.is_padded();
        let Fields { file, letter, name, suffix, .. } = fields;
        Ok(Self::Defined(Defined { file, address, size, is_padded, letter, name, suffix }))
    }

    fn without_symbol(text: &'a [u8]) -> Option<Self> {
        if text.ends_with(b": no symbols")
            || (text.starts_with(b"Name ") && text.ends_with(b" Section"))
        {
            return Some(Self::Remark);
        }
        let file = text.strip_suffix(b":")?;
        Some(Self::Heading(file.strip_prefix(b"Symbols from ").unwrap_or(file)))
    }
}

impl Defined<'_> {
    /// `None` if its value is no address: it is absolute, common or for a debugger.
    pub(super) fn kind(&self) -> Option<SymbolKind> {
        match self.letter.to_ascii_lowercase() {
            b't' | b'w' | b'i' => Some(SymbolKind::Function),
            b'b' | b'd' | b'g' | b'r' | b's' | b'u' | b'v' => Some(SymbolKind::Data),
            _ => None,
        }
    }

    pub(super) fn binding(&self) -> Binding {
        match self.letter {
            b'W' | b'w' | b'V' | b'v' => Binding::Weak,
            // Indirect functions and unique globals have one letter, whatever their binding.
            b'i' => Binding::Unknown,
            b'u' | b'A'..=b'Z' => Binding::Global,
            _ => Binding::Local,
        }
    }
}
