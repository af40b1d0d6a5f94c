//! What one partial reading of a binary leaves for the next.

use std::fmt;
use std::path::PathBuf;

use symarc_model::Convention;
use symarc_model::stream::{Function, Strings};

use crate::elf::Elf;
use crate::error::Result;
use crate::names::{self, Names};
use crate::{Warning, dwarf};

/// The work of [`Extractor::read_around`](crate::Extractor::read_around) that does not depend on the
/// addresses: the symbols, the inflated sections, and the units that have been parsed.
///
/// Start from the default, and use it for one binary with one set of options. It holds at most 1 GiB
/// of inflated sections for each file, and otherwise no more than a reading of the whole binary does.
#[derive(Default)]
pub struct Carryover {
    /// The paths and the sizes of the debug files that the rest was read from.
    pub(crate) companions: Vec<(PathBuf, usize)>,
    pub(crate) symbols: Option<(Vec<Function>, Vec<Warning>)>,
    /// The names and the paths of the symbols and of the units.
    pub(crate) strings: Strings,
    pub(crate) dwarf: dwarf::Memo,
}

impl Carryover {
    /// As [`names::read`], which is called only once unless the binary is Go's.
    pub(crate) fn names<'a>(
        &mut self,
        binary: &Elf<'a>,
        files: &[&Elf<'_>],
        convention: Convention,
    ) -> Result<Names<'a>> {
        if let Some((symbols, warnings)) = self.symbols.clone() {
            return Ok(Names { symbols, go: None, warnings });
        }
        let names = names::read(binary, files, convention, &mut self.strings)?;
        if names.go.is_none() {
            self.symbols = Some((names.symbols.clone(), names.warnings.clone()));
        }
        Ok(names)
    }
}

impl fmt::Debug for Carryover {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Carryover").finish_non_exhaustive()
    }
}
