//! The printed form of each name and path, so that each is demangled and escaped only once.

use foldhash::HashMap;
use rayon::prelude::*;

use super::threads::Threads;

/// Room for every name of a very large C++ program.
const BUDGET: usize = 256 << 20;
/// What a spelling costs besides its text.
const ENTRY_OVERHEAD: usize = 64;
/// Fewer texts than this are not worth waking threads for.
const FEW: usize = 128;

/// Where a text lies in memory. An index holds each text once, so this tells it from the others for
/// as long as the index is open. Going by content would mean reading the text at each use, which
/// makes a lookup in a large C++ program take half as long again.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Place {
    start: usize,
    length: usize,
}

impl Place {
    fn of(text: &[u8]) -> Self {
        Self { start: text.as_ptr().addr(), length: text.len() }
    }
}

/// Where a printed form lies among its [`Spellings`].
#[derive(Clone, Copy, Default)]
pub(super) struct Spelling {
    start: usize,
    end: usize,
}

/// Texts of open indexes, as they are printed.
#[derive(Default)]
pub(super) struct Spellings {
    by_place: HashMap<Place, Spelling>,
    /// All of them, end to end.
    bytes: Vec<u8>,
}

impl Spellings {
    pub(super) fn forget_if_past_budget(&mut self) {
        if self.bytes.len() + self.by_place.len() * ENTRY_OVERHEAD > BUDGET {
            *self = Self::default();
        }
    }

    /// Spells those of `texts` that are new.
    pub(super) fn learn<'a>(
        &mut self,
        texts: impl Iterator<Item = &'a [u8]>,
        spell: impl Fn(&[u8]) -> Vec<u8> + Sync,
        threads: &Threads,
    ) {
        let mut new = Vec::new();
        for text in texts {
            self.by_place.entry(Place::of(text)).or_insert_with(|| {
                new.push(text);
                Spelling::default()
            });
        }

        let spellings: Vec<_> = match threads.pool_if(new.len() >= FEW) {
            Some(pool) => pool.install(|| new.par_iter().map(|text| spell(text)).collect()),
            None => new.iter().map(|text| spell(text)).collect(),
        };
        for (text, spelling) in new.into_iter().zip(spellings) {
            let start = self.bytes.len();
            self.bytes.extend_from_slice(&spelling);
            self.by_place.insert(Place::of(text), Spelling { start, end: self.bytes.len() });
        }
    }

    /// `None` if it has not been learnt.
    #[inline]
    pub(super) fn find(&self, text: &[u8]) -> Option<Spelling> {
        self.by_place.get(&Place::of(text)).copied()
    }

    /// That of a text which has been learnt.
    pub(super) fn of(&self, text: &[u8]) -> Spelling {
        self.by_place[&Place::of(text)]
    }

    #[inline]
    pub(super) fn text(&self, spelling: Spelling) -> &[u8] {
        &self.bytes[spelling.start..spelling.end]
    }
}
