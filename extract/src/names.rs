//! Gathers a binary's symbols from all that can name its code, short of DWARF.
//!
//! The ELF symbol tables come first. Our convention adds MiniDebugInfo, PLT stubs and Go's functions,
//! none of which the C++ reads. A fault in one of those three costs only its own names.

use symarc_model::Convention;
use symarc_model::stream::{Function, Strings};

use crate::Warning;
use crate::elf::{self, CodeMap, Elf, mini_debug_info, plt};
use crate::error::{Error, Result};
use crate::go::{self, GoFunctions};

pub(crate) struct Names<'a> {
    /// In order of address.
    pub(crate) symbols: Vec<Function>,
    /// They also have lines and inlined calls.
    pub(crate) go: Option<GoFunctions<'a>>,
    pub(crate) warnings: Vec<Warning>,
}

/// `files` are the debug file, if there is one, and `binary`.
pub(crate) fn read<'a>(
    binary: &Elf<'a>,
    files: &[&Elf<'_>],
    convention: Convention,
    strings: &mut Strings,
) -> Result<Names<'a>> {
    let mut warnings = Vec::new();
    let mut symbols = elf::symbols::read(files, convention, strings)?;
    if convention == Convention::Rocprof {
        return Ok(Names { symbols, go: None, warnings });
    }
    if files.iter().all(|file| file.stored_size(".symtab") == 0) {
        let read = with_mini_debug_info(binary, files, strings);
        symbols = or_warn(read, mini_debug_info::SECTION, &mut warnings).unwrap_or(symbols);
    }
    symbols.extend(or_warn(plt::read(binary, strings), "the PLT", &mut warnings));

    let go = or_warn(GoFunctions::read(binary, strings), go::NAME, &mut warnings);
    if let Some(go) = &go {
        let code = CodeMap::new(binary, &[], strings);
        symbols.extend(go.missing_symbols(&symbols, &code));
    }
    symbols.sort_by_key(|symbol| symbol.address);
    Ok(Names { symbols, go, warnings })
}

/// The symbols of `files` and of the binary's MiniDebugInfo, if it has any.
fn with_mini_debug_info(
    binary: &Elf<'_>,
    files: &[&Elf<'_>],
    strings: &mut Strings,
) -> Result<Option<Vec<Function>>> {
    let Some(bytes) = mini_debug_info::read(binary)? else { return Ok(None) };
    let inner = Elf::parse(&bytes)?;
    elf::symbols::read(&[files, &[&inner]].concat(), Convention::Symarc, strings).map(Some)
}

/// What was read of the table `name`, or else nothing and a warning.
pub(crate) fn or_warn<T: Default>(read: Result<T>, name: &str, warnings: &mut Vec<Warning>) -> T {
    read.unwrap_or_else(|error| {
        let reason = match error {
            Error::Damaged(reason) => reason,
            other => other.to_string(),
        };
        warnings.push(Warning::DamagedTable { name: name.to_owned(), reason });
        T::default()
    })
}
