//! Matches the name that a person typed against mangled names.

use bstr::{ByteSlice, Finder};
use symarc_model::readable_name;

/// The Itanium ABI abbreviates these, so they are not spelled in a mangled name.
const ABBREVIATED: [&str; 9] = [
    "allocator",
    "basic_string",
    "string",
    "basic_istream",
    "istream",
    "basic_ostream",
    "ostream",
    "basic_iostream",
    "iostream",
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Closeness {
    None,
    /// Equal but for parameters, template arguments or outer scopes.
    Abridged,
    Exact,
}

pub(super) struct NameQuery<'a> {
    text: &'a [u8],
    /// Demangling is slow, so only names that hold this word are tried.
    word: Finder<'static>,
}

impl<'a> NameQuery<'a> {
    pub(super) fn new(text: &'a [u8]) -> Self {
        Self { text, word: Finder::new(&spelled_word(text)).into_owned() }
    }

    pub(super) fn closeness(&self, name: &[u8]) -> Closeness {
        // A GPU kernel's descriptor looks like a part of the kernel, but is no code.
        if self.text.is_empty() || (name.ends_with(b".kd") && name != self.text) {
            return Closeness::None;
        }
        if name.strip_prefix(self.text).is_some_and(|rest| matches!(rest, [] | [b'.' | b'@', ..])) {
            return Closeness::Exact;
        }
        if self.word.find(name).is_none() {
            return Closeness::None;
        }
        let readable = readable_name(name);
        let signature = readable
            .find(" [clone ")
            .or_else(|| readable.find("@"))
            .map_or(&*readable, |end| &readable[..end]);
        // Demanglers disagree on spaces: `> >` or `>>`.
        let letters = |text| <[u8]>::iter(text).filter(|byte| **byte != b' ');
        if [&*readable, signature].into_iter().any(|text| letters(text).eq(letters(self.text))) {
            return Closeness::Exact;
        }
        let callee = without_parameters(signature);
        let ends_in_query = |text: &[u8]| {
            text.strip_suffix(self.text)
                .is_some_and(|before| matches!(before, [] | [.., b':' | b' ' | b'*' | b'&']))
        };
        if [signature, callee, &without_brackets(callee)].into_iter().any(ends_in_query) {
            Closeness::Abridged
        } else {
            Closeness::None
        }
    }
}

/// What gcc calls the inlined copies of this function, if that is not its mangled name: it gives
/// none to a function of internal linkage.
pub(super) fn plain_name(mangled: &[u8]) -> Option<Vec<u8>> {
    let readable = readable_name(mangled);
    let word = spelled_word(readable.split_str(" [clone ").next()?);
    let is_static = mangled.contains_str([format!("L{}", word.len()).as_bytes(), &word].concat());
    (!word.is_empty() && (is_static || mangled.contains_str("_GLOBAL__N_"))).then_some(word)
}

/// A word of the query that every matching mangled name spells out, or nothing.
fn spelled_word(query: &[u8]) -> Vec<u8> {
    // `typeinfo for int` and its like may name nothing but built-in types.
    if query.contains_str(" for ") {
        return Vec::new();
    }
    let path = without_brackets(without_parameters(query));
    let path = match path.find("operator") {
        Some(operator) => path[..operator].strip_suffix(b"::").unwrap_or_default(),
        None => &path,
    };
    let word = path.rsplit(|byte| b": ~*&".contains(byte)).next().unwrap_or_default();
    let is_identifier = word.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let is_abbreviated = word == b"std" || ABBREVIATED.iter().any(|each| each.as_bytes() == word);
    if is_identifier && !is_abbreviated { word.to_vec() } else { Vec::new() }
}

/// `signature` up to its last parenthesis, unless a further scope follows that.
fn without_parameters(signature: &[u8]) -> &[u8] {
    let close = signature.rfind_byte(b')').filter(|&close| !signature[close..].contains(&b':'));
    let mut depth = 0;
    let open = close.and_then(|close| {
        signature[..=close].iter().rposition(|&byte| {
            depth += i64::from(byte == b')') - i64::from(byte == b'(');
            depth == 0
        })
    });
    open.map_or(signature, |open| &signature[..open])
}

/// Without template arguments and ABI tags. An operator's own brackets stay.
fn without_brackets(path: &[u8]) -> Vec<u8> {
    let mut bare = Vec::with_capacity(path.len());
    let mut depth = 0usize;
    for (at, &byte) in path.iter().enumerate() {
        match byte {
            b'<' | b'[' | b'>' | b'-' if depth == 0 && bare.ends_with(b"operator") => {
                bare.extend_from_slice(&path[at..]);
                break;
            }
            b'<' | b'[' => depth += 1,
            b'>' | b']' => depth = depth.saturating_sub(1),
            _ if depth == 0 => bare.push(byte),
            _ => {}
        }
    }
    bare
}
