//! Turns mangled C++ and Rust names into readable ones, in bounded time and on any stack.
//!
//! The **built-in** C++ demangler is the cpp_demangle crate. A program may set another one, which
//! is taken to cost what libstdc++'s does. Every C++ name gets a [`survey`] first, which says which
//! of the two can safely be given it.

mod stack;
mod survey;

use std::borrow::Cow;
use std::fmt::{self, Write};
use std::sync::OnceLock;

use bstr::ByteSlice;
use cpp_demangle::{DemangleOptions, ParseOptions};

use survey::survey;

/// A few hundred bytes of back-references can stand for gigabytes of text.
const MAX_DEMANGLED_LENGTH: usize = 256 << 10;
/// How much text another demangler may be let produce, going by bounds that are far from tight.
const MAX_EXPANSION: usize = 4 << 20;
/// The crate's defaults refuse some real template instances.
const MAX_RECURSION: u32 = 192;

type Demangler = Box<dyn Fn(&[u8]) -> Option<Vec<u8>> + Send + Sync>;

static CPP_DEMANGLER: OnceLock<Demangler> = OnceLock::new();

/// Chooses the C++ demangler for the rest of this process. Only the first call counts, and the
/// result says whether this was it.
///
/// `demangler` returns `None` for a name that it refuses. It need not bound its output: it only
/// sees names that libstdc++ is known to expand to a few megabytes at most. The built-in one
/// takes the rest.
pub fn set_cpp_demangler(
    demangler: impl Fn(&[u8]) -> Option<Vec<u8>> + Send + Sync + 'static,
) -> bool {
    CPP_DEMANGLER.set(Box::new(demangler)).is_ok()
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
    readable_with(name, || as_cpp(name).map_or(Cow::Borrowed(name), Cow::Owned))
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
    let Some(at) = name.find_byte(b'@') else { return demangled_as_cpp() };
    let (unversioned, version) = name.split_at(at);
    as_cpp(unversioned).map_or(Cow::Borrowed(name), |text| Cow::Owned([&text, version].concat()))
}

pub(crate) fn as_cpp(name: &[u8]) -> Option<Vec<u8>> {
    if name.len() > MAX_DEMANGLED_LENGTH {
        return None;
    }
    stack::with_enough_for(name, || {
        let survey = survey(name)?;
        match CPP_DEMANGLER.get() {
            Some(demangler) if survey.length_bound <= MAX_EXPANSION => {
                demangler(name).filter(|text| text.len() <= MAX_DEMANGLED_LENGTH)
            }
            _ if survey.suits_built_in => built_in(name),
            _ => None,
        }
    })
}

fn built_in(name: &[u8]) -> Option<Vec<u8>> {
    let parsing = ParseOptions::default().recursion_limit(MAX_RECURSION);
    let printing = DemangleOptions::default().recursion_limit(MAX_RECURSION);
    let symbol = cpp_demangle::Symbol::new_with_options(name, &parsing).ok()?;
    let mut text = Bounded(Vec::with_capacity(name.len().min(1024) * 3));
    symbol.structured_demangle(&mut text, &printing).ok()?;
    Some(text.0)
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
