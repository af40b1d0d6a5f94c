use std::borrow::{Borrow, Cow};
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::{demangle, printable};

/// A name or a path: any bytes, shared between clones, one pointer wide.
///
/// A function's name also carries its demangled text as a cache, which equality, order and hash
/// ignore. `Display` goes through [`printable`].
///
/// ```
/// let name = symarc_model::Text::from("_Z3fooi");
/// assert_eq!(name, "_Z3fooi");
/// assert_eq!(name.demangled(), b"foo(int)");
/// assert_eq!(format!("{:>10}", name.display_readable()), "  foo(int)");
/// ```
#[derive(Clone, Default)]
pub struct Text(Option<Arc<Shared>>);

struct Shared {
    bytes: Arc<[u8]>,
    demangled: OnceLock<Arc<[u8]>>,
}

impl Text {
    /// A text of more bytes than this is too costly to read once for each symbol that shares it.
    pub(crate) const LONG: usize = 4096;

    /// The bytes.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        self.0.as_ref().map_or(&[], |shared| &shared.bytes)
    }

    /// The text as a string, or `None` if it is not UTF-8. `to_string` escapes such bytes instead.
    pub fn as_str(&self) -> Option<&str> {
        str::from_utf8(self).ok()
    }

    /// The C++'s `dfunc`: what `__cxa_demangle` makes of this name, or else the name itself.
    ///
    /// Like the C++, this reads a bare type code as a type, so `f` gives `float`.
    /// [`readable`](Self::readable) does not.
    #[doc(alias = "dfunc", alias = "demangle")]
    pub fn demangled(&self) -> &[u8] {
        let Some(shared) = &self.0 else { return &[] };
        shared.demangled.get_or_init(|| {
            demangle::as_cpp(&shared.bytes).map_or_else(|| shared.bytes.clone(), Arc::from)
        })
    }

    /// The name to show to a person: see [`readable_name`](crate::readable_name).
    pub fn readable(&self) -> Cow<'_, [u8]> {
        demangle::readable_with(self, || Cow::Borrowed(self.demangled()))
    }

    /// Prints the [`readable`](Self::readable) name, through [`printable`].
    #[doc(alias = "demangle")]
    pub fn display_readable(&self) -> impl fmt::Display + '_ {
        fmt::from_fn(|f| fmt::Display::fmt(&printable(&self.readable()), f))
    }

    /// This name, with `demangled` as the answer of [`demangled`](Self::demangled).
    ///
    /// Clones that have no answer yet get this one too; an answer once given never changes.
    #[must_use]
    pub fn with_demangled(self, demangled: &Text) -> Text {
        let is_answer = match &self.0 {
            Some(shared) => {
                let answer = shared.demangled.get_or_init(|| demangled.storage());
                // To take a long answer for another only costs the small allocation below.
                std::ptr::eq(&**answer, &**demangled)
                    || (!demangled.is_long() && **answer == **demangled)
            }
            None => demangled.is_empty(),
        };
        if is_answer {
            return self;
        }
        let demangled = OnceLock::from(demangled.storage());
        Text(Some(Arc::new(Shared { bytes: self.storage(), demangled })))
    }

    pub(crate) fn is_long(&self) -> bool {
        self.len() > Self::LONG
    }

    /// A number that only this text's clones share, for as long as one of them lives.
    pub(crate) fn identity(&self) -> usize {
        self.0.as_ref().map_or(0, |shared| Arc::as_ptr(shared).addr())
    }

    /// An equal text that shares these bytes, but is no clone of this one.
    pub(crate) fn with_new_identity(&self) -> Text {
        Text(Some(Arc::new(Shared { bytes: self.storage(), demangled: OnceLock::new() })))
    }

    fn storage(&self) -> Arc<[u8]> {
        self.0.as_ref().map(|shared| shared.bytes.clone()).unwrap_or_default()
    }

    #[inline]
    fn is_clone_of(&self, other: &Text) -> bool {
        self.0.as_ref().map(Arc::as_ptr) == other.0.as_ref().map(Arc::as_ptr)
    }
}

impl From<&[u8]> for Text {
    fn from(bytes: &[u8]) -> Self {
        let share = || Arc::new(Shared { bytes: bytes.into(), demangled: OnceLock::new() });
        Text((!bytes.is_empty()).then(share))
    }
}

impl<const N: usize> From<&[u8; N]> for Text {
    fn from(bytes: &[u8; N]) -> Self {
        bytes.as_slice().into()
    }
}

impl From<Vec<u8>> for Text {
    fn from(bytes: Vec<u8>) -> Self {
        bytes.as_slice().into()
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        text.as_bytes().into()
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        text.as_bytes().into()
    }
}

impl From<&String> for Text {
    fn from(text: &String) -> Self {
        text.as_bytes().into()
    }
}

impl From<&Path> for Text {
    fn from(path: &Path) -> Self {
        path.as_os_str().as_encoded_bytes().into()
    }
}

impl From<&PathBuf> for Text {
    fn from(path: &PathBuf) -> Self {
        path.as_path().into()
    }
}

impl From<&Text> for Text {
    fn from(text: &Text) -> Self {
        text.clone()
    }
}

impl Deref for Text {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl AsRef<[u8]> for Text {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl Borrow<[u8]> for Text {
    fn borrow(&self) -> &[u8] {
        self
    }
}

impl PartialEq for Text {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.is_clone_of(other) || self.as_bytes() == other.as_bytes()
    }
}

impl Eq for Text {}

impl PartialEq<&str> for Text {
    fn eq(&self, other: &&str) -> bool {
        self.as_bytes() == other.as_bytes()
    }
}

impl Ord for Text {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        if self.is_clone_of(other) { Ordering::Equal } else { self.as_bytes().cmp(other) }
    }
}

impl PartialOrd for Text {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Text {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_bytes().hash(state);
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        printable(self).fmt(f)
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        bstr::BStr::new(self).fmt(f)
    }
}

#[cfg(feature = "arbitrary")]
impl<'a> arbitrary::Arbitrary<'a> for Text {
    fn arbitrary(input: &mut arbitrary::Unstructured<'a>) -> arbitrary::Result<Self> {
        // Short, so that one string does not use up the input that the rest of a document needs.
        let length = input.int_in_range(0..=24)?.min(input.len());
        input.bytes(length).map(Text::from)
    }
}
