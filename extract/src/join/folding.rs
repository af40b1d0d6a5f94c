//! Gives each of the functions that a linker folded into one its own rows and calls.
//!
//! With `--icf`, functions that have equal code share one address, and each keeps its symbol. Any of
//! them is a true answer there, but one function's name with another's lines is not.
//!
//! Linkers fold whole sections, which may hold several functions. Every linker leaves each section's
//! sequence of rows at the shared address, so several sequences that start together are the sign of
//! folding. A function without DWARF leaves no sign, and passes for an alias.
//!
//! gold also leaves each function's entry there. lld and mold keep
//! the address in one entry, and mark the others as discarded.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use symarc_model::stream::{Function, Place, StringId};

use super::coverage::{Claim, Item, Items};
use super::texts::Texts;
use crate::dwarf::Unit;
use crate::dwarf_names::{dwarf_names, structor_variants};

/// How many functions of one name are tried. More are copies of one function.
const MAX_NAMESAKES: usize = 64;

/// The functions that DWARF has for the code at one address.
pub(super) struct Folding<'f> {
    /// All the function symbols that start there and have a size.
    aliases: &'f [Function],
    /// Where the sequences start that hold their rows.
    section_start: u64,
    /// How many units have been added.
    unit_count: usize,
    /// By name. Of the copies of one function, only the first is listed.
    live: HashMap<StringId, Vec<Claim>>,
    /// By size and name.
    discarded: HashMap<(u64, StringId), Vec<Claim>>,
    /// How many of the first aliases are known to be [settled](Self::is_settled).
    settled_count: usize,
}

/// What DWARF has for an alias.
#[derive(Clone, Copy)]
struct Match {
    /// DWARF's name for it. `None` if that does not tell it from another function.
    name: Option<StringId>,
    claim: Claim,
}

/// Whether `units` show the sign of folding for the section that starts there.
pub(super) fn is_folded(units: &[Arc<Unit>], section_start: u64) -> bool {
    units.iter().flat_map(|unit| unit.sequences.starting_at(section_start)).nth(1).is_some()
}

impl<'f> Folding<'f> {
    pub(super) fn new(aliases: &'f [Function], section_start: u64) -> Self {
        let (unit_count, live, discarded, settled_count) = Default::default();
        Self { aliases, section_start, unit_count, live, discarded, settled_count }
    }

    /// The claim of each alias. `None` if DWARF knows none of their names.
    pub(super) fn claims(
        mut self,
        units: &[Arc<Unit>],
        texts: &mut Texts<'_>,
    ) -> Option<Vec<Claim>> {
        self.add_new(units, texts);
        let matches =
            Vec::from_iter(self.aliases.iter().map(|alias| self.match_by_name(alias, texts)));
        let mut found = matches.iter().flatten();
        let first = *found.next()?;
        // A constructor has a second name that DWARF does not know. If there is only one function
        // here, that is its name too. If there are several, nothing says whose it is.
        let is_one = found.all(|other| other.name == first.name);
        let fallback = if is_one { first.claim } else { Claim::NONE };
        Some(matches.into_iter().map(|own| own.map_or(fallback, |own| own.claim)).collect())
    }

    /// Whether `units` have a live function of each alias's name, so that no later copy would be
    /// chosen. Each call's units must start with those of the call before.
    pub(super) fn is_settled(&mut self, units: &[Arc<Unit>], texts: &mut Texts<'_>) -> bool {
        self.add_new(units, texts);
        let is_live =
            |name: &[u8]| texts.strings.find(name).is_some_and(|id| self.live.contains_key(&id));
        for alias in &self.aliases[self.settled_count..] {
            let name = texts.strings.get(alias.name);
            let is_known = self.live.contains_key(&alias.name)
                || structor_variants(name).any(|variant| is_live(&variant))
                || dwarf_names(name)
                    .into_iter()
                    .any(|each| name.starts_with(each) && is_live(each));
            if !is_known {
                return false;
            }
            self.settled_count += 1;
        }
        true
    }

    fn add_new(&mut self, units: &[Arc<Unit>], texts: &mut Texts<'_>) {
        for (number, unit) in units.iter().enumerate().skip(self.unit_count) {
            self.add(number, unit, texts);
        }
        self.unit_count = units.len();
    }

