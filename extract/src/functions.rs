//! Joins ELF symbols and DWARF into the functions of our convention.

use std::ops::Range;

use symarc_model::stream::{Function, FunctionSink, Place, Provenance, Row, StringId, Strings};
use symarc_model::{AddressRange, Binding, SymbolKind, Visibility};

use crate::coverage::{Claim, Coverage, Items};
use crate::elf::CodeMap;
use crate::error::Result;
use crate::focus::Focus;
use crate::folding::Folding;
use crate::threads::Threads;

/// Functions pass from one thread to the other in batches of about this many rows and calls.
const BATCH_COST: usize = 4096;
/// A function with no rows and no calls takes as much memory as this many of them.
const COST_OF_A_FUNCTION: usize = 8;

/// A binary's functions. Each gets its rows and its inlined calls only when its turn comes.
pub(crate) struct Functions {
    /// In order of address.
    symbols: Vec<Function>,
    /// One for each symbol.
    claims: Vec<Claim>,
    /// Runs of positions in those two lists.
    batches: Vec<Range<usize>>,
    coverage: Coverage,
    strings: Strings,
    threads: Threads,
}

impl Functions {
    /// `symbols` are in order of address.
    pub(crate) fn new(
        mut symbols: Vec<Function>,
        coverage: Coverage,
        code: &CodeMap,
        focus: Option<&Focus>,
        strings: Strings,
        threads: Threads,
    ) -> Result<Self> {
        symbols.extend(known_only_to_dwarf(&symbols, &coverage, code));
        symbols.sort_by_key(|symbol| symbol.address);
        give_sizes(&mut symbols);
        if let Some(focus) = focus {
            symbols.retain(|symbol| focus.overlaps(symbol.address));
        }

        let (claims, costs) = claims(&symbols, &coverage, &strings, threads)?;
        Ok(Self { symbols, claims, batches: batches(&costs), coverage, strings, threads })
    }

    pub(crate) fn stream_into<S: FunctionSink>(
        self,
        mut sink: S,
        provenance: Provenance,
    ) -> Result<S::Output, S::Error> {
        let Self { symbols, claims, batches, coverage, strings, threads } = self;
        let fill_batch = |batch: &Range<usize>| {
            Vec::from_iter(
                batch.clone().map(|each| filled(&symbols[each], &claims[each], &coverage)),
            )
        };
        threads.pipe(&batches, fill_batch, |functions| {
            functions.into_iter().try_for_each(|function| sink.add(function, &strings))
        })?;
        threads.free_during((coverage, symbols, claims), || sink.finish(provenance, &strings))
    }
}

/// The functions whose symbols were stripped, or that never had one.
fn known_only_to_dwarf(symbols: &[Function], coverage: &Coverage, code: &CodeMap) -> Vec<Function> {
    let mut found = Vec::new();
    let mut symbols = symbols.iter().map(|symbol| symbol.address).peekable();
    let mut covered_to = 0;
    for (range, origin) in coverage.functions() {
        while let Some(before) = symbols.next_if(|symbol| symbol.low <= range.low) {
            covered_to = covered_to.max(before.high).max(before.low.saturating_add(1));
        }
        if covered_to > range.low || origin.name == StringId::EMPTY {
            continue;
        }
        let Some(section) = code.section(range.low) else { continue };
        let high = symbols.peek().map_or(range.high, |next| next.low.min(range.high));
        let mut function = Function::new(origin.name, AddressRange { low: range.low, high });
        function.kind = SymbolKind::Function;
        function.binding = Binding::Local;
        function.visibility = Visibility::Default;
        function.section_name = section.name;
        function.section_address = section.address;
        found.push(function);
    }
    found
}

/// Code of size 0 runs to the next symbol, but not out of its section or a variable that it is in.
///
/// In a function that has a size, even at its first byte, it is a *label* and stays a single address.
/// It may be a place in assembly code, or an empty function that got the next one's address.
fn give_sizes(symbols: &mut [Function]) {
    let (mut function_end, mut variable_end) = (0, 0);
    let mut groups = symbols.chunk_by_mut(|a, b| a.address.low == b.address.low).peekable();
    while let Some(group) = groups.next() {
        let next_start = groups.peek().map_or(u64::MAX, |next| next[0].address.low);
        // Of the symbols that start together, those that have a size come first.
        for symbol in group {
            let AddressRange { low, high } = symbol.address;
            if low < high && symbol.kind == SymbolKind::Function {
                function_end = function_end.max(high);
            } else if low < high {
                variable_end = variable_end.max(high);
            } else if function_end <= low {
                let end =
                    if variable_end > low { next_start.min(variable_end) } else { next_start };
                symbol.address.high = end.min(symbol.section_address.high);
            }
        }
    }
}

