//! The names and paths of a stream, each held once.

use std::hash::BuildHasher;
use std::sync::OnceLock;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use crate::Text;

/// The number of a name or a path among its stream's [`Strings`]. Equal strings have equal ids.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct StringId(u32);

impl StringId {
    /// The empty string, which stands for "not known". It is the default.
    pub const EMPTY: Self = Self(0);

    /// Ids count up from 0, so a sink can keep what it knows of each in a `Vec`.
    #[inline]
    pub fn position(self) -> usize {
        self.0 as usize
    }
}

/// Gives each distinct string a [`StringId`].
#[derive(Clone, Debug)]
pub struct Strings {
    /// All strings end to end, so that a new one costs no allocation of its own.
    bytes: Vec<u8>,
    by_id: Vec<Stored>,
    ids: HashTable<StringId>,
    hasher: RandomState,
}

#[derive(Clone, Debug, Default)]
struct Stored {
    start: usize,
    end: usize,
    /// Kept so that the table can grow without reading every string again.
    hash: u64,
    /// Made when a table first needs it.
    text: OnceLock<Text>,
}

impl Default for Strings {
    fn default() -> Self {
        Self {
            bytes: Vec::new(),
            by_id: vec![Stored::default()],
            ids: HashTable::new(),
            hasher: RandomState::default(),
        }
    }
}

impl Strings {
    /// The id of these bytes, which are copied if they are new.
    pub fn intern(&mut self, string: &[u8]) -> StringId {
        if string.is_empty() {
            return StringId::EMPTY;
        }
        let Self { bytes, by_id, ids, hasher } = self;
        let hash = hasher.hash_one(string);
        let is_it = |id: &StringId| {
            let stored = &by_id[id.position()];
            stored.hash == hash && bytes[stored.start..stored.end] == *string
        };
        let vacant = match ids.entry(hash, is_it, |id| by_id[id.position()].hash) {
            Entry::Occupied(known) => return *known.get(),
            Entry::Vacant(vacant) => vacant,
        };
        // Memory runs out long before the ids do. If not, no name is better than another's.
        let Ok(number) = u32::try_from(by_id.len()) else { return StringId::EMPTY };
        let start = bytes.len();
        bytes.extend_from_slice(string);
        by_id.push(Stored { start, end: bytes.len(), hash, text: OnceLock::new() });
        *vacant.insert(StringId(number)).get()
    }

    /// The id of these bytes, if they have one.
    pub fn find(&self, string: &[u8]) -> Option<StringId> {
        if string.is_empty() {
            return Some(StringId::EMPTY);
        }
        self.ids.find(self.hasher.hash_one(string), |&id| self.get(id) == string).copied()
    }

    /// The string with this id. An id of another stream may give any string, but does not panic.
    #[inline]
    pub fn get(&self, id: StringId) -> &[u8] {
        let stored = self.stored(id);
        &self.bytes[stored.start..stored.end]
    }

    /// That string as a table holds it. All the texts of one id share their memory.
    #[inline]
    pub fn text(&self, id: StringId) -> Text {
        self.stored(id).text.get_or_init(|| self.get(id).into()).clone()
    }

    /// How many distinct strings there are, the empty one included.
    pub fn count(&self) -> usize {
        self.by_id.len()
    }

    #[inline]
    fn stored(&self, id: StringId) -> &Stored {
        self.by_id.get(id.position()).unwrap_or(&self.by_id[0])
    }
}
