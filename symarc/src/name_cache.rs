//! Demangled names, remembered. Demangling a name costs as much as ten to a hundred lookups, and a
//! profile has the same few names over and over.
//!
//! The cache is split into *shards*, each with its own lock and its own share of the budget. A
//! name's hash picks its shard.

use std::collections::HashMap;
use std::fmt;
use std::hash::BuildHasher;
use std::sync::RwLock;

use foldhash::fast::FixedState;
use symarc_model::readable_name;

const SHARD_COUNT: usize = 64;
/// What an entry costs besides its text: its slot in a table that is partly empty, and the
/// allocator's header.
const ENTRY_OVERHEAD: usize = 96;

/// Remembers what [`readable_name`] gives, within a budget of bytes.
///
/// Any number of threads may share it. None ever waits for another, so a forked child may use it
/// too. Choose the demangler first: what is remembered keeps its spelling.
///
/// ```
/// let names = symarc::NameCache::new(1 << 20);
/// let mut line = b"in ".to_vec();
/// names.with_readable_name(b"_Z5solvePdi", |name| line.extend_from_slice(name));
/// assert_eq!(line, b"in solve(double*, int)");
/// ```
pub struct NameCache {
    shards: [RwLock<Shard>; SHARD_COUNT],
    shard_budget: usize,
}

/// The alignment gives each lock a cache line of its own.
#[repr(align(64))]
struct Shard {
    /// By the hash of the mangled name. Of two names with one hash, the later is kept.
    entries: HashMap<u64, Entry, FixedState>,
    size: usize,
}

struct Entry {
    /// The mangled name, and then the readable one. One allocation makes for fewer cache misses.
    names: Box<[u8]>,
    mangled_length: usize,
}

impl NameCache {
    /// An empty cache that takes up to about `budget` bytes.
    pub const fn new(budget: usize) -> Self {
        Self {
            shards: [const { RwLock::new(Shard::new()) }; SHARD_COUNT],
            shard_budget: budget / SHARD_COUNT,
        }
    }

    /// Calls `take` with the readable form of `name`, and gives its result.
    pub fn with_readable_name<T>(&self, name: &[u8], take: impl FnOnce(&[u8]) -> T) -> T {
        // Every mangling that `readable_name` knows starts so, and other names need no entry.
        if !name.starts_with(b"_") {
            return take(&readable_name(name));
        }
        let hash = FixedState::default().hash_one(name);
        let shard = &self.shards[hash as usize % SHARD_COUNT];

        // A shard that is locked is passed by, since its holder may be a thread that a fork has
        // left behind.
        if let Ok(shard) = shard.try_read()
            && let Some(readable) = shard.get(hash, name)
        {
            return take(readable);
        }
        let readable = readable_name(name);
        let entry = Entry { names: [name, &readable].concat().into(), mangled_length: name.len() };
        if let Ok(mut shard) = shard.try_write() {
            shard.insert(hash, entry, self.shard_budget);
        }
        take(&readable)
    }
}

impl Shard {
    const fn new() -> Self {
        Self { entries: HashMap::with_hasher(FixedState::with_seed(0)), size: 0 }
    }

    fn get(&self, hash: u64, name: &[u8]) -> Option<&[u8]> {
        let entry = self.entries.get(&hash)?;
        let (mangled, readable) = entry.names.split_at(entry.mangled_length);
        (mangled == name).then_some(readable)
    }

    /// A full shard starts afresh. The names that are still in use soon come back.
    fn insert(&mut self, hash: u64, entry: Entry, budget: usize) {
        let size = entry.names.len() + ENTRY_OVERHEAD;
        if size > budget {
            return;
        }
        if self.size + size > budget {
            *self = Self::new();
        }
        self.size += size;
        self.entries.insert(hash, entry);
    }
}

impl fmt::Debug for NameCache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let budget = self.shard_budget * SHARD_COUNT;
        f.debug_struct("NameCache").field("budget", &budget).finish_non_exhaustive()
    }
}
