//! Where a join gets its units from.

use std::fmt;
use std::sync::Arc;

use crate::dwarf::{Origin, Unit};
use crate::error::Error;

/// Gives a binary's units as they are needed. It decides which of them are kept.
pub trait Units {
    /// What [`Extractor::unit`](crate::Extractor::unit) gives for this number.
    fn unit(&mut self, number: usize) -> Result<Arc<Unit>, Error>;

    /// What [`Extractor::variables`](crate::Extractor::variables) gives.
    fn variables(&mut self) -> Result<Arc<Variables>, Error>;
}

/// Where a binary's variables are declared. Any unit may declare any of them, and nothing says which.
pub struct Variables {
    units: Vec<Unit>,
    /// In order of address, each with the positions of its unit and of itself in that unit.
    by_address: Vec<(u64, u32, u32)>,
}

impl Variables {
    /// `units` are in the order of the file.
    pub(crate) fn new<'a>(units: impl Iterator<Item = &'a Unit>) -> Self {
        let units = Vec::from_iter(
            units.filter(|unit| !unit.variables.is_empty()).map(Unit::only_variables),
        );
        let mut by_address = Vec::new();
        for (position, unit) in (0..).zip(&units) {
            let variables = unit.variables.iter().zip(0..);
            by_address.extend(variables.map(|(&(address, _), number)| (address, position, number)));
        }
        by_address.sort_unstable();
        Self { units, by_address }
    }

    /// How many bytes of memory they take.
    pub fn memory(&self) -> usize {
        self.units.iter().map(|unit| unit.memory()).sum::<usize>() + size_of_val(&*self.by_address)
    }

    /// The first declaration of the variable at `address`.
    pub(super) fn at(&self, address: u64) -> Option<(&Unit, Origin)> {
        let first = self.by_address.partition_point(|variable| variable.0 < address);
        let &(_, unit, number) =
            self.by_address.get(first).filter(|variable| variable.0 == address)?;
        let unit = &self.units[unit as usize];
        Some((unit, unit.variables[number as usize].1))
    }
}

impl fmt::Debug for Variables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Variables").field("count", &self.by_address.len()).finish()
    }
}
