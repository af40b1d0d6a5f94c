//! A table that gives one value for each key, and keeps none alive.

use std::hash::Hash;
use std::sync::{Arc, Weak};

use foldhash::HashMap;

use crate::store::{Inherit, PerProcess};

pub(super) struct WeakTable<K, V>(PerProcess<Entries<K, V>>);

struct Entries<K, V> {
    by_key: HashMap<K, Weak<V>>,
    /// How many were alive when the dead were last cleared away.
    alive_at_last_sweep: usize,
}

impl<K: Hash + Eq, V> WeakTable<K, V> {
    /// The value that lives under `key`, or else `new`, which is filed there.
    pub(super) fn share(&self, key: K, new: V) -> Arc<V> {
        let mut entries = self.0.lock();
        if let Some(alive) = entries.by_key.get(&key).and_then(Weak::upgrade) {
            return alive;
        }
        // Sweeping only when the table has doubled costs a constant time for each entry.
        if entries.by_key.len() > 2 * entries.alive_at_last_sweep {
            entries.by_key.retain(|_, value| value.strong_count() > 0);
            entries.by_key.shrink_to_fit();
            entries.alive_at_last_sweep = entries.by_key.len();
        }
        let new = Arc::new(new);
        entries.by_key.insert(key, Arc::downgrade(&new));
        new
    }
}

impl<K, V> Default for WeakTable<K, V> {
    fn default() -> Self {
        Self(PerProcess::default())
    }
}

impl<K, V> Default for Entries<K, V> {
    fn default() -> Self {
        Self { by_key: HashMap::default(), alive_at_last_sweep: 0 }
    }
}

impl<K, V> Inherit for Entries<K, V> {}
