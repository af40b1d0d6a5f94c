//! A binary's symbols, from all that can name its code short of DWARF.
//!
//! The ELF symbol tables come first (`elf_tables`). Our convention adds MiniDebugInfo, PLT stubs and
//! Go's functions, none of which the C++ reads. A fault in one of those three costs only its own names.

mod elf_tables;
mod list;

use foldhash::HashSet;
use symarc_model::Convention;

use crate::elf::descriptors::Descriptors;
use crate::elf::{Elf, mini_debug_info, plt};
use crate::error::Result;
use crate::go::{self, GoFunctions};
use crate::options::Options;
use crate::warning::{Warning, or_warn};
pub(crate) use list::{Symbol, Symbols};

/// All that is read of a binary before its DWARF.
pub(crate) struct Named {
    pub(crate) symbols: Symbols,
    /// They also have lines and inlined calls.
    pub(crate) go: Option<GoFunctions>,
    pub(crate) warnings: Vec<Warning>,
}

pub(crate) fn read(binary: &Elf, debug: Option<&Elf>, options: &Options) -> Result<Named> {
    let files = Vec::from_iter(debug.into_iter().chain([binary]));
    let (mut symbols, mut warnings) = (Symbols::new(binary)?, Vec::new());
    let is_ours = options.convention != Convention::Rocprof;
    // The C++ takes a descriptor's address for its function's.
    let descriptors = files.iter().filter(|_| is_ours).find_map(|file| Descriptors::of(file));
    let mut add_tables =
        |file: &Elf| elf_tables::add(&mut symbols, file, options, descriptors.as_ref());
    files.iter().try_for_each(|file| add_tables(file))?;
    if !is_ours {
        return Ok(Named { symbols: symbols.sorted()?, go: None, warnings });
    }

    if !files.iter().any(|file| file.has(".symtab")) {
        let inner = mini_debug_info::read(binary);
        let added = inner.and_then(|inner| inner.map_or(Ok(()), |inner| add_tables(&inner)));
        or_warn(added, mini_debug_info::SECTION, &mut warnings);
    }
    for (address, name) in or_warn(plt::read(binary), "the PLT", &mut warnings) {
        symbols.add_global_function(address, &name)?;
    }
    let go = or_warn(GoFunctions::read(binary), go::NAME, &mut warnings);
    if let Some(go) = &go {
        let sized = symbols.list.iter().filter(|symbol| symbol.address.is_range());
        let starts = HashSet::from_iter(sized.map(|symbol| symbol.address.low));
        for (address, name) in go.names().filter(|(address, _)| !starts.contains(&address.low)) {
            symbols.add_global_function(address, name)?;
        }
    }
    Ok(Named { symbols: symbols.sorted()?, go, warnings })
}
