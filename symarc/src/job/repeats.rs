//! Counts the experiments and samples that were left out of some inputs, for one warning.

use std::path::{Path, PathBuf};

use symarc_model::ItemCount;

use crate::{Warning, WarningKind};

#[derive(Debug, Default)]
pub(crate) struct Repeats {
    count: ItemCount,
    first_input: Option<PathBuf>,
    further_inputs: usize,
}

impl Repeats {
    pub(crate) fn add(&mut self, input: &Path, count: ItemCount) {
        if count.is_zero() {
            return;
        }
        self.count += count;
        match self.first_input {
            None => self.first_input = Some(input.to_owned()),
            Some(_) => self.further_inputs += 1,
        }
    }

    pub(crate) fn warning(&self) -> Option<Warning> {
        let subject = match self.further_inputs {
            0 => "it repeats".to_owned(),
            1 => "it and 1 later input repeat".to_owned(),
            count => format!("it and {count} later inputs repeat"),
        };
        let message = format_args!("{subject} runs that count once; left out {}", self.count);
        Some(Warning::new(WarningKind::RepeatedInput, self.first_input.as_ref()?, message))
    }
}
