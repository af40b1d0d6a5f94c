//! Finds a record's run among many that share a `startup_time`.
//!
//! To compare each record with each of those runs would take quadratic time. So a record meets the first
//! [`FEW`], and of the rest, the *crowd*, those that its own items lead to.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::run_items::Item;
use crate::fingerprint::{Fingerprint, fingerprint};

pub(super) const FEW: usize = 16;

/// Both maps give the position of the first run that has had such a thing, under the same start.
#[derive(Clone, Debug, Default)]
pub(super) struct Crowd {
    by_item: HashMap<(i64, Fingerprint), usize>,
    /// Other runs may have had each item of a record before it.
    by_record: HashMap<(i64, Fingerprint), usize>,
}

impl Crowd {
    pub(super) fn add(&mut self, start: i64, items: &[Item], run: usize) {
        self.by_record.entry((start, fingerprint(items))).or_insert(run);
        for key in items.iter().flat_map(keys_of) {
            self.by_item.entry((start, key)).or_insert(run);
        }
    }

    /// The run that has had this very record, and the few that most of its items lead to.
    pub(super) fn likeliest(&self, start: i64, items: &[Item]) -> impl Iterator<Item = usize> {
        let mut votes = HashMap::<usize, usize>::default();
        for item in items {
            if let Some(&run) = keys_of(item).find_map(|key| self.by_item.get(&(start, key))) {
                *votes.entry(run).or_default() += 1;
            }
        }
        let mut votes = Vec::from_iter(votes);
        votes.sort_unstable_by_key(|&(run, count)| (Reverse(count), run));
        let of_copy = self.by_record.get(&(start, fingerprint(items))).copied();
        votes.into_iter().take(FEW).map(|(run, _)| run).chain(of_copy)
    }
}

/// The more telling one comes first.
fn keys_of(item: &Item) -> impl Iterator<Item = Fingerprint> + use<> {
    item.full.into_iter().chain([item.outline])
}
