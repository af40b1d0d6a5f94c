//! One line of a name list.

use bstr::ByteSlice;
use symarc_model::{Binding, SymbolKind};

use crate::error::Result;
use crate::lines::{Line, number};

pub(super) enum NameLine<'a> {
    Defined(Defined<'a>),
    /// A symbol that another file defines, and so has no address.
    Undefined,
    /// The name of the file or the archive's member that the following lines are about.
    Heading(&'a [u8]),
    /// What `nm` says of a file without symbols.
    Remark,
}

pub(super) struct Defined<'a> {
    pub(super) address: u64,
    pub(super) size: Option<u64>,
    /// The letter that `nm`'s manual calls the symbol type.
    letter: u8,
    pub(super) name: &'a [u8],
    /// What follows a tab: a kernel module as `[name]`, or the `file:line` of `nm -l`.
    pub(super) suffix: &'a [u8],
}

impl<'a> NameLine<'a> {
    pub(super) fn parse(mut line: Line<'a>) -> Result<Self> {
        let (text, first) = (line.rest(), line.peek());
        if matches!(first, b"U" | b"w" | b"v") && text.len() > first.len() {
            return Ok(Self::Undefined);
        }
        // Addresses and sizes are padded to the width of a pointer.
        if !matches!(first.len(), 8 | 16) || number(first, 16).is_none() {
            if text.ends_with(b": no symbols") {
                return Ok(Self::Remark);
            }
            return match text.strip_suffix(b":") {
                Some(file) => Ok(Self::Heading(file)),
                None => Err(line.expected("an address of 8 or 16 hex digits")),
            };
        }

        let mut sized = line;
        let address = line.hex("an address")?;
        let mut size = None;
        if line.peek().len() == first.len() {
            size = Some(sized.range()?.high - address);
            line = sized;
        }
        let letter = match *line.peek() {
            [letter] if letter.is_ascii_alphabetic() || b"?-".contains(&letter) => letter,
            _ => return Err(line.expected("a letter for the symbol's type")),
        };
        line.word();
        let (name, suffix) = split_suffix(line.rest());
        Ok(Self::Defined(Defined { address, size, letter, name, suffix }))
    }
}

fn split_suffix(text: &[u8]) -> (&[u8], &[u8]) {
    if let Some((name, suffix)) = text.split_once_str("\t") {
        return (name, suffix.trim_ascii_start());
    }
    // A terminal or an editor turns the tab before a module into spaces. A demangled name may end in
    // `[clone .cold]` or `[abi:cxx11]`, but neither is one word after a name of one word.
    if let Some((name, rest)) = text.split_once_str(" ")
        && let module @ [b'[', inside @ .., b']'] = rest.trim_ascii_start()
        && inside.find_byteset(" :").is_none()
        && !name.contains(&b'(')
    {
        return (name, module);
    }
    (text, &[])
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
