//! Adds a profile's sampled frames to its symbols, so that an index answers at them.
//!
//! From omnitrace 1.10 on, a sample is not a symbol but a *sampled frame*: one address of the
//! process, with the stack of inlined functions there and the *module* (the program or library)
//! that held it. A symbol in the C++'s convention has the same stack for its first byte, so each
//! frame becomes a symbol of one byte. An index lets a symbol that starts later answer for its own
//! addresses only, so a function around the frame keeps its other answers.
//!
//! An index describes one binary, and the addresses of two binaries overlap. Only the frames of
//! the module that the experiments *selected* are taken, since the symbols are that module's.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    AddressRange, CausalProfile, Record, SampleInfo, SampledFrame, Symbol, SymbolTable, Text,
};

/// What an index of a profile is built from. See [`CausalProfile::lookup_table`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LookupTable {
    /// The profile's symbols, and a symbol of one byte for each sampled frame that adds to them.
    pub table: SymbolTable,
    /// How many sampled frames could not be given an address of the binary, or a sure name.
    pub left_out_frames: usize,
}

impl CausalProfile {
    /// The samples that are frames. [`symbol_table`](Self::symbol_table) has none of them.
    pub fn sampled_frames(&self) -> impl Iterator<Item = &SampledFrame> {
        self.records.iter().flat_map(Record::sampled_frames)
    }

    /// Its [`symbol_table`](Self::symbol_table), with the sampled frames of the same binary.
    ///
    /// A frame is left out if it is of another module or of none, if it has no function, or if
    /// another frame names another function at its address.
    ///
    /// Symbols of [several binaries](crate::Document::has_several_modules) get the addresses of the
    /// process instead, and no frames.
    pub fn lookup_table(&self) -> LookupTable {
        let mut left_out_frames = self.sampled_frames().count();
        if self.has_several_binaries() {
            return LookupTable { table: self.process_table(), left_out_frames };
        }
        let frames_by_address = frames_by_address(self);
        let mut table = self.symbol_table();
        let mut sweep = Sweep { ahead: &mut table.symbols, covered_to: 0, added: Vec::new() };
        for (&address, frames) in &frames_by_address {
            let Some(frame) = best_of(frames) else { continue };
            let is_next_byte_sampled = frames_by_address.contains_key(&(address + 1));
            if sweep.add(frame, address, is_next_byte_sampled) {
                left_out_frames -= frames.len();
            }
        }
        let mut added = sweep.added;
        table.symbols.append(&mut added);
        table.sort();
        LookupTable { table, left_out_frames }
    }
}

/// Goes through the symbols in order of address, and fits the frames in among them.
struct Sweep<'a> {
    /// The symbols that do not start below the last frame.
    ahead: &'a mut [Symbol],
    /// The highest end of the other symbols.
    covered_to: u64,
    /// The symbols that were made of frames.
    added: Vec<Symbol>,
}

impl Sweep<'_> {
    /// Says whether the frame's address now has its answer, or had one as good.
    fn add(&mut self, frame: &SampledFrame, address: u64, is_next_byte_sampled: bool) -> bool {
        self.advance_to(address);
        let count = self.ahead.partition_point(|symbol| symbol.address.low == address);
        let (starting_here, later) = self.ahead.split_at_mut(count);

        let is_covered = self.covered_to > address || !starting_here.is_empty();
        let has_only_a_name = frame.line == 0 && frame.inlines.is_empty();
        let is_known = starting_here.iter().any(|symbol| already_answers(symbol, frame));
        if is_known || (is_covered && has_only_a_name) {
            return true;
        }

        // Of the symbols that start together the longest answers, so these must start one byte
        // later. That is not done if they would then hide what starts at that byte.
        let next_byte = address + 1;
        let is_next_byte_taken = is_next_byte_sampled
            || later.first().is_some_and(|symbol| symbol.address.low == next_byte);
        if !starting_here.is_empty() && is_next_byte_taken {
            return false;
        }
        for symbol in starting_here {
            if symbol.address.high > next_byte {
                symbol.address.low = next_byte;
            } else {
                *symbol = as_symbol(frame, address);
            }
        }
        self.added.push(as_symbol(frame, address));
        true
    }

    fn advance_to(&mut self, address: u64) {
        let count = self.ahead.partition_point(|symbol| symbol.address.low < address);
        let (passed, ahead) = std::mem::take(&mut self.ahead).split_at_mut(count);
        self.ahead = ahead;
        for symbol in passed {
            self.covered_to = self.covered_to.max(symbol.address.high);
        }
    }
}

