//! Merges tables of one binary, and causal profiles.
//!
//! The tables that are merged may each hold a part of one symbol, in two ways:
//!
//! - **Copies** have the same range, and differ only in their rows, inlines and breakpoints.
//!   Scoping a table by source file leaves those.
//! - **Pieces** are ranges of one function, each of which ends where the next one starts.
//!
//! | file | its job |
//! |---|---|
//! | `copies` | Joins the copies of a symbol |
//! | `runs`, `run_items` | Tell which records of profiles are of one run |
//! | `merger` | Merges many documents |

mod copies;
mod crowd;
mod merger;
mod run_items;
mod runs;

use foldhash::HashMap;

use crate::same_binary::{Comparer, fuller_id};
use crate::stand_ins::StandIns;
use crate::{
    Addressing, Binary, CausalProfile, Document, Error, Likeness, Record, Symbol, SymbolKind,
    SymbolTable, Text,
};
use copies::join_copies;
pub use merger::Merger;
use runs::Tidying;
pub use runs::{ItemCount, Runs};

const DIFFERENT_KINDS: Error =
    Error::Unmergeable("kind: one is a symbol table, one a causal profile");

impl Document {
    /// Merges two tables or two profiles. An error changes nothing.
    ///
    /// This goes through both each time. To merge many, use a [`Merger`].
    pub fn merge(&mut self, other: &Document) -> Result<(), Error> {
        match (self, other) {
            (Self::Table(table), Self::Table(other)) => table.merge(other),
            (Self::Profile(profile), Self::Profile(other)) => profile.merge(other),
            _ => Err(DIFFERENT_KINDS),
        }
    }
}

impl CausalProfile {
    /// Adds the records of `other`, so that each [run](Runs) has one record, with each of its
    /// experiments and samples once.
    ///
    /// An error, and no change, if only one of the two has the layout of omnitrace 1.8: no release of
    /// the profiler could load the mix.
    pub fn merge(&mut self, other: &CausalProfile) -> Result<(), Error> {
        self.check_layout(other)?;
        let records = std::mem::take(&mut self.records).into_iter().chain(other.records.clone());
        add_records(self, &mut Runs::default(), records);
        Ok(())
    }

    fn check_layout(&self, other: &CausalProfile) -> Result<(), Error> {
        if let Some(theirs) = other.has_early_layout()
            && self.has_early_layout() == Some(!theirs)
        {
            return Err(Error::Unmergeable("layout: only one is from omnitrace 1.8 or 1.9"));
        }
        Ok(())
    }
}

/// Counts the repeats. `profile` has one record for each of `runs`, in their order.
fn add_records(
    profile: &mut CausalProfile,
    runs: &mut Runs,
    records: impl IntoIterator<Item = Record>,
) -> ItemCount {
    let (mut repeats, mut untidy) = (ItemCount::default(), HashMap::<usize, Tidying>::default());
    for record in records {
        let addition = runs.add_record(&record);
        repeats += addition.repeats;
        match profile.records.get_mut(addition.run) {
            Some(known) => addition.apply(known, record, untidy.entry(addition.run).or_default()),
            None => profile.records.push(record),
        }
    }
    for (run, tidying) in untidy {
        tidying.finish(&mut profile.records[run]);
    }
    repeats
}

impl SymbolTable {
    /// Adds the symbols of another table of the same binary, and sorts.
    ///
    /// Exact duplicates are dropped. An error, and no change, if the tables differ in convention or
    /// describe [different binaries](Self::likeness). Call [`join_pieces`](Self::join_pieces) after the
    /// last merge. To merge many tables, use a [`Merger`].
    ///
    /// Relative addresses get the base address that the other table knows. If it knows none, a function
    /// must start at the same address in both.
    pub fn merge(&mut self, other: &SymbolTable) -> Result<(), Error> {
        if let Some(other) = other.with_base_of(self) {
            return self.merge(&other);
        }
        if let Some(mut based) = self.with_base_of(other) {
            return based.merge(other).map(|()| *self = based);
        }
        self.binary = self.common_binary(other, &mut Comparer::default())?;
        self.symbols.extend_from_slice(&other.symbols);
        self.unattached_rows.extend_from_slice(&other.unattached_rows);
        StandIns::during(self, Self::sort);
        Ok(())
    }

