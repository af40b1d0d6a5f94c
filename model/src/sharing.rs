use std::cell::RefCell;

use foldhash::HashSet;

use crate::Text;

thread_local! {
    // serde hands a `Deserialize` impl no state, so the pool has to live beside the call stack.
    static POOL: RefCell<Option<HashSet<Text>>> = const { RefCell::new(None) };
}

/// Runs `deserialize` so that equal [`Text`]s that it deserializes share their memory.
///
/// Documents, tables and profiles do this themselves. Call it around the deserializing of a type
/// of your own that holds many symbols.
///
/// ```
/// use serde::Deserialize;
/// use symarc_model::{Symbol, share_texts};
///
/// fn read_symbols<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Vec<Symbol>, D::Error> {
///     share_texts(|| Vec::deserialize(from))
/// }
/// ```
pub fn share_texts<T>(deserialize: impl FnOnce() -> T) -> T {
    struct ClosePool;
    impl Drop for ClosePool {
        fn drop(&mut self) {
            POOL.take();
        }
    }

    let _outermost = POOL.with_borrow(Option::is_none).then(|| {
        POOL.set(Some(HashSet::default()));
        ClosePool
    });
    deserialize()
}

pub(crate) fn shared_text(bytes: &[u8]) -> Text {
    POOL.with_borrow_mut(|pool| {
        let Some(pool) = pool else { return bytes.into() };
        pool.get(bytes).cloned().unwrap_or_else(|| {
            let text = Text::from(bytes);
            pool.insert(text.clone());
            text
        })
    })
}
