//! Compares a binary with symbols whose ranges are a binary's own.

use std::collections::{HashMap, HashSet};

use bstr::ByteSlice;
use symarc_formats::ErrorKind;
use symarc_model::{
    AddressMultirange, AddressRange, Binding, Convention, Likeness, Symbol, SymbolTable,
};

use super::evidence::{differs_in_source, is_stub};
use crate::error::{Error, Result};
use crate::{Loader, Source};

impl Loader {
    /// Whether an index, `detailed` here, has only lines and inlined names of the binary.
    pub(super) fn has_source_of_index(
        &self,
        convention: Convention,
        detailed: &SymbolTable,
        ours: &SymbolTable,
        binary: &Source,
    ) -> Result<bool> {
        if !differs_in_source(detailed, ours) {
            return Ok(true);
        }
        // The C++ reads some rows and names that we leave out.
        Ok(convention == Convention::Rocprof
            && !differs_in_source(
                detailed,
                &SymbolTable::from_source(&self.read_as_the_cpp(binary)?),
            ))
    }

    /// For a binary that has had its warnings.
    fn read_as_the_cpp(&self, binary: &Source) -> Result<SymbolTable> {
        let quiet = self.clone().on_warning(|_| {});
        quiet.extract(binary, &self.options.clone().convention(Convention::Rocprof))
    }

    /// `ours` is the binary's table, in our convention.
    pub(super) fn has_symbols(
        &self,
        saved: &SymbolTable,
        mut ours: SymbolTable,
        binary: &Source,
    ) -> Result<bool> {
        // MiniDebugInfo gives a stripped binary local functions, but none of its variables.
        let has_locals = ours.symbols.iter().any(|symbol| symbol.binding == Binding::Local);
        if !has_locals || self.is_stripped(binary)? {
            return has_exported_starts(saved, &ours);
        }
        if saved.convention != Convention::Rocprof {
            return Ok(has_named_ranges(saved, &ours) && !is_contradicted(saved, &ours));
        }

        // A range may be exact (omnitrace 1.8), converted from ours, or the C++'s own.
        let mut present: HashSet<_> = ours.symbols.iter().map(|symbol| symbol.address).collect();
        let rows = ours.symbols.iter().flat_map(|symbol| &symbol.rows);
        let row_starts: HashSet<_> = rows.map(|row| (row.address.low, row.line)).collect();
        ours.convert_to_rocprof();
        let mut code = AddressMultirange::default();
        for symbol in &ours.symbols {
            code.insert_range(symbol.address);
        }
        ours.extend(self.read_as_the_cpp(binary)?);
        present.extend(ours.symbols.iter().map(|symbol| symbol.address));
        // A causal experiment on one line saves that line's row as a symbol.
        let is_row = |each: &Symbol| {
            each.rows.is_empty() && row_starts.contains(&(each.address.low, each.line))
        };
        let sampled: HashSet<_> = saved.symbols.iter().filter_map(sampled_address).collect();
        // A sampled frame takes the first byte of such a row for itself.
        let is_rest_of_row = |each: &Symbol| {
            let start = each.address.low.wrapping_sub(1);
            sampled.contains(&start) && row_starts.contains(&(start, each.line))
        };
        let is_frame = |each: &Symbol| sampled_address(each).is_some_and(|at| code.contains(at));
        let has_ranges = saved.symbols.iter().all(|each| {
            present.contains(&each.address)
                || is_row(each)
                || is_frame(each)
                || is_rest_of_row(each)
        });
        Ok(has_ranges && !is_contradicted(saved, &ours))
    }
}

fn has_named_ranges(saved: &SymbolTable, ours: &SymbolTable) -> bool {
    let mut present = HashSet::new();
    for symbol in &ours.symbols {
        present.extend(spellings(&symbol.function).map(|name| (symbol.address, name)));
    }
    saved.symbols.iter().all(|each| present.contains(&(each.address, each.function.as_bytes())))
}

fn is_contradicted(saved: &SymbolTable, ours: &SymbolTable) -> bool {
    matches!(saved.likeness_to_whole(ours), Likeness::Different(_))
}

/// An index of a causal profile has each sampled frame as a symbol of one byte, which may lie
/// anywhere in a function.
fn sampled_address(symbol: &Symbol) -> Option<u64> {
    let AddressRange { low, high } = symbol.address;
    (high.wrapping_sub(low) == 1 && symbol.rows.is_empty()).then_some(low)
}

/// A stripped binary has lost most symbols, so only those that it still names can be compared.
fn has_exported_starts(saved: &SymbolTable, stripped: &SymbolTable) -> Result<bool> {
    let mut starts = HashSet::new();
    for symbol in stripped.symbols.iter().filter(|each| !is_stub(&each.name)) {
        starts.extend(spellings(&symbol.name).map(|name| (name, symbol.address.low)));
    }
    let exported: HashSet<_> = starts.iter().map(|&(name, _)| name).collect();
    let mut is_in_place = HashMap::new();
    for symbol in &saved.symbols {
        let name = symbol.own_function(saved.convention).as_bytes();
        let is_at_start = starts.contains(&(name, symbol.address.low));
        let is_frame = saved.convention == Convention::Rocprof && sampled_address(symbol).is_some();
        if exported.contains(name) && (is_at_start || !is_frame) {
            // Its cold part may have been saved under its name too.
            *is_in_place.entry(name).or_default() |= is_at_start;
        }
    }
    if is_in_place.is_empty() {
        let message =
            "there is no build id to compare, and the binary is stripped of the saved symbols";
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    Ok(is_in_place.into_values().all(|is_in_place: bool| is_in_place))
}

/// A name with its version and without. Release 0.1.0 saved `cfree@GLIBC_2.2.5` as `cfree`.
fn spellings(name: &[u8]) -> [&[u8]; 2] {
    [name, name.split_once_str("@").map_or(name, |(bare, _)| bare)]
}
