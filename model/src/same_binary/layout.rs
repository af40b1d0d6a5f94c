//! Compares where two tables' functions lie, and what they are called.
//!
//! The symbols that start at one address are taken as one **function**, since they may be aliases.
//! A range is **exact** if it is an ELF symbol's. Other tools guess sizes, and a causal profile saves
//! a selected line as a symbol, so those ranges prove less.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{Excluded, Unbounded};

use foldhash::HashMap;

use super::name::Name;
use super::source_facts::{SourceFacts, Topic};
use super::verdict::{Difference, Extent, Likeness};
use crate::fingerprint::{Fingerprint, fingerprint, has_own_key, name_key};
use crate::{AddressRange, Binding, Convention, Symbol, SymbolKind, SymbolTable, Text};

#[derive(Debug, Default)]
pub(super) struct Layout {
    /// By their first addresses.
    functions: BTreeMap<u64, Function>,
    /// The addresses under each name that a binary can have only once.
    globals: HashMap<Fingerprint, AddressRange>,
}

#[derive(Debug, Default)]
struct Function {
    /// For messages.
    label: Text,
    names: BTreeSet<Name>,
    /// What is inlined at its first byte. The C++ saves such a name as its own if the callers are lost.
    inner_names: BTreeSet<Name>,
    has_elf_name: bool,
    /// The fingerprints under which it is in [`Layout::globals`].
    global_names: BTreeSet<Fingerprint>,
    /// Its highest end, without the C++'s extra byte.
    end: u64,
    /// The ends of its exact ranges, likewise.
    exact_ends: BTreeSet<u64>,
    /// By how much those may be too low: not every range in the C++'s convention has the extra byte.
    slack: u64,
    source: SourceFacts,
}

impl Layout {
    pub(super) fn of(table: &SymbolTable) -> Self {
        let mut layout = Self::default();
        layout.add(table);
        layout
    }

    pub(super) fn add(&mut self, table: &SymbolTable) {
        // Such a table stands for a process, whose binaries' own addresses may overlap.
        if table.has_several_binaries() {
            return;
        }
        for symbol in table.symbols.iter().filter(|symbol| is_evidence(symbol)) {
            let function = self.functions.entry(symbol.address.low).or_default();
            function.add(symbol, table.convention);
            if let Some(name) = global_name(symbol) {
                function.global_names.insert(name);
                let addresses = self.globals.entry(name).or_insert(symbol.address);
                *addresses = addresses.hull(symbol.address);
            }
        }
    }

    /// `extent` is that of `self`. The time goes by the size of `other`.
    pub(super) fn compare(&self, other: &Layout, extent: Extent) -> Likeness {
        self.try_compare(other, extent).unwrap_or_else(Likeness::Different)
    }

    fn try_compare(&self, other: &Layout, extent: Extent) -> Result<Likeness, Difference> {
        let mut agreeing = 0;
        // These have another name here.
        let mut renamed = Vec::new();
        for (&start, theirs) in &other.functions {
            let contradiction = || Difference::Layout(theirs.label.clone());
            if self.has_elsewhere(other, theirs) {
                return Err(contradiction());
            }
            match self.functions.get(&start) {
                None if self.collides_with(other, start, theirs) => return Err(contradiction()),
                None => {}
                Some(mine) if mine.differs_in_size(theirs) => return Err(contradiction()),
                Some(mine) if mine.differs_in_name(theirs) => {
                    // Without its DWARF, a binary lacks the names that the C++ takes from there.
                    let has_all_names = mine.source.has_rows() || !theirs.source.has_rows();
                    if extent == Extent::Whole && has_all_names && theirs.is_exact() {
                        return Err(contradiction());
                    }
                    renamed.push((mine, theirs));
                }
                // The linker may have folded two functions, each of which keeps its own lines.
                Some(mine) if extent == Extent::Part && !mine.shares_name_with(theirs) => {}
                Some(mine) => {
                    mine.compare_source(theirs, extent)?;
                    agreeing += 1;
                }
            }
        }

        // A filter that parts aliases mostly leaves each table with functions that the other lacks.
        let have_same_starts = || self.functions.keys().eq(other.functions.keys());
        let is_no_alias = |(mine, theirs): &&(&Function, &Function)| {
            if mine.has_elf_name && theirs.has_elf_name {
                // Otherwise it leaves little but those aliases.
                return agreeing > renamed.len();
            }
            // The C++ saves a function's aliases under one name, but a variable under any label's.
            mine.source.has_rows()
                || !(is_linker_label(&mine.label) || is_linker_label(&theirs.label))
        };
        if extent == Extent::Part
            && let Some((_, theirs)) = renamed.iter().find(is_no_alias)
            && have_same_starts()
        {
            return Err(Difference::Layout(theirs.label.clone()));
        }
        Ok(if agreeing > 0 { Likeness::Same } else { Likeness::Unknown })
    }

    /// Whether a global name of the other's function stands for other addresses here.
    fn has_elsewhere(&self, other: &Layout, theirs: &Function) -> bool {
        theirs.global_names.iter().any(|name| {
            let their_range = other.globals[name];
            // Ranges that touch may be pieces of one function.
            let is_apart =
                |mine: &AddressRange| mine.high < their_range.low || their_range.high < mine.low;
            self.globals.get(name).is_some_and(is_apart)
        })
    }

