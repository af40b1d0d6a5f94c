//! The one rule for whether two tables describe the same binary.
//!
//! If both have a build id, the ids decide. Otherwise the tables are of different binaries if their
//! architectures differ, or if their functions **contradict** one another: no binary could have both.
//!
//! A table may be any part of its binary's, so what it lacks proves nothing. Nor do two names for one
//! range, which may be aliases that a filter has parted.
//!
//! | one table | the other | |
//! |---|---|---|
//! | `f` at 10..20 | `g` at 20..30 | nothing to compare |
//! | `f` at 10..20 | `f` at 10..20, `g` at 20..30 | they agree |
//! | `f` at 10..20 | `g` at 18..30 | a contradiction: the ranges cross |
//! | `f` at 10..20, on line 3 | `f` at 10..20, on line 6 | a contradiction |
//!
//! | file | its job |
//! |---|---|
//! | `build_id` | Compares ids |
//! | `layout` | Compares where the functions lie, and what they are called |
//! | `name` | Compares names |
//! | `source_facts` | Compares one function's lines and inlined names |
//! | `verdict` | Says what came of it |

mod build_id;
mod layout;
mod name;
mod source_facts;
mod verdict;

use crate::{Binary, SymbolTable, Text};
pub use build_id::is_same_build;
pub(crate) use build_id::{GUID_DIGITS, fuller_id, guid, with_swapped_fields};
use layout::Layout;
use verdict::Extent;
pub use verdict::{Difference, Likeness};

impl Binary {
    /// `None` if only the functions can tell.
    fn likeness(&self, other: &Binary) -> Option<Likeness> {
        let are_known = |mine: &Text, theirs: &Text| !mine.is_empty() && !theirs.is_empty();
        if are_known(&self.build_id, &other.build_id) {
            let is_same = is_same_build(&self.build_id, &other.build_id);
            return Some(if is_same {
                Likeness::Same
            } else {
                Likeness::Different(Difference::BuildId)
            });
        }
        let (mine, theirs) = (&self.architecture, &other.architecture);
        (are_known(mine, theirs) && mine != theirs)
            .then_some(Likeness::Different(Difference::Architecture))
    }
}

impl SymbolTable {
    /// Whether `other` describes the same binary: by build id if both have one, and otherwise by
    /// whether their functions contradict one another in range, name, lines or inlined names.
    /// Either table may be filtered, and may follow either convention.
    ///
    /// ```
    /// use symarc_model::{Likeness, Symbol, SymbolTable};
    ///
    /// let table = |name, code: std::ops::Range<u64>| SymbolTable::from_iter([Symbol::new(name, code.into())]);
    /// assert_eq!(table("f", 10..20).likeness(&table("g", 20..30)), Likeness::Unknown);
    /// assert!(matches!(table("f", 10..20).likeness(&table("g", 18..30)), Likeness::Different(_)));
    /// ```
    pub fn likeness(&self, other: &SymbolTable) -> Likeness {
        Comparer::default().likeness(self, other)
    }

    /// [`likeness`](Self::likeness) to a table that has all of its binary's rows and inlines. A line or
    /// an inlined name that is not in its function there is then a contradiction, even beside others.
    pub fn likeness_to_whole(&self, whole: &SymbolTable) -> Likeness {
        let by_functions = || Layout::of(whole).compare(&Layout::of(self), Extent::Whole);
        self.binary.likeness(&whole.binary).unwrap_or_else(by_functions)
    }
}

/// Compares one table after another with a table that grows by them, in time that does not depend on
/// how far that has grown.
#[derive(Debug, Default)]
pub(crate) struct Comparer {
    /// That of the growing table. Tables that all have build ids never need it.
    layout: Option<Layout>,
}

impl Comparer {
    pub(crate) fn likeness(&mut self, growing: &SymbolTable, next: &SymbolTable) -> Likeness {
        growing.binary.likeness(&next.binary).unwrap_or_else(|| {
            let layout = self.layout.get_or_insert_with(|| Layout::of(growing));
            layout.compare(&Layout::of(next), Extent::Part)
        })
    }

    /// Notes that the growing table gains this one's symbols.
    pub(crate) fn add(&mut self, next: &SymbolTable) {
        if let Some(layout) = &mut self.layout {
            layout.add(next);
        }
    }
}