    /// Sorts, and makes one symbol of contiguous pieces that agree in name, load address, function,
    /// file and line; and of copies that differ only in their rows and inlines, as scoping leaves them.
    pub fn join_pieces(&mut self) {
        StandIns::during(self, |table| {
            table.sort();
            table.symbols = join_copies(std::mem::take(&mut table.symbols), table.convention);
            table.symbols = join_contiguous(&table.symbols);
            table.sort();
        });
    }

    /// What the two tables together say about their binary; an error if they disagree.
    fn common_binary(&self, other: &SymbolTable, comparer: &mut Comparer) -> Result<Binary, Error> {
        if self.convention != other.convention {
            return Err(Error::Unmergeable("convention: only one follows the C++'s"));
        }
        if let Likeness::Different(difference) = comparer.likeness(self, other) {
            return Err(Error::OtherBinary(difference));
        }
        let (mine, theirs) = (&self.binary, &other.binary);
        let first_known = |a: &Text, b: &Text| if a.is_empty() { b.clone() } else { a.clone() };
        let build_id = fuller_id(&mine.build_id, &theirs.build_id).clone();
        // The other ids go with the build id that they were stated for.
        let has_my_ids =
            build_id == mine.build_id && (build_id != theirs.build_id || !mine.debug_id.is_empty());
        let ids = if has_my_ids { mine } else { theirs };
        Ok(Binary {
            path: first_known(&mine.path, &theirs.path),
            build_id,
            architecture: first_known(&mine.architecture, &theirs.architecture),
            name: first_known(&mine.name, &theirs.name),
            system: first_known(&mine.system, &theirs.system),
            debug_id: ids.debug_id.clone(),
            code_id: ids.code_id.clone(),
            base_address: mine.base_address.or(theirs.base_address),
            addressing: self.common_addressing(other)?,
        })
    }

    /// For tables of which neither can give the other its base.
    fn common_addressing(&self, other: &SymbolTable) -> Result<Addressing, Error> {
        if self.binary.addressing == other.binary.addressing || other.is_empty() {
            Ok(self.binary.addressing)
        } else if self.is_empty() {
            Ok(other.binary.addressing)
        } else if self.has_a_start_of(other) {
            // That shows the base to be 0.
            Ok(Addressing::Absolute)
        } else {
            Err(Error::Unmergeable(
                "addressing: only one counts from the base address, which neither records",
            ))
        }
    }

    /// Whether a named function starts at the same address in both.
    fn has_a_start_of(&self, other: &SymbolTable) -> bool {
        let mut names_at = HashMap::<u64, Vec<_>>::default();
        for symbol in other.iter().filter(|symbol| symbol.kind != SymbolKind::Data) {
            names_at.entry(symbol.address.low).or_default().push(&symbol.function);
        }
        self.iter().filter(|symbol| !symbol.function.is_empty()).any(|symbol| {
            let mut names = names_at.get(&symbol.address.low).into_iter().flatten();
            names.any(|name| name.demangled() == symbol.function.demangled())
        })
    }
}

/// Makes one symbol of each run of pieces among these sorted symbols.
fn join_contiguous(symbols: &[Symbol]) -> Vec<Symbol> {
    let mut joined: Vec<Symbol> = Vec::with_capacity(symbols.len());
    // The position in `joined` of each function's symbol that ends at a given address.
    let mut ending_at = HashMap::<_, usize>::default();
    for piece in symbols {
        let key = |address: u64| (address, &piece.name, piece.origin());
        let position = match ending_at.remove(&key(piece.address.low)) {
            Some(before) if joined[before].merge(piece).is_ok() => {
                joined[before].breakpoints.extend_from_slice(&piece.breakpoints);
                before
            }
            _ => {
                joined.push(piece.clone());
                joined.len() - 1
            }
        };
        ending_at.insert(key(joined[position].address.high), position);
    }
    joined
}
