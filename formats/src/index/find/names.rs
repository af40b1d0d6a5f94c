//! Which functions a query may mean, by the words in their names, and where each function is.

use std::hash::BuildHasher;

use foldhash::HashMap;

use super::code::instances;
use super::fortran;
use crate::index::records::Tables;

/// Only this much of a word is looked at. Words may overlap, so a name could else cost the square of its length.
const MAX_WORD: usize = 128;

#[derive(Default)]
pub(super) struct Names {
    /// Functions by the hashes of their words. Two words with one hash only cost time.
    by_word: HashMap<u64, Vec<u32>>,
    /// By function: the rows of its symbols, and its inlined instances.
    symbols: HashMap<u32, Vec<u32>>,
    copies: HashMap<u32, Vec<u32>>,
}

impl Names {
    pub(super) fn new(tables: &dyn Tables<'_>) -> Self {
        let mut names = Self::default();
        for function in 0..tables.function_count() {
            for_each_word(tables.name(function), |word| names.add_word(word, function));
        }
        for (row, record) in (0..).map_while(|row| Some((row, tables.symbol(row)?))) {
            names.symbols.entry(record.function).or_default().push(row);
            let (function, file) = (tables.name(record.function), tables.file(record.start.file));
            if let Some((_, name)) = fortran::source_name(function, file) {
                names.add_word(&name.to_ascii_lowercase(), record.function);
            }
        }
        for (number, instance) in instances(tables).filter(|(_, each)| each.called_from.is_some()) {
            names.copies.entry(instance.function).or_default().push(number);
        }
        names
    }

    fn hash(&self, word: &[u8]) -> u64 {
        self.by_word.hasher().hash_one(&word[..word.len().min(MAX_WORD)])
    }

    fn add_word(&mut self, word: &[u8], function: u32) {
        let functions = self.by_word.entry(self.hash(word)).or_default();
        if functions.last() != Some(&function) {
            functions.push(function);
        }
    }

    /// All the functions whose names have `word`, and perhaps others.
    pub(super) fn with_word(&self, word: &[u8]) -> &[u32] {
        self.by_word.get(&self.hash(word)).map_or(&[], Vec::as_slice)
    }

    pub(super) fn symbols_of(&self, function: u32) -> &[u32] {
        self.symbols.get(&function).map_or(&[], Vec::as_slice)
    }

    pub(super) fn copies_of(&self, function: u32) -> &[u32] {
        self.copies.get(&function).map_or(&[], Vec::as_slice)
    }
}

pub(super) fn is_in_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

pub(super) fn first_word(text: &[u8]) -> &[u8] {
    &text[..text.iter().take_while(|byte| is_in_word(byte)).count()]
}

/// Shows `visit` each word that a demangler could find in `name`, without demangling it: the runs of
/// letters and digits, and whatever follows a number that could be its length.
fn for_each_word(name: &[u8], mut visit: impl FnMut(&[u8])) {
    name.split(|byte| !is_in_word(byte)).for_each(&mut visit);
    for start in
        (1..name.len()).filter(|&at| name[at - 1].is_ascii_digit() && !name[at].is_ascii_digit())
    {
        // The word before may end in digits too.
        let digits = name[..start].iter().rev().take_while(|byte| byte.is_ascii_digit());
        let mut length = 0;
        for (digit, scale) in digits.zip([1, 10, 100, 1000]) {
            length += usize::from(digit - b'0') * scale;
            // Rust puts `_` before a word that starts with one, or with a digit.
            let after_mark = name[start..].strip_prefix(b"_").filter(|_| name.starts_with(b"_R"));
            // In Rust's legacy scheme, generic arguments are a part of the word.
            let counted = after_mark.unwrap_or(&name[start..]).get(..length).unwrap_or_default();
            visit(first_word(&counted[..counted.len().min(MAX_WORD)]));
        }
    }
}
