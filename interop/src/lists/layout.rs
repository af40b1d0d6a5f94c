//! The three ways in which `nm` lays out a symbol's line. With `-A`, each starts with the file.

use bstr::ByteSlice;

use crate::error::Result;
use crate::lines::Line;

/// An address or a size is padded to the width of a pointer, and so has at least this many digits.
const PADDED_WIDTH: usize = 8;
/// `nm -A` names an archive and its member, and either may have a colon of its own.
const MAX_COLONS_IN_FILE: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    /// `ADDRESS [SIZE] TYPE NAME`: the default, and the kernel's.
    Bsd,
    /// `NAME TYPE ADDRESS [SIZE]`, from `nm -P`.
    Posix,
    /// `NAME|ADDRESS|TYPE|ELF TYPE|SIZE|LINE|SECTION`, from `nm -f sysv`.
    Sysv,
}

/// The fields of a line as they are spelt. Those that it lacks are empty.
#[derive(Default)]
pub(super) struct Fields<'a> {
    pub(super) file: &'a [u8],
    pub(super) address: &'a [u8],
    pub(super) size: &'a [u8],
    /// The letter that `nm`'s manual calls the symbol type.
    pub(super) letter: u8,
    pub(super) name: &'a [u8],
    /// What follows a tab: a kernel module as `[name]`, or the `file:line` of `nm -l`.
    pub(super) suffix: &'a [u8],
}

impl Layout {
    pub(super) fn split(self, line: Line<'_>) -> Result<Fields<'_>> {
        match self {
            Self::Bsd => split_bsd(line).or_else(|fault| split_bsd_after_file(line).ok_or(fault)),
            Self::Posix => split_posix(line.rest())
                .ok_or_else(|| line.expected("a name, a letter for its type, and an address")),
            Self::Sysv => split_sysv(line.rest())
                .ok_or_else(|| line.expected("seven fields with `|` between them")),
        }
    }
}

impl Fields<'_> {
    pub(super) fn is_undefined(&self) -> bool {
        is_undefined(self.letter) && self.address.iter().all(|&digit| digit == b'0')
    }

    pub(super) fn is_padded(&self) -> bool {
        self.address.len() >= PADDED_WIDTH
    }
}

fn split_bsd(mut line: Line<'_>) -> Result<Fields<'_>> {
    let (mut fields, mut word) = (Fields::default(), line.peek());
    if !letter_of(word).is_some_and(is_undefined) {
        fields.address = match word {
            // Some kernels spell an address of 0 so.
            b"(null)" => b"00000000",
            word if is_number(word) => word,
            _ => return Err(line.expected("an address in hex")),
        };
        line.advance(word.len());
        word = line.peek();
        if word.len() >= PADDED_WIDTH && is_number(word) {
            (fields.size, word) = (line.word(), line.peek());
        }
    }
    let Some(letter) = letter_of(word) else {
        return Err(line.expected("a letter for the symbol's type"));
    };
    line.advance(word.len());
    if fields.address.is_empty() && line.rest().is_empty() {
        return Err(line.expected("a name"));
    }
    let (name, suffix) = split_module(line.rest());
    Ok(Fields { letter, name, suffix, ..fields })
}

fn split_bsd_after_file(line: Line<'_>) -> Option<Fields<'_>> {
    let text = line.rest();
    text.find_iter(":").take(MAX_COLONS_IN_FILE).find_map(|colon| {
        let fields = split_bsd(Line::new(&text[colon + 1..], 0)).ok()?;
        let is_sure = fields.is_padded() || fields.is_undefined();
        is_sure.then_some(Fields { file: &text[..colon], ..fields })
    })
}

/// A demangled name may hold spaces, so the line is read from its end.
fn split_posix(text: &[u8]) -> Option<Fields<'_>> {
    let (mut rest, suffix) = split_tab(text);
    // A type may be a hex digit too. It has an address after it unless it is undefined.
    let mut words = [&[][..]; 3];
    for count in 1..=words.len() {
        let (before, word) = rest.trim_ascii_end().rsplit_once_str(" ")?;
        words.rotate_right(1);
        (rest, words[0]) = (before, word);
        let [letter, address, size] = words;
        let has_letter_before = rest.rsplit_str(" ").next().and_then(letter_of).is_some();
        let is_address = is_number(letter) && count < 3 && has_letter_before && rest.len() > 1;
        if let Some(letter) = letter_of(letter)
            && (count > 1 || is_undefined(letter))
            && !is_address
        {
            let (file, name) = split_file(rest.trim_ascii_end());
            return Some(Fields { file, address, size, letter, name, suffix });
        }
        if !is_number(word) {
            break;
        }
    }
    None
}

/// A demangled name may hold a `|`, so the line is read from its end.
fn split_sysv(text: &[u8]) -> Option<Fields<'_>> {
    let (text, suffix) = split_tab(text);
    let fields = Vec::from_iter(text.rsplitn_str(7, "|").map(<[u8]>::trim_ascii));
    let [_section, _line, size, _elf_type, letter, address, name] = fields[..] else { return None };
    let (letter, (file, name)) = (letter_of(letter)?, split_file(name));
    let is_sound = is_number(address) || (address.is_empty() && is_undefined(letter));
    is_sound.then_some(Fields { file, address, size, letter, name, suffix })
}

/// Parts `FILE: NAME`. A demangled name has `: ` only within brackets.
fn split_file(text: &[u8]) -> (&[u8], &[u8]) {
    match text.split_once_str(": ") {
        Some((file, name)) if file.find_byteset("(<").is_none() => (file, name),
        _ => (&[], text),
    }
}

fn split_tab(text: &[u8]) -> (&[u8], &[u8]) {
    let (before, suffix) = text.split_once_str("\t").unwrap_or((text, &[]));
    (before, suffix.trim_ascii_start())
}

fn split_module(text: &[u8]) -> (&[u8], &[u8]) {
    // A terminal or an editor turns the tab before a module into spaces. A demangled name may end in
    // `[clone .cold]` or `[abi:cxx11]`, but neither is one word after a name of one word.
    if text.ends_with(b"]")
        && let Some((name, rest)) = text.split_once_str(" ")
        && let module @ [b'[', inside @ .., b']'] = rest.trim_ascii_start()
        && inside.find_byteset(" :\t").is_none()
        && name.find_byteset("(\t").is_none()
    {
        return (name, module);
    }
    split_tab(text)
}

fn letter_of(word: &[u8]) -> Option<u8> {
    match *word {
        [letter] if letter.is_ascii_alphabetic() || b"?-".contains(&letter) => Some(letter),
        _ => None,
    }
}

fn is_undefined(letter: u8) -> bool {
    matches!(letter, b'U' | b'w' | b'v')
}

/// In any radix. A number of `nm -t d` may be too long for hex.
fn is_number(word: &[u8]) -> bool {
    !word.is_empty() && word.iter().all(u8::is_ascii_hexdigit)
}
