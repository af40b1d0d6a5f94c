//! Holds back the warnings that most inputs of a job would repeat, and gives each kind once.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use crate::{Warning, WarningKind};

const KINDS: [WarningKind; 3] =
    [WarningKind::NoDebugInfo, WarningKind::Dropped, WarningKind::RelativeAddresses];

/// A tally for each of [`KINDS`].
#[derive(Default)]
pub(super) struct Summary([Tally; KINDS.len()]);

#[derive(Default)]
struct Tally {
    /// The first warning's file and message.
    first: Option<(PathBuf, String)>,
    inputs: usize,
    /// How many inputs each thing was said of.
    things: BTreeMap<String, usize>,
}

impl Summary {
    /// Takes its share of one input's warnings, and leaves the rest.
    pub(super) fn take_from(&mut self, warnings: &mut Vec<Warning>) {
        for (kind, tally) in KINDS.into_iter().zip(&mut self.0) {
            let mut things = HashSet::new();
            for warning in warnings.extract_if(.., |warning| warning.kind == kind) {
                let Warning { path, message, dropped, .. } = warning;
                things
                    .extend(dropped.is_empty().then(|| message.clone()).into_iter().chain(dropped));
                tally.first.get_or_insert((path, message));
            }
            tally.inputs += usize::from(!things.is_empty());
            things.into_iter().for_each(|thing| *tally.things.entry(thing).or_default() += 1);
        }
    }

    pub(super) fn into_warnings(self) -> impl Iterator<Item = Warning> {
        KINDS.into_iter().zip(self.0).filter_map(|(kind, Tally { first, inputs, things })| {
            let (path, message) = first?;
            let subject = match inputs - 1 {
                0 => "this file".to_owned(),
                1 => "this file and 1 other".to_owned(),
                others => format!("this file and {others} others"),
            };
            let message = match kind {
                WarningKind::Dropped => {
                    let counted = things.iter().map(|(thing, count)| format!("{thing} ({count})"));
                    format!("of {subject}, the job drops: {}", Vec::from_iter(counted).join("; "))
                }
                _ if inputs == 1 => message,
                _ => format!("of {subject}: {message}"),
            };
            Some(Warning::new(kind, &path, message))
        })
    }
}
