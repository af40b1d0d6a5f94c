//! Matches the name that a person typed against mangled names.

use bstr::{ByteSlice, Finder};
use symarc_model::readable_name;

use super::rust;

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
        let version = &name[name.find_byte(b'@').unwrap_or(name.len())..];
        let unversioned = readable.strip_suffix(version).unwrap_or(&readable);
        let declaration = before(unversioned, " [clone ");
        let signature = before(declaration, " requires ");
        // Demanglers disagree on spaces: `> >` or `>>`.
        let letters = |text| <[u8]>::iter(text).filter(|byte| **byte != b' ');
        if [&*readable, declaration, signature]
            .into_iter()
            .any(|text| letters(text).eq(letters(self.text)))
        {
            return Closeness::Exact;
        }
        let callee = without_parameters(signature);
        let ends_in_query = |text: &[u8]| {
            text.strip_suffix(self.text)
                .is_some_and(|before| matches!(before, [] | [.., b':' | b' ' | b'*' | b'&']))
        };
        let may_be_abridged =
            |path: &[u8]| ends_in_query(path) || ends_in_query(&without_brackets(path));
        if ends_in_query(signature)
            || [callee, without_result(callee)].into_iter().any(may_be_abridged)
            || rust::method_paths(signature).iter().any(|path| may_be_abridged(path))
        {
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
    let word = spelled_word(before(&readable, " [clone "));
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

/// All of `text`, if it has no `mark`.
fn before<'a>(text: &'a [u8], mark: &str) -> &'a [u8] {
    &text[..text.find(mark).unwrap_or(text.len())]
}

/// Without a template's return type, where brackets need not pair up: `enable_if<(1)<(2)>::type`.
fn without_result(callee: &[u8]) -> &[u8] {
    let mut depth = 0usize;
    let space = callee.iter().rposition(|&byte| {
        depth += usize::from(matches!(byte, b'>' | b')'));
        depth = depth.saturating_sub(usize::from(matches!(byte, b'<' | b'(')));
        byte == b' ' && depth == 0
    });
    space.map_or(callee, |space| &callee[space + 1..])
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

/// Without template arguments, ABI tags and modules. An operator's own brackets stay.
fn without_brackets(path: &[u8]) -> Vec<u8> {
    let mut bare = Vec::with_capacity(path.len());
    let (mut depth, mut is_in_module) = (0usize, false);
    for (at, &byte) in path.iter().enumerate() {
        let is_word = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.');
        is_in_module = byte == b'@' || (is_in_module && is_word);
        match byte {
            b'<' | b'[' | b'>' | b'-' if depth == 0 && bare.ends_with(b"operator") => {
                bare.extend_from_slice(&path[at..]);
                break;
            }
            // Rust puts `::` before a function's arguments.
            b':' if path[at..].starts_with(b"::<") || path[at..].starts_with(b":<") => {}
            b'>' if path[..at].ends_with(b"-") => {}
            b'<' | b'[' => depth += 1,
            b'>' | b']' => depth = depth.saturating_sub(1),
            _ if depth == 0 && !is_in_module => bare.push(byte),
            _ => {}
        }
    }
    bare
}