impl Record {
    pub(crate) fn sampled_frames(&self) -> impl Iterator<Item = &SampledFrame> {
        self.samples.iter().filter_map(|sample| match &sample.info {
            SampleInfo::Frame(frame) => Some(frame),
            SampleInfo::Symbol(_) => None,
        })
    }
}

/// The frames of the binary that have a function, by their addresses in it.
fn frames_by_address(profile: &CausalProfile) -> BTreeMap<u64, Vec<&SampledFrame>> {
    let mut by_address: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let Some(module) = SelectedModule::of(profile) else { return by_address };
    for frame in profile.sampled_frames() {
        if let Some(address) = module.address_of(frame)
            && !frame.function.is_empty()
        {
            by_address.entry(address).or_default().push(frame);
        }
    }
    by_address
}

/// The module that the profile's symbols are of. Each run loads it at another address.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct SelectedModule<'a> {
    name: &'a Text,
    /// It is linked for the addresses that it runs at, so nothing is subtracted from them.
    has_fixed_addresses: bool,
}

impl<'a> SelectedModule<'a> {
    /// `None` if there are several such modules, or if no frame is known to be of the one.
    fn of(profile: &'a CausalProfile) -> Option<Self> {
        let has_selections = profile.experiments().any(|each| each.selection.info.is_valid());
        let mut candidates = BTreeSet::new();
        for record in &profile.records {
            let mut selections = record.experiments.iter().map(|each| &each.selection.info);
            let selected = selections.find(|symbol| symbol.is_valid());
            for frame in record.sampled_frames().filter(|frame| frame.module.address != 0) {
                let (name, start) = (&frame.module.name, frame.module.address);
                let has_fixed_addresses = match selected {
                    Some(symbol) if symbol.load_address == start => false,
                    // A program with fixed addresses lies below every library.
                    Some(symbol) if symbol.load_address == 0 && start <= symbol.address.low => true,
                    None if !has_selections => false,
                    _ => continue,
                };
                candidates.insert(Self { name, has_fixed_addresses });
            }
        }
        let only = candidates.pop_first()?;
        candidates.is_empty().then_some(only)
    }

    fn address_of(self, frame: &SampledFrame) -> Option<u64> {
        let module = &frame.module;
        // No range can hold the last address, since a range's end lies past it.
        if module.address == 0 || module.name != *self.name || frame.address == u64::MAX {
            return None;
        }
        let offset = frame.address.checked_sub(module.address)?;
        Some(if self.has_fixed_addresses { frame.address } else { offset })
    }
}

/// Of the frames at one address, the one that says the most. `None` if they differ in their
/// function, as when the program was rebuilt between two runs.
fn best_of<'a>(frames: &[&'a SampledFrame]) -> Option<&'a SampledFrame> {
    let best = *frames.iter().max_by_key(|frame| (frame.line != 0, frame.inlines.len()))?;
    frames.iter().all(|frame| frame.function == best.function).then_some(best)
}

/// Whether a symbol that starts at the frame's address has the stack there. The selection of a
/// whole function does. That of a single line is saved without rows or callers, and may name a
/// row that a later one overrides.
fn already_answers(symbol: &Symbol, frame: &SampledFrame) -> bool {
    let is_whole_function = !symbol.rows.is_empty() || !symbol.inlines.is_empty();
    let has_same_place = symbol.file == frame.file && symbol.line == frame.line;
    is_whole_function
        || (symbol.function == frame.function && has_same_place && frame.inlines.is_empty())
}

fn as_symbol(frame: &SampledFrame, address: u64) -> Symbol {
    Symbol {
        address: AddressRange { low: address, high: address + 1 },
        function: frame.function.clone(),
        file: frame.file.clone(),
        line: frame.line,
        inlines: frame.inlines.clone(),
        ..Symbol::default()
    }
}
