//! The tables that searches keep.

use once_cell::race::OnceBox;

use super::code::Code;
use super::lines::Lines;
use super::names::Names;
use crate::index::records::Tables;

/// What searches have worked out of an index. No thread waits for another here, so nor does a forked child.
#[derive(Default)]
pub(in crate::index) struct Inverse {
    code: OnceBox<Code>,
    names: OnceBox<Names>,
    lines: OnceBox<Lines>,
}

impl Inverse {
    pub(super) fn code(&self, tables: &dyn Tables<'_>) -> &Code {
        self.code.get_or_init(|| Box::new(Code::new(tables)))
    }

    pub(super) fn names(&self, tables: &dyn Tables<'_>) -> &Names {
        self.names.get_or_init(|| Box::new(Names::new(tables)))
    }

    pub(super) fn lines(&self, tables: &dyn Tables<'_>) -> &Lines {
        self.lines.get_or_init(|| Box::new(Lines::new(tables)))
    }
}
