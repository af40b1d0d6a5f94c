use foldhash::HashMap;

use crate::{CausalProfile, Document, Error, Symbol, SymbolTable};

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

    /// Sorts, and makes one symbol of contiguous pieces that agree in name, load address,
    /// function, file and line.
    pub fn join_pieces(&mut self) {
        self.sort();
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
