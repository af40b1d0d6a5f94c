//! Turns mangled C++ and Rust names into readable ones, in bounded time and on any stack.
//!
//! The **built-in** C++ demangler is [`itanium`]. A program may **choose** another one, which is
//! taken to cost what libstdc++'s does, and so only sees the names that a [`survey`] finds safe.
//! Its answers come first, and the built-in one reads what it does not.

mod itanium;
mod stack;
mod survey;

use std::borrow::Cow;
use std::fmt::{self, Write};
use std::sync::OnceLock;

use bstr::ByteSlice;

/// A few hundred bytes of back-references can stand for gigabytes of text.
const MAX_DEMANGLED_LENGTH: usize = 256 << 10;
/// How much text another demangler may be let produce, going by bounds that are far from tight.
const MAX_EXPANSION: usize = 4 << 20;

type Demangler = Box<dyn Fn(&[u8]) -> Option<Vec<u8>> + Send + Sync>;

static CPP_DEMANGLER: OnceLock<Demangler> = OnceLock::new();

/// Chooses the C++ demangler for the rest of this process. Only the first call counts, and the
/// result says whether this was it.
///
/// `demangler` returns `None` for a name that it refuses. It need not bound its output: it only
/// sees names that libstdc++ is known to expand to a few megabytes at most. The built-in one
/// takes the rest, and makes [readable](readable_name) the names that `demangler` refuses.
pub fn set_cpp_demangler(
    demangler: impl Fn(&[u8]) -> Option<Vec<u8>> + Send + Sync + 'static,
) -> bool {
    CPP_DEMANGLER.set(Box::new(demangler)).is_ok()
}

/// Whether [`set_cpp_demangler`] has been called.
pub fn has_chosen_cpp_demangler() -> bool {
    CPP_DEMANGLER.get().is_some()
}

/// The name to show to a person: C++ and Rust names demangled, any other as it is.
///
/// A name that would grow past 256 KiB, or take unduly long to demangle, stays mangled.
///
/// ```
/// use symarc_model::readable_name;
///
/// assert_eq!(&*readable_name(b"_Z3fooi@V2"), b"foo(int)@V2");
/// assert_eq!(&*readable_name(b"_RNvCs15kBYyAo9fc_4mesh6refine"), b"mesh::refine");
/// assert_eq!(&*readable_name(b"f"), b"f");
/// ```
pub fn readable_name(name: &[u8]) -> Cow<'_, [u8]> {
    readable_with(name, || cpp_or_same(name))
}

pub(crate) fn readable_with<'a>(
    name: &'a [u8],
    demangled_as_cpp: impl FnOnce() -> Cow<'a, [u8]>,
) -> Cow<'a, [u8]> {
    if let Some(rust) = as_rust(name) {
        return Cow::Owned(rust);
    }
    if !name.starts_with(b"_Z") {
        return Cow::Borrowed(name);
    }
    let (mangled, version) = name.split_at(name.find_byte(b'@').unwrap_or(name.len()));
    let mut text = if version.is_empty() { demangled_as_cpp() } else { cpp_or_same(mangled) };
    if *text == *mangled {
        let Some(demangled) = built_in(mangled) else { return Cow::Borrowed(name) };
        text = Cow::Owned(demangled);
    }
    if !version.is_empty() {
        text.to_mut().extend_from_slice(version);
    }
    text
}

fn cpp_or_same(name: &[u8]) -> Cow<'_, [u8]> {
    as_cpp(name).map_or(Cow::Borrowed(name), Cow::Owned)
}

/// The chosen demangler's answer. The built-in one stands in for it where it might write too much.
pub(crate) fn as_cpp(name: &[u8]) -> Option<Vec<u8>> {
    let Some(chosen) = CPP_DEMANGLER.get() else { return built_in(name) };
    if name.len() > MAX_DEMANGLED_LENGTH {
        return None;
    }
    stack::with_enough_for(name, || {
        if survey::length_bound(name)? <= MAX_EXPANSION {
            chosen(name).filter(|text| text.len() <= MAX_DEMANGLED_LENGTH)
        } else if name.len() <= stack::LIBSTDCXX_LONGEST_NAME {
            built_in(name)
        } else {
            None
        }
    })
}

fn built_in(name: &[u8]) -> Option<Vec<u8>> {
    if name.len() > MAX_DEMANGLED_LENGTH {
        return None;
    }
    stack::with_enough_for(name, || itanium::demangle(name, MAX_DEMANGLED_LENGTH))
}

fn as_rust(name: &[u8]) -> Option<Vec<u8>> {
    // The older scheme is also valid C++, but for the hash that ends it: `17h`, 16 digits, `E`.
    let is_hash = |at: usize| name.get(at + 19) == Some(&b'E');
    let is_legacy = name.starts_with(b"_ZN") && name.find_iter("17h").any(is_hash);
    if !is_legacy && !name.starts_with(b"_R") {
        return None;
    }
    if name.len() > MAX_DEMANGLED_LENGTH {
        return None;
    }
    stack::with_enough_for(name, || {
        let symbol = rustc_demangle::try_demangle(str::from_utf8(name).ok()?).ok()?;
        let mut text = Bounded::default();
        write!(text, "{symbol:#}").ok()?;
        Some(text.0)
    })
}

/// Stops a demangler that has written too much.
#[derive(Default)]
struct Bounded(Vec<u8>);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.extend_from_slice(text.as_bytes());
        if self.0.len() > MAX_DEMANGLED_LENGTH { Err(fmt::Error) } else { Ok(()) }
    }
}
