//! What a symbolizer keeps for a binding that lends out texts, and cannot know when their use ends.

use std::any::Any;
use std::sync::Arc;

use foldhash::HashMap;

use crate::store::{Inherit, PerProcess};

#[derive(Default)]
pub(super) struct Lent(PerProcess<Owners>);

/// By their places in memory, so that each is kept once.
#[derive(Default)]
struct Owners(HashMap<usize, Arc<dyn Any + Send + Sync>>);

impl Lent {
    pub(super) fn keep(&self, owner: &Arc<impl Any + Send + Sync>) {
        self.0.lock().0.entry(Arc::as_ptr(owner).addr()).or_insert_with(|| owner.clone());
    }
}

impl Inherit for Owners {}
