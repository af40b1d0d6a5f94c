//! Matches the name that a person typed against mangled names.

use bstr::{ByteSlice, Finder};
use symarc_model::readable_name;

use super::names::{first_word, is_in_word};
use super::rust;

/// The Itanium ABI has codes for these, so they are not spelled in a mangled name.
const UNSPELLED: &str = "std allocator char_traits basic_string string basic_istream istream \
    basic_ostream ostream basic_iostream iostream nullptr_t bfloat16_t operator new delete template";

pub(super) enum Closeness {
    None,
    /// Equal but for parameters, template arguments or outer scopes.
    Abridged,
    Exact,
}

pub(super) struct NameQuery<'a> {
    text: &'a [u8],
    /// Demangling is slow, so only names that hold all these words are tried.
    words: Vec<Finder<'static>>,
}

impl<'a> NameQuery<'a> {
    pub(super) fn new(text: &'a [u8]) -> Self {
        // What is mangled is no part of any demangled name.
        let words = if *readable_name(text) == *text {
            spelled_words(text)
        } else {
            vec![first_word(text).to_vec()]
        };
        let words = words.into_iter().filter(|word| is_spelled(word));
        Self { text, words: words.map(|word| Finder::new(&word).into_owned()).collect() }
    }

    /// Every name that it matches has these words, or else starts with the query as it is.
    pub(super) fn words(&self) -> impl Iterator<Item = &[u8]> {
        self.words.iter().map(Finder::needle)
    }

    pub(super) fn closeness(&self, name: &[u8]) -> Closeness {
        // A GPU kernel's descriptor looks like a part of the kernel, but is no code.
        if self.text.is_empty() || (name.ends_with(b".kd") && name != self.text) {
            return Closeness::None;
        }
        if name.strip_prefix(self.text).is_some_and(|rest| matches!(rest, [] | [b'.' | b'@', ..])) {
            return Closeness::Exact;
        }
        if self.words.iter().any(|word| word.find(name).is_none()) {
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
    let word = own_word(before(&readable, " [clone "));
    let is_static = mangled.contains_str([format!("L{}", word.len()).as_bytes(), &word].concat());
    (is_spelled(&word) && (is_static || mangled.contains_str("_GLOBAL__N_"))).then_some(word)
}

fn is_spelled(word: &[u8]) -> bool {
    let is_word = !word.is_empty() && word.iter().all(is_in_word);
    is_word && !UNSPELLED.split(' ').any(|each| each.as_bytes() == word)
}

/// Those that a matching mangled name must spell out, if they are [spelled](is_spelled) at all: the
/// function's own, and each that lies in a scope.
fn spelled_words(query: &[u8]) -> Vec<Vec<u8>> {
    // Rust spells other letters in Punycode.
    let scoped = query.split_str("::").skip(1).filter(|_| query.is_ascii());
    let mut words = Vec::from_iter(scoped.map(|rest| first_word(rest).to_vec()));
    words.push(own_word(query));
    words.sort_unstable();
    words.dedup();
    words
}

/// The function's name without its scopes, or for an operator its class's. It may be empty.
fn own_word(query: &[u8]) -> Vec<u8> {
    // `typeinfo for int` and its like may name nothing but built-in types.
    if query.contains_str(" for ") {
        return Vec::new();
    }
    let path = without_brackets(without_parameters(query));
    let path = match path.find("operator") {
        Some(operator) => path[..operator].strip_suffix(b"::").unwrap_or_default(),
        None => &path,
    };
    path.rsplit(|byte| b": ~*&".contains(byte)).next().unwrap_or_default().to_vec()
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
