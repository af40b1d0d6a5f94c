//! The modules of a causal profile.
//!
//! Each record is a run. Its sampled frames, if it has any, give the names of its modules.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;

use super::in_process;
use super::overlaps::{self, InRun};
use crate::{CausalProfile, Convention, Record, SampleInfo, SampledFrame, Symbol, SymbolTable};

impl CausalProfile {
    /// Runs are taken to be of one binary unless their modules' names or their functions differ.
    pub(crate) fn has_several_binaries(&self) -> bool {
        let mut names = BTreeSet::new();
        for record in &self.records {
            let modules = modules_with_symbols(record);
            if modules.len() > 1 {
                return true;
            }
            names.extend(modules.into_values().flatten());
        }
        let mut symbols = Vec::from_iter(self.symbols_in_runs());
        symbols.sort_by_key(|(_, symbol)| symbol.address);
        names.len() > 1 || overlaps::groups(&symbols).any(overlaps::is_disputed)
    }

    /// Its symbols at their process addresses, but for those where two runs disagree.
    pub(crate) fn process_table(&self) -> SymbolTable {
        let moved = self.symbols_in_runs().map(|(run, symbol)| (run, in_process(symbol)));
        let moved = Vec::from_iter(moved);
        let mut symbols = Vec::from_iter(moved.iter().map(|(run, symbol)| (*run, symbol)));
        symbols.sort_by_key(|(_, symbol)| symbol.address);
        let agreed = overlaps::groups(&symbols).filter(|group| !overlaps::is_disputed(group));
        let agreed = agreed.flatten().map(|&(_, symbol)| symbol.clone());
        let mut table = SymbolTable::new(Convention::Rocprof, agreed.collect());
        table.sort();
        table
    }

    pub(super) fn retain_module(&mut self, load_address: u64) {
        let has_symbols = self.symbols_in_runs().any(|(_, each)| each.load_address == load_address);
        let is_sampled = self.sampled_frames().any(|frame| starts_at(frame, load_address));
        if (has_symbols || !is_sampled) && !self.has_several_binaries() {
            return;
        }
        let wanted = WantedBinary::at(load_address, self);
        let kept = Vec::from_iter(self.records.iter().map(|record| wanted.load_address_in(record)));
        let names = BTreeSet::from_iter(wanted.names.into_iter().map(<[u8]>::to_vec));

        for (record, kept) in self.records.iter_mut().zip(kept) {
            let is_kept = |symbol: &Symbol| Some(symbol.load_address) == kept;
            record.experiments.retain(|experiment| is_kept(&experiment.selection.info));
            record.samples.retain(|sample| match &sample.info {
                SampleInfo::Symbol(symbol) => is_kept(symbol),
                SampleInfo::Frame(frame) => names.contains(module_name(frame)),
            });
        }
    }

    fn symbols_in_runs(&self) -> impl Iterator<Item = InRun<'_>> {
        let runs = self.records.iter().enumerate();
        runs.flat_map(|(run, record)| symbols_of(record).map(move |symbol| (run, symbol)))
    }
}

/// The binary at a load address, and what it is known by in the runs that have it elsewhere.
struct WantedBinary<'a> {
    load_address: u64,
    names: BTreeSet<&'a [u8]>,
    /// Its symbols' first addresses and functions.
    starts: BTreeSet<(u64, &'a [u8])>,
}

impl<'a> WantedBinary<'a> {
    fn at(load_address: u64, profile: &'a CausalProfile) -> Self {
        let sampled = profile.sampled_frames().filter(|frame| starts_at(frame, load_address));
        let records = profile.records.iter();
        let selected =
            records.filter_map(|record| *modules_with_symbols(record).get(&load_address)?);
        let symbols = profile.records.iter().flat_map(symbols_of);
        let symbols = symbols.filter(|symbol| symbol.load_address == load_address);
        Self {
            load_address,
            names: sampled.map(module_name).chain(selected).collect(),
            starts: symbols.map(start_of).collect(),
        }
    }

    /// Where this run has it. `None` if the run has no symbols of it, or if that is in doubt.
    fn load_address_in(&self, record: &Record) -> Option<u64> {
        let modules = modules_with_symbols(record);
        if modules.contains_key(&self.load_address) {
            return Some(self.load_address);
        }
        let is_it = |symbol: &&Symbol| match modules[&symbol.load_address] {
            Some(name) if !self.names.is_empty() => self.names.contains(name),
            _ => self.starts.contains(&start_of(symbol)),
        };
        let mut candidates = symbols_of(record).filter(is_it).map(|symbol| symbol.load_address);
        let first = candidates.next()?;
        candidates.all(|other| other == first).then_some(first)
    }
}

/// The load addresses of a run's symbols, each with its module's name if a sampled frame gives it.
fn modules_with_symbols(record: &Record) -> BTreeMap<u64, Option<&[u8]>> {
    let mut modules = BTreeMap::from_iter(symbols_of(record).map(|each| (each.load_address, None)));
    let fixed_symbol = symbols_of(record).find(|symbol| symbol.load_address == 0);
    for frame in record.sampled_frames().filter(|frame| frame.module.address != 0) {
        let start = frame.module.address;
        // A program with fixed addresses lies below every library.
        let is_fixed = fixed_symbol.is_some_and(|symbol| start <= symbol.address.low);
        if let Some(name) = modules.get_mut(if is_fixed { &0 } else { &start }) {
            *name = Some(module_name(frame));
        }
    }
    modules
}

fn symbols_of(record: &Record) -> impl Iterator<Item = &Symbol> {
    let sampled = record.samples.iter().filter_map(|sample| match &sample.info {
        SampleInfo::Symbol(symbol) => Some(symbol),
        SampleInfo::Frame(_) => None,
    });
    let selected = record.experiments.iter().map(|experiment| &experiment.selection.info);
    selected.chain(sampled).filter(|symbol| symbol.is_valid())
}

fn start_of(symbol: &Symbol) -> (u64, &[u8]) {
    (symbol.address.low, &symbol.function)
}

/// A module address of 0 stands for "not known".
fn starts_at(frame: &SampledFrame, load_address: u64) -> bool {
    load_address != 0 && frame.module.address == load_address
}

/// Without its folder, since a program is named as it was typed.
fn module_name(frame: &SampledFrame) -> &[u8] {
    frame.module.name.rsplit_str("/").next().unwrap_or_default()
}