    /// Whether the other's function at `start` cannot lie beside its neighbours here. A neighbour
    /// that the other has too evidently can.
    fn collides_with(&self, other: &Layout, start: u64, theirs: &Function) -> bool {
        let is_only_here = |(start, _): &(&u64, &Function)| !other.functions.contains_key(start);
        let before = self.functions.range(..start).next_back().filter(is_only_here);
        let after = self.functions.range((Excluded(start), Unbounded)).next().filter(is_only_here);
        before.is_some_and(|(_, mine)| mine.excludes(start, theirs))
            || after.is_some_and(|(&later, mine)| theirs.excludes(later, mine))
    }
}

impl Function {
    fn add(&mut self, symbol: &Symbol, convention: Convention) {
        let own_function = symbol.own_function(convention);
        if self.names.is_empty() {
            self.label = own_function.clone();
        }
        // libbfd takes Arm's mapping symbols, such as `$d`, for names.
        let is_name = |name: &&Text| !name.is_empty() && !name.starts_with(b"$");
        let names = [&symbol.name, own_function].into_iter().filter(is_name);
        self.names.extend(names.map(|name| Name::of(name)));
        if convention == Convention::Rocprof {
            let frames =
                symbol.inlines.iter().map(|caller| &caller.function).chain([&symbol.function]);
            self.inner_names.extend(frames.map(|name| Name::of(name)));
        }
        self.has_elf_name |= !symbol.name.is_empty();

        let extra_byte = u64::from(convention == Convention::Rocprof);
        let end = symbol.address.high - extra_byte;
        self.end = self.end.max(end);
        self.slack = self.slack.max(extra_byte);
        let is_exact = is_exact(symbol, convention);
        if is_exact {
            self.exact_ends.insert(end);
        }
        self.source.add(symbol, convention, end, is_exact);
    }

    fn is_exact(&self) -> bool {
        !self.exact_ends.is_empty()
    }

    fn differs_in_size(&self, other: &Function) -> bool {
        let is_mine = |&end: &u64| {
            let near = end.saturating_sub(self.slack)..=end.saturating_add(other.slack);
            self.exact_ends.range(near).next().is_some()
        };
        self.is_exact() && other.is_exact() && !other.exact_ends.iter().any(is_mine)
    }

    fn differs_in_name(&self, other: &Function) -> bool {
        let (Some(mine), Some(theirs)) = (self.names.first(), other.names.first()) else {
            return false;
        };
        mine.is_comparable_to(*theirs) && !self.shares_name_with(other)
    }

    fn shares_name_with(&self, other: &Function) -> bool {
        !self.names.is_disjoint(&other.names)
            || !self.names.is_disjoint(&other.inner_names)
            || !other.names.is_disjoint(&self.inner_names)
    }

    /// `extent` is that of `self`.
    fn compare_source(&self, other: &Function, extent: Extent) -> Result<(), Difference> {
        if self.source.differs_in(Topic::Lines, &other.source, extent) {
            return Err(Difference::Lines(other.label.clone()));
        }
        // libbfd names an inlined function that has no linkage name after the symbol around it.
        let is_inlined = |&name: &Name| self.source.inlines(name) || other.source.inlines(name);
        if self.source.differs_in(Topic::Inlines, &other.source, extent)
            && !self.names.iter().chain(&other.names).any(is_inlined)
        {
            return Err(Difference::Inlines(other.label.clone()));
        }
        Ok(())
    }

    /// Whether no binary has both this function and a `later` one at `later_start`.
    fn excludes(&self, later_start: u64, later: &Function) -> bool {
        if self.end <= later_start {
            return false;
        }
        let are_exact = self.is_exact() && later.is_exact();
        if later.end > self.end.saturating_add(self.slack) {
            return are_exact || self.differs_in_name(later);
        }
        // Assembly may have one symbol within another, but a compiler's functions do not nest.
        are_exact && self.source.has_rows() && later.source.has_rows()
    }
}

/// Variables may overlap, a PLT stub stays in place when a program is edited, and a label or a sampled
/// frame may lie anywhere.
fn is_evidence(symbol: &Symbol) -> bool {
    let is_stub = symbol.function.ends_with(b"@plt");
    symbol.kind != SymbolKind::Data && !is_stub && symbol.address.len() > 1
}

/// Such as `__bss_start` and `_edata`.
fn is_linker_label(name: &[u8]) -> bool {
    name == b"data_start" || (name.starts_with(b"_") && !name.starts_with(b"_Z"))
}

fn is_exact(symbol: &Symbol, convention: Convention) -> bool {
    let may_be_one_line = symbol.rows.is_empty() && symbol.line != 0;
    !symbol.section.name.is_empty() || (convention == Convention::Rocprof && !may_be_one_line)
}

fn global_name(symbol: &Symbol) -> Option<Fingerprint> {
    // The C++ saves no bindings, but a program has only one entry point.
    if symbol.function == "_start" {
        return Some(fingerprint(name_key(&symbol.function)));
    }
    let is_global = symbol.binding == Binding::Global && !symbol.name.is_empty();
    (is_global && has_own_key(&symbol.name)).then(|| fingerprint(name_key(&symbol.name)))
}
