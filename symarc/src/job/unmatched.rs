//! Holds back the warning that a filter matches nothing, until that is known of every input.

use crate::Warning;

#[derive(Default)]
pub(super) struct UnmatchedFilters {
    /// The warnings that every good input so far has given. `None` before the first.
    in_every_input: Option<Vec<Warning>>,
}

impl UnmatchedFilters {
    /// Takes one good input's warnings of that kind.
    pub(super) fn add(&mut self, warnings: Vec<Warning>) {
        match &mut self.in_every_input {
            None => self.in_every_input = Some(warnings),
            Some(common) => {
                common.retain(|it| warnings.iter().any(|new| new.message == it.message))
            }
        }
    }

    pub(super) fn into_warnings(self) -> Vec<Warning> {
        self.in_every_input.unwrap_or_default()
    }
}
