//! Merges tables of one binary, and causal profiles.
//!
//! The tables that are merged may each hold a part of one symbol, in two ways:
//!
//! - **Copies** have the same range, and differ only in their rows, inlines and breakpoints.
//!   Scoping a table by source file leaves those.
//! - **Pieces** are ranges of one function, each of which ends where the next one starts.

mod copies;

use foldhash::HashMap;

use crate::stand_ins::StandIns;
use crate::{Binary, CausalProfile, Document, Error, Symbol, SymbolTable, Text};
use copies::join_copies;

/// A table that is appended to takes at least this many further items between two sorts.
const MIN_ROOM: usize = 1024;
const DIFFERENT_KINDS: Error =
    Error::Unmergeable("kind: one is a symbol table, one a causal profile");

impl Document {
    /// Merges two tables or two profiles. An error changes nothing.
    ///
    /// This sorts a table each time. To merge many, use [`append`](Self::append).
    pub fn merge(&mut self, other: &Document) -> Result<(), Error> {
        match (self, other) {
            (Self::Table(table), Self::Table(other)) => table.merge(other),
            (Self::Profile(profile), Self::Profile(other)) => profile.merge(other),
            _ => Err(DIFFERENT_KINDS),
        }
    }

    /// Like [`merge`](Self::merge), but leaves a table in no particular order, so that the time for
    /// any number of documents is in proportion to their size.
    ///
    /// After the last one, call [`SymbolTable::join_pieces`] or [`SymbolTable::sort`].
    pub fn append(&mut self, other: Document) -> Result<(), Error> {
        match (self, other) {
            (Self::Table(table), Self::Table(other)) => table.append(other),
            (Self::Profile(profile), Self::Profile(other)) => profile.merge(&other),
            _ => Err(DIFFERENT_KINDS),
        }
    }
}

impl CausalProfile {
    /// Appends the records of `other`. An error, and no change, if only one of the two has the
    /// layout of omnitrace 1.8: no release of the profiler could load the mix.
    pub fn merge(&mut self, other: &CausalProfile) -> Result<(), Error> {
        if let Some(theirs) = other.has_early_layout()
            && self.has_early_layout() == Some(!theirs)
        {
            return Err(Error::Unmergeable("layout: only one is from omnitrace 1.8 or 1.9"));
        }
        self.records.extend_from_slice(&other.records);
        Ok(())
    }
}

impl SymbolTable {
    /// Adds the symbols of another table of the same binary, and sorts.
    ///
    /// Exact duplicates are dropped. An error, and no change, if the tables differ in convention,
    /// build id or architecture. Call [`join_pieces`](Self::join_pieces) after the last merge.
    /// To merge many tables, use [`Document::append`].
    pub fn merge(&mut self, other: &SymbolTable) -> Result<(), Error> {
        self.binary = self.common_binary(other)?;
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

    fn append(&mut self, mut other: SymbolTable) -> Result<(), Error> {
        self.binary = self.common_binary(&other)?;
        // Dropping duplicates before a list has to grow keeps many equal tables from piling up.
        // Each list then gets room for as many items as were sorted, so that sorting stays rare.
        if !has_room(&self.symbols, other.symbols.len())
            || !has_room(&self.unattached_rows, other.unattached_rows.len())
        {
            StandIns::during(self, Self::sort);
            let room = (self.symbols.len() + self.unattached_rows.len()).max(MIN_ROOM);
            self.symbols.reserve(room + other.symbols.len());
            self.unattached_rows.reserve(room + other.unattached_rows.len());
        }
        self.symbols.append(&mut other.symbols);
        self.unattached_rows.append(&mut other.unattached_rows);
        Ok(())
    }

    /// What the two tables together say about their binary; an error if they disagree.
    fn common_binary(&self, other: &SymbolTable) -> Result<Binary, Error> {
        if self.convention != other.convention {
            return Err(Error::Unmergeable("convention: only one follows the C++'s"));
        }
        let (mine, theirs) = (&self.binary, &other.binary);
        let disagree = |a: &Text, b: &Text| !a.is_empty() && !b.is_empty() && a != b;
        if disagree(&mine.build_id, &theirs.build_id) {
            return Err(Error::Unmergeable("build id"));
        }
        if disagree(&mine.architecture, &theirs.architecture) {
            return Err(Error::Unmergeable("architecture"));
        }
        let first_known = |a: &Text, b: &Text| if a.is_empty() { b.clone() } else { a.clone() };
        Ok(Binary {
            path: first_known(&mine.path, &theirs.path),
            build_id: first_known(&mine.build_id, &theirs.build_id),
            architecture: first_known(&mine.architecture, &theirs.architecture),
        })
    }
}

fn has_room<T>(list: &Vec<T>, further_items: usize) -> bool {
    list.capacity() - list.len() >= further_items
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
