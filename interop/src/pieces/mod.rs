//! Puts a stream into the form that GSYM and Breakpad both need.
//!
//! A stream's functions may overlap, and so may their rows and calls. These formats hold *pieces*:
//! ranges of code that do not overlap, each with one name, one place for each byte, and a tree of
//! inlined frames. A function gets the addresses that it would own in an index, so that both give
//! the same answers. One that another interrupts has several pieces.

mod frames;
mod places;

use std::mem;

use symarc_formats::ownership::{Overlay, Rivals, extent, is_label};
use symarc_model::stream::{Function, Place, StringId, Strings};
use symarc_model::{AddressRange, Binding, SymbolKind};

use crate::caveat::Losses;
use crate::error::{Error, Result};
use frames::CallSweep;
pub(crate) use frames::{Frame, Frames};
use places::Places;
pub(crate) use places::Stretch;

/// A range of code that one function owns. Its size fits in 32 bits.
#[derive(Debug, Default)]
pub(crate) struct Piece {
    pub(crate) address: AddressRange,
    pub(crate) name: StringId,
    /// They cover the piece, in order.
    pub(crate) stretches: Vec<Stretch>,
    pub(crate) frames: Frames,
}

impl Piece {
    pub(crate) fn has_places(&self) -> bool {
        self.stretches.iter().any(|stretch| stretch.place != Place::default())
    }
}

/// Takes functions in order, and gives their pieces in order.
#[derive(Debug, Default)]
pub(crate) struct Cutter {
    /// The address where the latest function starts, and the best of those that start there.
    latest_start: u64,
    rivals: Rivals,
    has_rivals: bool,
    overlay: Overlay<Owner>,
    /// Filled anew for each piece, so that its lists are allocated once.
    piece: Piece,
    pub(crate) losses: Losses,
}

/// A function that may own some of the addresses to come.
#[derive(Debug)]
struct Owner {
    name: StringId,
    places: Places,
    calls: CallSweep,
}

impl Cutter {
    /// Takes the next function, and passes on the pieces that lie below it.
    pub(crate) fn add(
        &mut self,
        function: Function,
        strings: &Strings,
        take: impl FnMut(&Piece),
    ) -> Result<()> {
        let AddressRange { low, high } = extent(function.address);
        if function.kind == SymbolKind::Data {
            self.losses.add("variables");
            return Ok(());
        }
        if low < self.latest_start {
            return Err(Error::malformed(format_args!("the function at {low:#x} is out of order")));
        }
        if high - low > u32::MAX.into() {
            let message = format_args!("the function at {low:#x} passes the limit of 4 GiB");
            return Err(Error::limit(message));
        }
        if low > self.latest_start {
            self.advance_to(low, take)?;
        }
        let is_inside_another = !self.overlay.is_empty();
        if is_inside_another && is_label(&function) {
            self.losses.add("labels");
            return Ok(());
        }
        self.note_losses(&function);
        self.rivals.add(function, strings);
        self.has_rivals = true;
        Ok(())
    }

    /// Passes on the pieces that are left.
    pub(crate) fn finish(&mut self, take: impl FnMut(&Piece)) -> Result<()> {
        self.advance_to(u64::MAX, take)
    }

    fn advance_to(&mut self, limit: u64, mut take: impl FnMut(&Piece)) -> Result<()> {
        for mut function in mem::take(&mut self.rivals).into_winners() {
            let places = Places::take_from(&mut function);
            self.piece.frames.call_count += function.calls.len();
            let calls = CallSweep::new(function.calls, function.inlines);
            let owner = Owner { name: function.name, places, calls };
            self.overlay.lay(extent(function.address), owner);
        }
        (self.latest_start, self.has_rivals) = (limit, false);

        let piece = &mut self.piece;
        while let Some((address, owner)) = self.overlay.next_piece(limit) {
            (piece.address, piece.name) = (address, owner.name);
            owner.places.fill(address, &mut piece.stretches);
            owner.calls.fill(address, &mut piece.frames)?;
            take(piece);
        }
        Ok(())
    }

    fn note_losses(&mut self, function: &Function) {
        let (mut columns, mut details) = (0, 0);
        for row in &function.rows {
            columns |= row.place.column;
            details |= row.discriminator | row.isa | u32::from(row.flags | row.vliw_op_index);
        }
        for call in &function.calls {
            columns |= call.site.column;
        }
        let has_section = function.section_name != StringId::EMPTY;
        let has_starts = function.inlines.iter().any(|inline| inline.start.line != 0);

        let losses = &mut self.losses;
        losses.add_if(self.has_rivals, "aliases");
        losses.add_if(columns != 0, "columns");
        losses.add_if(details != 0, "discriminators and row flags");
        losses.add_if(has_section || function.binding != Binding::Unknown, "symbol attributes");
        losses.add_if(has_starts, "the lines where inlined functions start");
    }
}
