//! What a symbolizer keeps for a binding that lends out texts, and cannot know when their use ends.

use std::sync::Arc;

use foldhash::HashMap;
use symarc_model::AddressRange;

use super::Module;
use super::names::NamedRange;
use crate::store::{Inherit, PerProcess};

#[derive(Default)]
pub(super) struct Lent(PerProcess<Owners>);

#[derive(Default)]
struct Owners {
    /// By their places in memory, so that each is kept once.
    modules: HashMap<usize, Arc<Module>>,
    /// By their content, since a perf map that is written anew has the same names again.
    names: HashMap<(AddressRange, Box<[u8]>), Arc<NamedRange>>,
}

impl Lent {
    pub(super) fn keep(&self, module: &Arc<Module>) {
        self.0.lock().modules.insert(Arc::as_ptr(module).addr(), Arc::clone(module));
    }

    /// The kept range that is equal to `range`.
    pub(super) fn keep_name(&self, range: &Arc<NamedRange>) -> Arc<NamedRange> {
        let key = (range.address, range.name.clone());
        Arc::clone(self.0.lock().names.entry(key).or_insert_with(|| Arc::clone(range)))
    }
}

impl Inherit for Owners {}
