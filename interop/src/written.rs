//! What every writer gives.

use crate::Caveat;
use crate::caveat::Losses;

/// A file in another tool's format.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Written {
    /// The whole file.
    pub bytes: Vec<u8>,
    /// How many functions it has.
    pub function_count: usize,
    /// What it leaves out, and what may mislead.
    pub caveats: Vec<Caveat>,
}

impl Written {
    /// Adds to what it drops something that its source had, but never put into the stream.
    pub fn note_loss(&mut self, thing: &'static str) {
        let mut losses = Losses::default();
        losses.add(thing);
        self.caveats.retain(|caveat| {
            let Caveat::Dropped(things) = caveat else { return true };
            things.iter().for_each(|thing| losses.add(thing));
            false
        });
        self.caveats.splice(..0, losses.into_caveats());
    }
}