    fn add(&mut self, number: usize, unit: &Unit, texts: &mut Texts<'_>) {
        let address = self.aliases[0].address.low;
        let Some(sequences) = Sequences::at(address, self.section_start, unit, texts) else {
            return;
        };
        let item = |position| Some(Item { unit: number, position });

        for position in unit.code.starting_at(address) {
            let origin = unit.functions[position as usize].origin;
            let sequence = item(sequences.of_function(texts.start(unit, origin)));
            let claim = Claim::new(
                unit,
                origin,
                Items::Only { subprogram: item(position), sequence },
                texts,
            );
            add_namesake(self.live.entry(texts.name(unit, origin.name)).or_default(), claim);
        }
        for aliases in self.aliases.chunk_by(|a, b| a.address == b.address) {
            let size = aliases[0].address.high - address;
            let from_there =
                &unit.discarded[unit.discarded.partition_point(|each| each.size < size)..];
            for function in from_there.iter().take_while(|function| function.size == size) {
                let origin = function.origin;
                // The addresses of its inlined calls are lost. Without those, its rows would put the
                // lines of the inlined functions in this one.
                let sequence = item(sequences.of_function(texts.start(unit, origin)))
                    .filter(|_| !function.has_inlined_calls);
                let claim =
                    Claim::new(unit, origin, Items::Only { subprogram: None, sequence }, texts);
                add_namesake(
                    self.discarded.entry((size, texts.name(unit, origin.name))).or_default(),
                    claim,
                );
                if texts.inputs.limits.bytes_read.spend(1).is_err() {
                    return;
                }
            }
        }
    }

    fn match_by_name(&self, symbol: &Function, texts: &Texts<'_>) -> Option<Match> {
        if let Some(claim) = self.namesakes(symbol, symbol.name).next() {
            return Some(Match { name: Some(symbol.name), claim });
        }
        let whole_name = texts.strings.get(symbol.name);
        for name in dwarf_names(whole_name) {
            let Some(id) = texts.strings.find(name) else { continue };
            let mut namesakes = self.namesakes(symbol, id);
            let Some(first) = namesakes.next() else { continue };
            // `A::get` and `B::get` have one plain name, which then does not tell them apart. Any of
            // them may be the symbol's, and no lines are better than another's.
            let is_plain = !whole_name.starts_with(name);
            let is_ambiguous = is_plain && namesakes.any(|other| other.start != first.start);
            let (name, claim) = if is_ambiguous { (None, Claim::NONE) } else { (Some(id), first) };
            return Some(Match { name, claim });
        }
        None
    }

    /// The functions called `name` that may be the code of `symbol`, the live ones first.
    fn namesakes(&self, symbol: &Function, name: StringId) -> impl Iterator<Item = Claim> {
        let size = symbol.address.high - symbol.address.low;
        self.live.get(&name).into_iter().chain(self.discarded.get(&(size, name))).flatten().copied()
    }
}

fn add_namesake(namesakes: &mut Vec<Claim>, new: Claim) {
    let is_a_copy = namesakes.first().is_some_and(|first| first.start == new.start);
    if !is_a_copy && namesakes.len() < MAX_NAMESAKES {
        namesakes.push(new);
    }
}

/// One unit's sequences at the address.
struct Sequences {
    first: u32,
    /// If there are several, each of them by the files and the lines of its first rows there.
    by_line: BTreeMap<(usize, u32), u32>,
}

impl Sequences {
    fn at(address: u64, section_start: u64, unit: &Unit, texts: &mut Texts<'_>) -> Option<Self> {
        let all = unit.sequences.starting_at(section_start);
        // Each function of a section goes through the same sequences again.
        texts.inputs.limits.bytes_read.spend(all.clone().count()).ok()?;
        let mut sequences = Self { first: all.clone().next()?, by_line: BTreeMap::new() };
        if all.clone().nth(1).is_some() {
            for position in all {
                for (file, line) in unit.lines.sequence(position).lines_from(address) {
                    sequences
                        .by_line
                        .entry((texts.path(unit, file).position(), line))
                        .or_insert(position);
                }
            }
        }
        Some(sequences)
    }

    /// That of the function which is declared at `start`: the one whose rows follow most closely.
    fn of_function(&self, start: Place) -> u32 {
        let file = start.file.position();
        let closest = self.by_line.range((file, start.line)..=(file, u32::MAX)).next();
        closest.map_or(self.first, |(_, &position)| position)
    }
}
