//! What is known of a process because it was seen to run on this machine.

use super::held::View;
use super::names::{Identity, PerfMap};
use crate::Loader;

pub(super) struct Running {
    pub(super) identity: Identity,
    /// The last one that could be seen.
    pub(super) view: View,
    pub(super) perf_map: PerfMap,
}

impl Running {
    pub(super) fn new(identity: Identity, view: View) -> Self {
        Self { identity, view, perf_map: PerfMap::default() }
    }

    /// Reads what has been added to its perf map.
    pub(super) fn read_perf_map(&self, loader: &Loader) {
        self.perf_map.read_on(self.identity, &self.view, loader);
    }
}
