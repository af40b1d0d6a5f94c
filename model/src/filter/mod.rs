mod apply;
mod judge;
mod profile;
mod settings;
mod translate;
mod whole_frames;

use std::ops::BitOr;

use fancy_regex::{BytesMode, Regex, RegexBuilder};
use serde::{Deserialize, Serialize};

use crate::Error;

/// Compiling recurses for each nested group, further than a small thread's stack allows.
const STACK_TO_COMPILE: usize = 2 << 20;

/// Whether a filter keeps what it finds or drops it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FilterMode {
    /// Passes a text in which the expression is found.
    #[default]
    Include,
    /// Passes a text in which it is not.
    Exclude,
}

/// What a filter applies to. Scopes combine with `|`.
///
/// ```
/// use symarc_model::Scope;
///
/// assert!((Scope::SOURCE | Scope::FUNCTION).intersects(Scope::SOURCE));
/// ```
#[doc(alias = "filter_scope")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scope(u8);

impl Scope {
    /// The C++'s default. Nothing asks for it, so such a filter has no effect.
    pub const UNIVERSAL: Self = Self(1);
    /// The paths of binaries.
    pub const BINARY: Self = Self(2);
    /// Source places: `file` and `file:line`.
    pub const SOURCE: Self = Self(4);
    /// Demangled function names.
    pub const FUNCTION: Self = Self(8);

    /// The scope with the C++'s bits.
    pub const fn from_bits(bits: u8) -> Self {
        Self(bits)
    }

    /// The C++'s bits.
    pub const fn bits(self) -> u8 {
        self.0
    }

    /// Whether the two share a bit.
    pub const fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for Scope {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// A regular expression that includes or excludes binaries, sources or functions.
///
/// The expression is libstdc++'s ECMAScript dialect. It is compiled once, and searched for
/// anywhere in a text's bytes.
///
/// ```
/// use symarc_model::{FilterMode, Scope, ScopeFilter};
///
/// let own_code = ScopeFilter::new(FilterMode::Exclude, Scope::FUNCTION, "^std::")?;
/// assert!(own_code.passes(b"mesh::refine()")?);
/// assert!(!own_code.passes(b"std::terminate()")?);
/// # Ok::<(), symarc_model::Error>(())
/// ```
///
/// Through serde, as in a file of settings, that filter is
/// `{"mode": "exclude", "scopes": ["function"], "expressions": ["^std::"]}`.
#[doc(alias = "scope_filter")]
#[derive(Clone, Debug)]
pub struct ScopeFilter {
    mode: FilterMode,
    scope: Scope,
    /// The expressions as they were given. Each one numbers its own groups from 1.
    alternatives: Vec<Vec<u8>>,
    /// The alternatives, joined by `|`.
    expression: Vec<u8>,
    regex: Regex,
}

impl ScopeFilter {
    /// Compiles a filter; an error if the expression is malformed.
    pub fn new(
        mode: FilterMode,
        scope: Scope,
        expression: impl AsRef<[u8]>,
    ) -> Result<Self, Error> {
        Self::any_of(mode, scope, [expression])
    }

    /// Compiles a filter that finds any one of several expressions.
    pub fn any_of(
        mode: FilterMode,
        scope: Scope,
        expressions: impl IntoIterator<Item = impl AsRef<[u8]>>,
    ) -> Result<Self, Error> {
        let expressions: Vec<Vec<u8>> =
            expressions.into_iter().map(|each| each.as_ref().to_vec()).collect();
        stacker::maybe_grow(STACK_TO_COMPILE, 4 * STACK_TO_COMPILE, || {
            Self::compile(mode, scope, expressions)
        })
    }

    fn compile(mode: FilterMode, scope: Scope, alternatives: Vec<Vec<u8>>) -> Result<Self, Error> {
        let mut groups = 0;
        let mut translate = |expression: &Vec<u8>| {
            translate::from_ecmascript(expression, &mut groups)
                .map_err(|reason| Error::Pattern { expression: expression.clone(), reason })
        };
        let translated = alternatives.iter().map(&mut translate).collect::<Result<Vec<_>, _>>()?;
        let expression = alternatives.join(&b'|');
        match RegexBuilder::new(&translated.join("|")).bytes_mode(BytesMode::Ascii).build() {
            Ok(regex) => Ok(Self { mode, scope, alternatives, expression, regex }),
            Err(error) => Err(Error::Pattern { expression, reason: error.to_string() }),
        }
    }

    /// Include or exclude.
    pub fn mode(&self) -> FilterMode {
        self.mode
    }

    /// What it applies to.
    pub fn scope(&self) -> Scope {
        self.scope
    }

    /// The expression as given; several are joined by `|`.
    pub fn expression(&self) -> &[u8] {
        &self.expression
    }

    /// Whether `text` passes. An error if a lookahead or a back-reference needs more than a
    /// million steps of backtracking.
    #[doc(alias = "operator()")]
    pub fn passes(&self, text: &[u8]) -> Result<bool, Error> {
        match self.regex.is_match(text) {
            Ok(found) => Ok(found == (self.mode == FilterMode::Include)),
            Err(error) => Err(Error::Pattern {
                expression: self.expression.clone(),
                reason: error.to_string(),
            }),
        }
    }

    /// Whether `text` passes every one of `filters` that shares a bit with `scope`.
    #[doc(alias = "satisfies_filter")]
    pub fn all_pass<'a>(
        filters: impl IntoIterator<Item = &'a ScopeFilter>,
        scope: Scope,
        text: &[u8],
    ) -> Result<bool, Error> {
        for filter in filters {
            if filter.scope.intersects(scope) && !filter.passes(text)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl PartialEq for ScopeFilter {
    fn eq(&self, other: &Self) -> bool {
        (self.mode, self.scope, &self.expression) == (other.mode, other.scope, &other.expression)
    }
}

impl Eq for ScopeFilter {}
