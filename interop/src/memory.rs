//! How the readers spend their [`MemoryLimit`].

use symarc_formats::MemoryLimit;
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