/// The DWARF that describes each of the `symbols`, and what it costs to copy.
fn claims(
    symbols: &[Function],
    coverage: &Coverage,
    strings: &Strings,
    threads: Threads,
) -> Result<(Vec<Claim>, Vec<usize>)> {
    const GROUPS_PER_TASK: usize = 512;
    let folding = Folding::new(&coverage.units, strings);
    let budget = coverage.budget();
    let groups = Vec::from_iter(symbols.chunk_by(|a, b| a.address.low == b.address.low));
    let tasks = Vec::from_iter(groups.chunks(GROUPS_PER_TASK));
    let results: Vec<Result<_>> = threads.map(&tasks, |groups| {
        let mut claims = Vec::new();
        for together in *groups {
            add_claims(together, coverage, &folding, &mut claims);
        }
        let mut costs = Vec::with_capacity(claims.len());
        for claim in &claims {
            let cost = coverage.cost(claim);
            budget.spend(cost)?;
            costs.push(cost);
        }
        Ok((claims, costs))
    });

    let (mut claims, mut costs) =
        (Vec::with_capacity(symbols.len()), Vec::with_capacity(symbols.len()));
    for result in results {
        let (more_claims, more_costs) = result?;
        claims.extend(more_claims);
        costs.extend(more_costs);
    }
    Ok((claims, costs))
}

/// Adds the claims of symbols that start together.
fn add_claims(
    together: &[Function],
    coverage: &Coverage,
    folding: &Folding<'_>,
    claims: &mut Vec<Claim>,
) {
    let has_code =
        |symbol: &&Function| symbol.kind == SymbolKind::Function && symbol.address.is_range();
    let aliases = Vec::from_iter(together.iter().filter(has_code));
    let mut folded = folding.claims(&aliases).into_iter().flatten();
    for symbol in together {
        claims.push(if has_code(&symbol) {
            folded.next().unwrap_or_else(|| coverage.claim(symbol.address))
        } else if symbol.kind == SymbolKind::Function {
            // The DWARF at a label describes the function that it is in.
            Claim { address: symbol.address, origin: None, items: Items::NONE }
        } else {
            let origin = coverage.variable_at(symbol.address.low);
            Claim { address: symbol.address, origin, items: Items::NONE }
        });
    }
}

fn batches(costs: &[usize]) -> Vec<Range<usize>> {
    let mut batches = Vec::new();
    let (mut start, mut cost_so_far) = (0, 0);
    for (position, cost) in costs.iter().enumerate() {
        cost_so_far += COST_OF_A_FUNCTION + cost;
        if cost_so_far >= BATCH_COST || position + 1 == costs.len() {
            batches.push(start..position + 1);
            (start, cost_so_far) = (position + 1, 0);
        }
    }
    batches
}

/// Adds what DWARF knows to what the ELF symbol says.
fn filled(symbol: &Function, claim: &Claim, coverage: &Coverage) -> Function {
    let mut function = symbol.clone();
    function.rows = coverage.rows(claim);
    function.breakpoints = breakpoints(&function.rows);
    coverage.add_inlines(claim, &mut function);

    let declared = claim.origin.map(|origin| origin.start);
    let first_row = function.rows.first().map(|row| row.place);
    let is_known = |place: &Place| place.file != StringId::EMPTY && place.line != 0;
    if let Some(start) = declared.filter(is_known).or(first_row.filter(is_known)) {
        function.start = Place::on_line(start.file, start.line);
    }
    function
}

/// gcc marks no prologue's end. Debuggers then take the function's second row, and so do we.
fn breakpoints(rows: &[Row]) -> Vec<u64> {
    let marked = rows.iter().filter(|row| row.flags & Row::PROLOGUE_END != 0);
    let mut addresses: Vec<u64> = marked.map(|row| row.address.low).collect();
    addresses.dedup();
    if addresses.is_empty()
        && let Some(row) = rows.get(1).or(rows.first())
    {
        addresses.push(row.address.low);
    }
    addresses
}
