//! A table that gives one value for each key, and keeps none alive.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::{Arc, Weak};

use crate::per_process::PerProcess;

/// Its entries, and how many of them were alive when the dead were last cleared away.
pub(crate) struct WeakMap<K, V>(PerProcess<(BTreeMap<K, Weak<V>>, usize)>);

impl<K: Ord, V> WeakMap<K, V> {
    pub(crate) fn get(&self, key: &K) -> Option<Arc<V>> {
        self.0.lock().0.get(key)?.upgrade()
    }

    pub(super) fn range(&self, keys: RangeInclusive<K>) -> Vec<Arc<V>> {
        self.0.lock().0.range(keys).filter_map(|(_, value)| value.upgrade()).collect()
    }

    /// The value that lives under `key`, or else `new`, which is filed there.
    pub(crate) fn share(&self, key: K, new: Arc<V>) -> Arc<V> {
        let (entries, alive_at_last_sweep) = &mut *self.0.lock();
        if let Some(alive) = entries.get(&key).and_then(Weak::upgrade) {
            return alive;
        }
        // Sweeping only when the table has doubled costs a constant time for each entry.
        if entries.len() > 2 * *alive_at_last_sweep {
            entries.retain(|_, value| value.strong_count() > 0);
            *alive_at_last_sweep = entries.len();
        }
        entries.insert(key, Arc::downgrade(&new));
        new
    }

    pub(crate) fn remove(&self, key: &K) {
        self.0.lock().0.remove(key);
    }
}

impl<K, V> Default for WeakMap<K, V> {
    fn default() -> Self {
        Self(PerProcess::default())
    }
}
