//! The names and paths of a stream, each held once.

use foldhash::HashMap;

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
    by_id: Vec<Text>,
    ids: HashMap<Text, StringId>,
}

impl Default for Strings {
    fn default() -> Self {
        let ids = HashMap::from_iter([(Text::default(), StringId::EMPTY)]);
        Self { by_id: vec![Text::default()], ids }
    }
}

impl Strings {
    /// The id of these bytes, which are copied if they are new.
    pub fn intern(&mut self, bytes: &[u8]) -> StringId {
        match self.ids.get(bytes) {
            Some(&id) => id,
            None => self.push(bytes.into()),
        }
    }

    /// The id of this text, whose memory is shared if it is new.
    pub(super) fn intern_text(&mut self, text: &Text) -> StringId {
        match self.ids.get(text) {
            Some(&id) => id,
            None => self.push(text.clone()),
        }
    }

    /// The string with this id. An id of another stream may give any string, but does not panic.
    #[inline]
    pub fn get(&self, id: StringId) -> &Text {
        self.by_id.get(id.position()).unwrap_or(&self.by_id[0])
    }

    /// How many distinct strings there are, the empty one included.
    pub fn count(&self) -> usize {
        self.by_id.len()
    }

    fn push(&mut self, text: Text) -> StringId {
        // Memory runs out long before the ids do. If not, no name is better than another's.
        let Ok(number) = u32::try_from(self.by_id.len()) else { return StringId::EMPTY };
        self.by_id.push(text.clone());
        self.ids.insert(text, StringId(number));
        StringId(number)
    }
}
