//! A binary as the flags need it read.
//!
//! An index keeps one name for each function, one path for each file and one line for each address. So
//! `--functions=short`, `--relativenames` and `--skip-line-zero` need a *special* reading of the DWARF.
//! They change only frames: variables and symbols' names still come from the *usual* one.

use symarc::{BinaryName, Error};

use super::flags::Args;
use crate::drop_in::modules::{Modules, Prepared};

pub(super) struct Reader {
    usual: Modules,
    special: Option<Modules>,
    /// Only the usual reading shows which lines are approximate.
    compares_lines: bool,
}

/// The addresses that a batch of requests asks of one binary.
#[derive(Default)]
pub(super) struct Asked {
    pub(super) code: Vec<u64>,
    pub(super) data: Vec<u64>,
}

pub(super) struct Readings {
    pub(super) usual: Prepared,
    special: Option<Prepared>,
}

impl Reader {
    pub(super) fn new(args: &Args) -> Self {
        let usual = Modules::new(args.extract_options(), args.memory_budget(), !args.no_debuginfod);
        let special = args.special_options().map(|options| usual.with_options(options));
        Self { usual, special, compares_lines: args.skip_line_zero }
    }

    pub(super) fn prepare(&mut self, name: &BinaryName, asked: &Asked) -> Result<Readings, Error> {
        let needs_code = self.special.is_none() || self.compares_lines;
        let code = if needs_code { &asked.code[..] } else { &[] };
        let usual = self.usual.prepare(name, &[code, &asked.data].concat())?;
        let special = self.special.as_mut().map(|special| special.prepare(name, &asked.code));
        Ok(Readings { usual, special: special.transpose()? })
    }
}

impl Readings {
    pub(super) fn for_frames(&self) -> &Prepared {
        self.special.as_ref().unwrap_or(&self.usual)
    }
}
