//! How the answers went, for the exit status.

use crate::failure::{Failure, Outcome};

#[derive(Default)]
pub(super) struct Tally {
    is_any_asked: bool,
    is_any_found: bool,
    pub(super) has_bad_lines: bool,
}

impl Tally {
    pub(super) fn add(&mut self, is_any_found: bool) {
        self.is_any_asked = true;
        self.is_any_found |= is_any_found;
    }

    pub(super) fn outcome(&self, none_found: Failure) -> Outcome {
        if self.has_bad_lines {
            return Err(Failure::No);
        }
        if self.is_any_found || !self.is_any_asked { Ok(()) } else { Err(none_found) }
    }
}
