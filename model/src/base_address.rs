//! Turns addresses that count from a binary's base into the binary's own.

use crate::stream::Function;
use crate::{AddressRange, Addressing, Binary, SymbolTable};

impl Binary {
    /// Records the base address, and gives what must be added to the symbols' addresses.
    #[must_use]
    pub fn take_base_address(&mut self, base_address: u64) -> u64 {
        self.base_address = Some(base_address);
        match std::mem::take(&mut self.addressing) {
            Addressing::Relative => base_address,
            Addressing::Absolute => 0,
        }
    }
}

impl SymbolTable {
    /// Records its binary's base address. [Relative](Addressing::Relative) addresses become the
    /// binary's own.
    ///
    /// ```
    /// use symarc_model::{Addressing, Symbol, SymbolTable};
    ///
    /// let mut table = SymbolTable::from_iter([Symbol::new("main", (0x1000..0x1040).into())]);
    /// table.binary.addressing = Addressing::Relative;
    /// table.set_base_address(0x400000);
    /// assert_eq!(table.symbols[0].address.low, 0x401000);
    /// ```
    pub fn set_base_address(&mut self, base_address: u64) {
        let shift = self.binary.take_base_address(base_address);
        for symbol in &mut self.symbols {
            let calls = symbol.inlines.iter_mut().flat_map(|inline| &mut inline.calls);
            let rows = symbol.rows.iter_mut().map(|row| &mut row.address);
            let own = [&mut symbol.address, &mut symbol.section.address];
            let ranges = calls.map(|call| &mut call.address).chain(rows).chain(own);
            move_up(ranges, &mut symbol.breakpoints, shift);
        }
        move_up(self.unattached_rows.iter_mut().map(|row| &mut row.address), &mut [], shift);
    }

    /// A copy with the binary's own addresses, if it has relative ones and `other` knows their base.
    pub fn with_base_of(&self, other: &SymbolTable) -> Option<SymbolTable> {
        let is_relative = self.binary.addressing == Addressing::Relative;
        let base_address = other.binary.base_address.filter(|_| is_relative)?;
        let mut based = self.clone();
        based.set_base_address(base_address);
        Some(based)
    }
}

impl Function {
    /// Adds `shift` to each of its addresses.
    pub fn move_up(&mut self, shift: u64) {
        let calls = self.calls.iter_mut().map(|call| &mut call.address);
        let rows = self.rows.iter_mut().map(|row| &mut row.address);
        let own = [&mut self.address, &mut self.section_address];
        move_up(calls.chain(rows).chain(own), &mut self.breakpoints, shift);
    }
}

fn move_up<'a>(ranges: impl Iterator<Item = &'a mut AddressRange>, points: &mut [u64], shift: u64) {
    // A range that is not known ends before it starts.
    for range in ranges.filter(|range| range.low <= range.high) {
        (range.low, range.high) =
            (range.low.saturating_add(shift), range.high.saturating_add(shift));
    }
    for point in points {
        *point = point.saturating_add(shift);
    }
}
