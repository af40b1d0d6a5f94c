use std::hash::Hash;

use foldhash::{HashMap, HashSet};

use crate::{CausalProfile, Convention, Document, Error, Symbol, SymbolTable};

impl Document {
    /// Merges two tables or two profiles. An error changes nothing.
    pub fn merge(&mut self, other: &Document) -> Result<(), Error> {
        match (self, other) {
            (Self::Table(table), Self::Table(other)) => table.merge(other),
            (Self::Profile(profile), Self::Profile(other)) => profile.merge(other),
            _ => Err(Error::Unmergeable("kind: one is a symbol table, one a causal profile")),
        }
    }
}

impl CausalProfile {
    /// Appends the records of `other`. An error, and no change, if only one of the two has the
    /// layout of omnitrace 1.8: no release of the profiler could load the mix.
    pub fn merge(&mut self, other: &CausalProfile) -> Result<(), Error> {
        if self.has_early_layout().zip(other.has_early_layout()).is_some_and(|(a, b)| a != b) {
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
    pub fn merge(&mut self, other: &SymbolTable) -> Result<(), Error> {
        if self.convention != other.convention {
            return Err(Error::Unmergeable("convention: only one follows the C++'s"));
        }
        let mut binary = self.binary.clone();
        for (mine, theirs, must_agree) in [
            (&mut binary.build_id, &other.binary.build_id, Some("build id")),
            (&mut binary.architecture, &other.binary.architecture, Some("architecture")),
            (&mut binary.path, &other.binary.path, None),
        ] {
            match must_agree {
                _ if mine.is_empty() => mine.clone_from(theirs),
                Some(what) if !theirs.is_empty() && mine != theirs => {
                    return Err(Error::Unmergeable(what));
                }
                _ => {}
            }
        }
        self.binary = binary;
        self.symbols.extend_from_slice(&other.symbols);
        self.unattached_rows.extend_from_slice(&other.unattached_rows);
        self.sort();
        Ok(())
    }

    /// Sorts, and makes one symbol of contiguous pieces that agree in name, load address, function,
    /// file and line; and of copies that differ only in their rows and inlines, as scoping leaves them.
    pub fn join_pieces(&mut self) {
        self.sort();
        let convention = self.convention;
        self.symbols.dedup_by(|copy, kept| kept.absorb(copy, convention));
        let mut joined: Vec<Symbol> = Vec::with_capacity(self.symbols.len());
        let mut ending_at = HashMap::<_, usize>::default();
        for piece in &self.symbols {
            let key = |address: u64| (address, &piece.name, piece.origin());
            let place = match ending_at.remove(&key(piece.address.low)) {
                Some(before) if joined[before].merge(piece).is_ok() => {
                    joined[before].breakpoints.extend_from_slice(&piece.breakpoints);
                    before
                }
                _ => {
                    joined.push(piece.clone());
                    joined.len() - 1
                }
            };
            ending_at.insert(key(joined[place].address.high), place);
        }
        self.symbols = joined;
        self.sort();
    }
}

impl Symbol {
    /// Takes what another copy of it has besides; false, and no change, if `other` is none.
    fn absorb(&mut self, other: &Symbol, convention: Convention) -> bool {
        if self.cpp_clone() != other.cpp_clone() {
            return false;
        }
        let inlines = union(&self.inlines, &other.inlines);
        // There the order of inlines is the stack, which two different parts of it do not tell.
        if convention == Convention::Rocprof && inlines != self.inlines && inlines != other.inlines
        {
            return false;
        }
        self.inlines = inlines;
        self.breakpoints = union(&self.breakpoints, &other.breakpoints);
        self.breakpoints.sort_unstable();
        self.rows = union(&self.rows, &other.rows);
        self.rows.sort_by_key(|row| row.address.low);
        true
    }
}

/// The longer list, so that its order holds, and then what only the other has.
fn union<T: Clone + Eq + Hash>(a: &[T], b: &[T]) -> Vec<T> {
    let (longer, shorter) = if a.len() >= b.len() { (a, b) } else { (b, a) };
    let known: HashSet<&T> = longer.iter().collect();
    longer.iter().chain(shorter.iter().filter(|item| !known.contains(item))).cloned().collect()
}
