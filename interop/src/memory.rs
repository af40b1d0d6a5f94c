//! How the readers spend their [`MemoryLimit`].

use foldhash::HashSet;
use symarc_formats::MemoryLimit;
use symarc_model::Text;
use symarc_model::stream::{StringId, Strings};

use crate::error::Result;

/// The id of a name or a path, which is paid for if it is new.
pub(crate) fn intern(strings: &mut Strings, text: &[u8], limit: &MemoryLimit) -> Result<StringId> {
    let earlier_count = strings.count();
    let id = strings.intern(text);
    if strings.count() > earlier_count {
        limit.spend_on_text(text)?;
    }
    Ok(id)
}

/// The same for a reader that makes the model's types. Equal texts share their bytes.
pub(crate) struct Texts<'a> {
    known: HashSet<Text>,
    limit: &'a MemoryLimit,
}

impl<'a> Texts<'a> {
    pub(crate) fn new(limit: &'a MemoryLimit) -> Self {
        Self { known: HashSet::default(), limit }
    }

    pub(crate) fn get(&mut self, bytes: &[u8]) -> Result<Text> {
        if let Some(known) = self.known.get(bytes) {
            return Ok(known.clone());
        }
        self.limit.spend_on_text(bytes)?;
        let text = Text::from(bytes);
        self.known.insert(text.clone());
        Ok(text)
    }
}
