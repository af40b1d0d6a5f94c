//! Compares saved symbols with a binary, to learn whether they are stale.
//!
//! The rule is that of [`SymbolTable::likeness`]. Since a binary has all its symbols, where a table may
//! be a part, a saved symbol that the binary lacks is evidence here too.
//!
//! | file | compares, where a build id is missing |
//! |---|---|
//! | `exact` | Symbols that came from a binary or from the C++ |
//! | `rough` | Those of another tool's file |
//!
//! Where the ids match, `shift` still asks whether the addresses are the binary's.

mod evidence;
mod exact;
mod rough;
mod shift;

use std::borrow::Cow;

use symarc_extract::Identity;
use symarc_formats::ErrorKind;
use symarc_model::{Addressing, Convention, SymbolTable, is_same_build};

use crate::error::{Error, Result};
use crate::{Examination, Index, Loader, Source, SourceKind};
pub(crate) use shift::is_shifted;

/// Whether saved symbols still belong to a binary.
///
/// ```no_run
/// use symarc::{Loader, Source};
///
/// let loader = Loader::new();
/// let saved = loader.table(Source::open("app.json")?)?;
/// if loader.check(&saved, &Source::open("app")?)?.is_stale {
///     eprintln!("app.json is from another build");
/// }
/// # Ok::<(), symarc::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verdict {
    /// They do not.
    pub is_stale: bool,
    /// What was compared.
    pub evidence: Evidence,
}

/// What a [`Verdict`] rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Evidence {
    /// Both have a build id.
    BuildId,
    /// Whether the binary has each saved symbol's range, with the same lines and inlined names where
    /// both have those. Of a stripped binary, only the exported symbols are compared. Another tool's
    /// ranges are compared only by the starts of the functions whose names the binary has.
    Ranges,
    /// The build ids match, but the addresses are shifted, and the file does not tell its readers so.
    BaseAddress,
}

impl Evidence {
    /// `build id`, `ranges` or `base address`.
    pub fn name(self) -> &'static str {
        match self {
            Self::BuildId => "build id",
            Self::Ranges => "ranges",
            Self::BaseAddress => "base address",
        }
    }
}

/// The symbols that are checked.
struct Subject<'a> {
    /// It is the outline of `index`, if that is given.
    table: &'a SymbolTable,
    index: Option<&'a Index>,
    is_exact: bool,
    /// Whether their file says that its addresses count from the base.
    says_relative: bool,
}

impl Loader {
    /// Whether `saved` still belongs to `binary`: by build id, or failing that by its functions.
    ///
    /// A table does not say whether it comes from another tool's file, whose ranges are rough. So for
    /// a source of any kind, prefer [`check_examined`](Self::check_examined).
    pub fn check(&self, saved: &SymbolTable, binary: &Source) -> Result<Verdict, Error> {
        let says_relative = saved.binary.addressing == Addressing::Relative;
        let saved =
            Subject { table: saved, index: None, is_exact: seems_exact(saved), says_relative };
        self.verdict(&saved, binary)
    }

    /// [`check`](Self::check), for what [`examine`](Self::examine) found in a source.
    ///
    /// ```no_run
    /// use symarc::{Loader, Source};
    ///
    /// let loader = Loader::new();
    /// let found = loader.examine(Source::open("app.sym")?)?;
    /// assert!(!loader.check_examined(&found, &Source::open("app")?)?.is_stale);
    /// # Ok::<(), symarc::Error>(())
    /// ```
    pub fn check_examined(&self, found: &Examination, binary: &Source) -> Result<Verdict, Error> {
        let is_exact = found.has_exact_ranges.unwrap_or_else(|| seems_exact(&found.table));
        // No other reader of GSYM sees what ours say of that.
        let says_relative =
            found.table.binary.addressing == Addressing::Relative && found.kind != SourceKind::Gsym;
        let (table, index) = (&found.table, found.index.as_ref());
        self.verdict(&Subject { table, index, is_exact, says_relative }, binary)
    }

    fn verdict(&self, subject: &Subject<'_>, binary: &Source) -> Result<Verdict> {
        let &Subject { table: saved, index, is_exact, says_relative } = subject;
        let identity = binary.elf_identity()?;
        let (saved_id, id) =
            (&saved.binary.build_id, hex::encode(identity.build_id.as_deref().unwrap_or_default()));
        if !saved_id.is_empty() && !id.is_empty() {
            let is_stale = !is_same_build(saved_id, id.as_bytes());
            if !is_stale && !says_relative && self.has_shifted(saved, &identity, binary)? {
                return Ok(Verdict { is_stale: true, evidence: Evidence::BaseAddress });
            }
            return Ok(Verdict { is_stale, evidence: Evidence::BuildId });
        }
        if saved.symbols.is_empty() {
            return Err(Error::new(
                ErrorKind::Unsupported,
                "there is no build id and no symbol to compare",
            ));
        }
        let ours = self.extract(binary, &self.options.clone().convention(Convention::Symarc))?;
        let detailed =
            index.map_or(Cow::Borrowed(saved), |index| Cow::Owned(SymbolTable::from_source(index)));
        let belongs = if is_exact {
            (index.is_none()
                || self.has_source_of_index(saved.convention, &detailed, &ours, binary)?)
                && self.has_symbols(saved, ours, binary)?
        } else {
            rough::belongs(saved, detailed, &ours, says_relative.then_some(identity.base_address))?
        };
        Ok(Verdict { is_stale: !belongs, evidence: Evidence::Ranges })
    }

    fn has_shifted(
        &self,
        saved: &SymbolTable,
        identity: &Identity,
        binary: &Source,
    ) -> Result<bool> {
        if let Some(is_shifted) = is_shifted(saved, identity) {
            return Ok(is_shifted);
        }
        let names = self.options.clone().convention(Convention::Symarc).lines(false).inlines(false);
        let ours = self.extract(binary, &names)?;
        let fits = |shift| rough::has_named_starts(saved, &ours, shift) == Some(true);
        Ok(!fits(0) && fits(identity.base_address))
    }
}

/// Whether the symbols seem to come from a binary or from the C++, rather than from another tool's file.
///
/// No such file has sections. An index's symbols have neither sections nor rows, but it names its
/// binary, which of the others only a Breakpad file does.
fn seems_exact(saved: &SymbolTable) -> bool {
    let has_sections = saved.symbols.iter().any(|each| !each.section.name.is_empty());
    let has_rows = saved.symbols.iter().any(|each| !each.rows.is_empty());
    let is_like_an_index = !has_rows && !saved.binary.path.is_empty();
    let is_absolute = saved.binary.addressing == Addressing::Absolute;
    is_absolute && (saved.convention == Convention::Rocprof || has_sections || is_like_an_index)
}
