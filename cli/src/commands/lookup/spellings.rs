//! The printed form of each name and path, so that each is demangled and escaped only once.

use foldhash::HashMap;
use rayon::prelude::*;

use super::threads::Threads;

/// Room for every name of a very large C++ program.
const BUDGET: usize = 256 << 20;
/// What a spelling costs besides its text.
const ENTRY_OVERHEAD: usize = 96;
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

/// Texts of open indexes, as they are printed.
#[derive(Default)]
pub(super) struct Spellings {
    by_place: HashMap<Place, Box<[u8]>>,
    size: usize,
}

impl Spellings {
    /// Spells those of `texts` that are new. Past the budget, it first forgets the earlier ones.
    pub(super) fn learn<'a>(
        &mut self,
        texts: impl Iterator<Item = &'a [u8]>,
        spell: impl Fn(&[u8]) -> Vec<u8> + Sync,
        threads: &Threads,
    ) {
        if self.size > BUDGET {
            *self = Self::default();
        }
        let mut new = Vec::new();
        for text in texts {
            self.by_place.entry(Place::of(text)).or_insert_with(|| {
                new.push(text);
                Box::default()
            });
        }

        let spell = |text: &&[u8]| spell(text).into_boxed_slice();
        let spellings: Vec<_> = match threads.pool_if(new.len() >= FEW) {
            Some(pool) => pool.install(|| new.par_iter().map(spell).collect()),
            None => new.iter().map(spell).collect(),
        };
        for (text, spelling) in new.into_iter().zip(spellings) {
            self.size += spelling.len() + ENTRY_OVERHEAD;
            self.by_place.insert(Place::of(text), spelling);
        }
    }

    /// The spelling of a text that the last call of `learn` was given.
    pub(super) fn of(&self, text: &[u8]) -> &[u8] {
        &self.by_place[&Place::of(text)]
    }
}
