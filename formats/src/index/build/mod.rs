//! The sink that works out the records of an index.
//!
//! Functions arrive in order of their first addresses, and pass through four steps:
//!
//! 1. Of those that start together, `owners` picks the ones that may own any address.
//! 2. They are laid over the earlier ones in an `overlay`, so the symbol that starts last owns an
//!    address. The overlay gives out *pieces*: ranges that have one owner. A symbol that another
//!    interrupts, as a second entry point may, owns several pieces.
//! 3. At a symbol's first piece, `answers` works out its frames at each address, with `instances`.
//! 4. `spans` cuts those answers to the piece, and adds them to a part.

mod answers;
mod instances;
pub(super) mod overlay;
pub(super) mod owners;
mod spans;

use std::convert::identity;
use std::mem;

use symarc_model::stream::{Function, FunctionSink, FunctionSource, Provenance, Strings};

use super::part::{ListedSymbol, Part};
use super::v2::Writer;
use crate::error::{Error, Result};
use answers::Answers;
use overlay::{Overlay, extent};
use owners::{Rivals, is_label};

/// A long stream's records are packed whenever there are about this many spans.
const SPANS_PER_PART: usize = 1 << 15;

/// The bytes of the index of a whole stream.
pub(super) fn whole(source: impl FunctionSource) -> Result<Vec<u8>> {
    source.stream_into(WholeBuilder::default())
}

#[derive(Default)]
pub(super) struct PartBuilder {
    /// The address where the latest function starts, and the best of those that start there.
    latest_start: u64,
    rivals: Rivals,
    overlay: Overlay<Owner>,
    part: Part,
}

/// A symbol that may own some of the addresses to come.
struct Owner {
    function: Function,
    /// Worked out at its first piece, since it may never get one.
    answers: Option<Answers>,
}

impl PartBuilder {
    pub(super) fn add(&mut self, function: Function, strings: &Strings) -> Result<()> {
        let Function { address, name, kind, start, .. } = function;
        if address.low < self.latest_start {
            let (name, latest) = (strings.text(name), self.latest_start);
            return Err(Error::malformed(format_args!(
                "the functions are out of order: {name} at {:#x} follows one at {latest:#x}",
                address.low
            )));
        }
        self.advance_to(address.low)?;
        if extent(address).is_range() {
            self.part.symbols.push(ListedSymbol { address, name, kind, start });
            let is_inside_another = !self.overlay.is_empty();
            if !(is_inside_another && is_label(&function)) {
                self.rivals.add(function, strings);
            }
        }
        Ok(())
    }

    pub(super) fn finish(mut self, strings: &Strings) -> Result<Part> {
        self.advance_to(u64::MAX)?;
        self.sort_symbols(strings);
        Ok(self.part)
    }

    fn sort_symbols(&mut self, strings: &Strings) {
        self.part.symbols.sort_by_key(|symbol| (symbol.address, strings.get(symbol.name)));
    }

    /// Adds the spans below `address`, which no function that is still to come can change.
    fn advance_to(&mut self, address: u64) -> Result<()> {
        if address <= self.latest_start {
            return Ok(());
        }
        for function in mem::take(&mut self.rivals).into_winners() {
            self.overlay.lay(extent(function.address), Owner { function, answers: None });
        }
        while let Some((piece, owner)) = self.overlay.next_piece(address) {
            let answers = match owner.answers.take() {
                Some(answers) => answers,
                None => Answers::new(&owner.function, &mut self.part)?,
            };
            spans::add_piece(piece, &answers, &mut self.part);
            owner.answers = Some(answers);
        }
        self.latest_start = address;
        Ok(())
    }
}

#[derive(Default)]
struct WholeBuilder {
    parts: PartBuilder,
    writer: Writer,
}

impl FunctionSink for WholeBuilder {
    type Output = Vec<u8>;
    type Error = Error;

    fn add(&mut self, function: Function, strings: &Strings) -> Result<()> {
        let Self { parts, writer } = self;
        let starts_later = function.address.low > parts.latest_start;
        parts.advance_to(function.address.low)?;
        if starts_later && parts.overlay.is_empty() && parts.part.spans.len() >= SPANS_PER_PART {
            parts.sort_symbols(strings);
            writer.add(&parts.part, identity);
            parts.part.clear();
        }
        parts.add(function, strings)
    }

    fn finish(mut self, provenance: Provenance, strings: &Strings) -> Result<Vec<u8>> {
        self.writer.add(&self.parts.finish(strings)?, identity);
        self.writer.finish(&provenance, strings)
    }
}
