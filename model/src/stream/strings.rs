//! The names and paths of a stream, each held once.

use std::hash::BuildHasher;
use std::sync::OnceLock;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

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

/// Room for texts is made for so many strings at a time.
const GROUP_SIZE: usize = 64;

/// Gives each distinct string a [`StringId`].
#[derive(Clone, Debug)]
pub struct Strings {
    /// All strings end to end, so that a new one costs no allocation of its own.
    bytes: Vec<u8>,
    /// Where each starts in those, by its id, and where the last one ends.
    edges: Vec<usize>,
    /// Each is made when a table first needs it. Most streams never come to that.
    texts: Vec<OnceLock<Box<[OnceLock<Text>; GROUP_SIZE]>>>,
    ids: HashTable<Hashed>,
    hasher: RandomState,
}

/// With its hash at hand, a string is read only where it is all but sure to match.
#[derive(Clone, Copy, Debug)]
struct Hashed {
    id: StringId,
    hash: u32,
}

/// The table takes bits from both ends.
fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Default for Strings {
    fn default() -> Self {
        Self {
            bytes: Vec::new(),
            edges: vec![0, 0],
            texts: vec![OnceLock::new()],
            ids: HashTable::new(),
            hasher: RandomState::default(),
        }
    }
}

impl Strings {
    /// The id of these bytes, which are copied if they are new.
    pub fn intern(&mut self, string: &[u8]) -> StringId {
        let hash = self.hasher.hash_one(string) as u32;
        if let Some(known) = self.find_by(hash, string) {
            return known;
        }
        // Memory runs out long before the ids do. If not, no name is better than another's.
        let Ok(id) = u32::try_from(self.count()).map(StringId) else { return StringId::EMPTY };
        self.bytes.extend_from_slice(string);
        self.edges.push(self.bytes.len());
        self.texts.resize_with(id.position() / GROUP_SIZE + 1, OnceLock::new);
        self.ids.insert_unique(widened(hash), Hashed { id, hash }, |each| widened(each.hash));
        id
    }

    /// The id of these bytes, if they have one.
    pub fn find(&self, string: &[u8]) -> Option<StringId> {
        self.find_by(self.hasher.hash_one(string) as u32, string)
    }

    /// The string with this id. An id of another stream may give any string, but does not panic.
    #[inline]
    pub fn get(&self, id: StringId) -> &[u8] {
        match self.edges.get(id.position()..) {
            Some(&[start, end, ..]) => &self.bytes[start..end],
            _ => &[],
        }
    }

    /// That string as a table holds it. All the texts of one id share their memory.
    #[inline]
    pub fn text(&self, id: StringId) -> Text {
        let position = if id.position() < self.count() { id.position() } else { 0 };
        let group = self.texts[position / GROUP_SIZE]
            .get_or_init(|| Box::new([const { OnceLock::new() }; GROUP_SIZE]));
        group[position % GROUP_SIZE].get_or_init(|| self.get(id).into()).clone()
    }

    /// How many distinct strings there are, the empty one included.
    pub fn count(&self) -> usize {
        self.edges.len() - 1
    }

    /// How many bytes they have together.
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    #[inline]
    fn find_by(&self, hash: u32, string: &[u8]) -> Option<StringId> {
        if string.is_empty() {
            return Some(StringId::EMPTY);
        }
        let is_it = |each: &Hashed| each.hash == hash && self.get(each.id) == string;
        self.ids.find(widened(hash), is_it).map(|found| found.id)
    }
}
