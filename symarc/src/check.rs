//! Compares saved symbols with a binary, to learn whether they are stale.
//!
//! The rule is that of [`SymbolTable::likeness`]. Since a binary has all its symbols, where a table may
//! be a part, a saved symbol that the binary lacks is evidence here too.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use bstr::ByteSlice;
use symarc_formats::ErrorKind;
use symarc_model::{
    AddressMultirange, AddressRange, Binding, Convention, Difference, Likeness, Symbol, SymbolKind,
    SymbolTable, is_same_build,
};

use crate::error::{Error, Result};
use crate::{Examination, Index, Loader, Source};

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
}

impl Loader {
    /// Whether `saved` still belongs to `binary`: by build id, or failing that by its functions.
    ///
    /// A table does not say whether it comes from another tool's file, whose ranges are rough. So for
    /// a source of any kind, prefer [`check_examined`](Self::check_examined).
    pub fn check(&self, saved: &SymbolTable, binary: &Source) -> Result<Verdict, Error> {
        self.verdict(saved, None, seems_exact(saved), binary)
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
        self.verdict(&found.table, found.index.as_ref(), is_exact, binary)
    }

    /// `saved` is the outline of `index`, if that is given.
    fn verdict(
        &self,
        saved: &SymbolTable,
        index: Option<&Index>,
        is_exact: bool,
        binary: &Source,
    ) -> Result<Verdict> {
        let identity = binary.elf_identity()?;
        let (saved_id, id) = (&saved.binary.build_id, &identity.build_id);
        if !saved_id.is_empty() && !id.is_empty() {
            let is_stale = !is_same_build(saved_id, id);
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
            let has_same_source = index.is_none()
                || !differs_in_source(&detailed, &ours)
                || self.has_source_as_the_cpp_reads_it(saved, &detailed, binary)?;
            self.has_symbols(saved, ours, binary)? && has_same_source
        } else {
            let shift = shift_to_named_starts(saved, &ours, identity.base_address)?;
            shift.is_some_and(|shift| !differs_in_source(&moved_up(detailed, shift), &ours))
        };
        Ok(Verdict { is_stale: !belongs, evidence: Evidence::Ranges })
    }

    /// An index in the C++'s convention may have rows and names that ours leaves out.
    fn has_source_as_the_cpp_reads_it(
        &self,
        outline: &SymbolTable,
        detailed: &SymbolTable,
        binary: &Source,
    ) -> Result<bool> {
        Ok(outline.convention == Convention::Rocprof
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
    fn has_symbols(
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

/// For a table whose ranges are rough, or have been compared already.
fn differs_in_source(saved: &SymbolTable, ours: &SymbolTable) -> bool {
    let likeness = saved.likeness_to_whole(ours);
    matches!(likeness, Likeness::Different(Difference::Lines(_) | Difference::Inlines(_)))
}

fn moved_up(mut table: Cow<'_, SymbolTable>, shift: u64) -> Cow<'_, SymbolTable> {
    if shift == 0 {
        return table;
    }
    for symbol in table.to_mut() {
        let calls = symbol.inlines.iter_mut().flat_map(|inline| &mut inline.calls);
        let rows = symbol.rows.iter_mut().map(|row| &mut row.address);
        for range in calls.map(|call| &mut call.address).chain(rows).chain([&mut symbol.address]) {
            *range = range.moved_to(range.low.wrapping_add(shift));
        }
    }
    table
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

/// A PLT stub stays in place when a program is edited, so it is no evidence.
fn is_stub(name: &[u8]) -> bool {
    name.ends_with(b"@plt")
}

/// A name with its version and without. Release 0.1.0 saved `cfree@GLIBC_2.2.5` as `cfree`.
fn spellings(name: &[u8]) -> [&[u8]; 2] {
    [name, name.split_once_str("@").map_or(name, |(bare, _)| bare)]
}

/// Whether the symbols seem to come from a binary or from the C++, rather than from another tool's file.
///
/// No such file has sections. An index's symbols have neither sections nor rows, but it names its
/// binary, which of the others only a Breakpad file does.
fn seems_exact(saved: &SymbolTable) -> bool {
    let has_sections = saved.symbols.iter().any(|each| !each.section.name.is_empty());
    let has_rows = saved.symbols.iter().any(|each| !each.rows.is_empty());
    let is_like_an_index = !has_rows && !saved.binary.path.is_empty();
    saved.convention == Convention::Rocprof || has_sections || is_like_an_index
}

/// Other tools guess sizes, spell some names their own way, and may count from the binary's base. So
/// this asks only that each name which both have starts at the same address in both. It gives what
/// must be added to the saved addresses for that, or `None` if nothing helps.
fn shift_to_named_starts(
    saved: &SymbolTable,
    ours: &SymbolTable,
    base_address: u64,
) -> Result<Option<u64>> {
    let is_code = |symbol: &&Symbol| symbol.kind != SymbolKind::Data && !is_stub(&symbol.function);
    let mut starts = HashMap::<&[u8], HashSet<u64>>::new();
    for symbol in ours.symbols.iter().filter(is_code) {
        for name in [symbol.name.as_bytes(), symbol.name.demangled()] {
            starts.entry(name).or_default().insert(symbol.address.low);
        }
    }

    for shift in [0, base_address] {
        let mut is_in_place = HashMap::new();
        for symbol in saved.symbols.iter().filter(is_code) {
            if let Some(starts) = starts.get(symbol.function.as_bytes()) {
                // Its other pieces may have been saved under its name too.
                let start = symbol.address.low.wrapping_add(shift);
                *is_in_place.entry(&symbol.function).or_default() |= starts.contains(&start);
            }
        }
        if is_in_place.is_empty() {
            let message = "there is no build id to compare, and the binary has none of the names";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        if is_in_place.into_values().all(|is_in_place: bool| is_in_place) {
            return Ok(Some(shift));
        }
    }
    Ok(None)
}
