//! The sink that builds an index.
//!
//! Functions arrive in order of their first addresses, and pass through four steps:
//!
//! 1. Of those that start together, `owners` picks the ones that may own any address.
//! 2. They are laid over the earlier ones in an `overlay`, so the symbol that starts last owns an
//!    address. The overlay gives out *pieces*: ranges that have one owner. A symbol that another
//!    interrupts, as a second entry point may, owns several pieces.
//! 3. At a symbol's first piece, `answers` works out its frames at each address, with `instances`.
//! 4. `spans` cuts those answers to the piece, and gives them to the writer of the layout.

mod answers;
mod instances;
pub(super) mod overlay;
pub(super) mod owners;
mod spans;

use std::mem;

use symarc_model::stream::{self, Function, FunctionSink, Provenance, StringId, Strings};
use symarc_model::{AddressRange, SymbolKind};

use super::records::SymbolRecord;
use super::v2::Writer;
use crate::error::{Error, Result};
use answers::Answers;
use overlay::{Overlay, extent};
use owners::{Rivals, is_label};
use spans::Spans;

#[derive(Default)]
pub(super) struct IndexBuilder {
    /// Every symbol so far, whether or not it owns an address.
    symbols: Vec<ListedSymbol>,
    /// The address where the latest function starts, and the best of those that start there.
    latest_start: u64,
    rivals: Rivals,
    overlay: Overlay<Owner>,
    spans: Spans,
    writer: Writer,
}

struct ListedSymbol {
    address: AddressRange,
    name: StringId,
    kind: SymbolKind,
    start: stream::Place,
}

/// A symbol that may own some of the addresses to come.
struct Owner {
    function: Function,
    /// Worked out at its first piece, since it may never get one.
    answers: Option<Answers>,
}

impl FunctionSink for IndexBuilder {
    type Output = Vec<u8>;
    type Error = Error;

    fn add(&mut self, function: Function, strings: &Strings) -> Result<()> {
        let Function { address, name, kind, start, .. } = function;
        if address.low < self.latest_start {
            let (name, latest) = (strings.text(name), self.latest_start);
            return Err(Error::malformed(format_args!(
                "the functions are out of order: {name} at {:#x} follows one at {latest:#x}",
                address.low
            )));
        }
        if address.low > self.latest_start {
            self.advance_to(address.low)?;
        }
        if extent(address).is_range() {
            self.symbols.push(ListedSymbol { address, name, kind, start });
            let is_inside_another = !self.overlay.is_empty();
            if !(is_inside_another && is_label(&function)) {
                self.rivals.add(function, strings);
            }
        }
        Ok(())
    }

    fn finish(mut self, provenance: Provenance, strings: &Strings) -> Result<Vec<u8>> {
        self.advance_to(u64::MAX)?;
        self.spans.add_gap(&mut self.writer);

        self.symbols.sort_by_key(|symbol| (symbol.address, strings.get(symbol.name)));
        let mut symbols = Vec::with_capacity(self.symbols.len());
        for &ListedSymbol { address, name, kind, start } in &self.symbols {
            let function = self.writer.catalog.function(name, start);
            let start = self.writer.catalog.place(start).source_line();
            symbols.push(SymbolRecord { address, function, kind, start });
        }
        symbols.dedup();
        self.writer.finish(&symbols, &provenance, strings)
    }
}

impl IndexBuilder {
    /// Adds the spans below `address`, which no function that is still to come can change.
    fn advance_to(&mut self, address: u64) -> Result<()> {
        for function in mem::take(&mut self.rivals).into_winners() {
            self.overlay.lay(extent(function.address), Owner { function, answers: None });
        }
        while let Some((piece, owner)) = self.overlay.next_piece(address) {
            let answers = match owner.answers.take() {
                Some(answers) => answers,
                None => Answers::new(&owner.function, &mut self.writer)?,
            };
            self.spans.add_piece(piece, &answers, &mut self.writer);
            owner.answers = Some(answers);
        }
        self.latest_start = address;
        Ok(())
    }
}
