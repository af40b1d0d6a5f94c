//! The records of some neighbouring symbols, with numbers of their own.

use symarc_model::stream::{self, StringId};
use symarc_model::{AddressRange, SymbolKind};

use super::catalog::Catalog;
use super::records::{HiddenRow, Position, Span};

/// Any thread can work one out. One thread then renumbers the parts into an index, in order.
#[derive(Default)]
pub(super) struct Part {
    /// How many more inlined instances than calls it has, with the parts of its stream before it.
    pub(super) surplus: isize,
    pub(super) catalog: Catalog,
    /// Each root is followed by the instances that lie in it.
    pub(super) instances: Vec<PartInstance>,
    /// In order of address, without the gap after the last.
    pub(super) spans: Vec<Span>,
    /// Where the last span ends.
    pub(super) end: Option<u64>,
    /// In order of their first spans.
    pub(super) hidden_rows: Vec<HiddenRow>,
    /// Every symbol, whether or not it owns an address.
    pub(super) symbols: Vec<ListedSymbol>,
}

#[derive(Clone, Copy)]
pub(super) enum PartInstance {
    Root { function: u32, symbol: AddressRange },
    Inlined { function: u32, called_from: Position },
}

#[derive(Clone, Copy)]
pub(super) struct ListedSymbol {
    pub(super) address: AddressRange,
    pub(super) name: StringId,
    pub(super) kind: SymbolKind,
    pub(super) start: stream::Place,
}

impl Part {
    /// Makes it the next part of its stream.
    pub(super) fn clear(&mut self) {
        let Self { surplus: _, catalog, instances, spans, end, hidden_rows, symbols } = self;
        catalog.clear();
        instances.clear();
        spans.clear();
        *end = None;
        hidden_rows.clear();
        symbols.clear();
    }

    /// Returns its number.
    #[inline]
    pub(super) fn add_instance(&mut self, instance: PartInstance) -> u32 {
        self.instances.push(instance);
        (self.instances.len() - 1) as u32
    }
}
