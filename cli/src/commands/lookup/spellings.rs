use foldhash::HashMap;
use rayon::prelude::*;

/// Fewer than this are not worth waking threads for.
const FEW: usize = 128;

/// An index holds each text once, so where it lies tells it from the others.
type Place = (usize, usize);

fn place_of(text: &[u8]) -> Place {
    (text.as_ptr().addr(), text.len())
}

/// Texts of open indexes, as they are printed. Demangling costs a hundred times what a frame's
/// lookup does, so each is spelled once.
#[derive(Default)]
pub(super) struct Spellings(HashMap<Place, Box<str>>);

impl Spellings {
    /// Spells those of `texts` that are new.
    pub(super) fn learn<'a>(
        &mut self,
        texts: impl Iterator<Item = &'a [u8]>,
        spell: impl Fn(&[u8]) -> String + Sync,
    ) {
        let mut new = Vec::new();
        for text in texts {
            self.0.entry(place_of(text)).or_insert_with(|| {
                new.push(text);
                Box::default()
            });
        }
        let spell = |text: &&[u8]| (place_of(text), spell(text).into_boxed_str());
        if new.len() < FEW {
            self.0.extend(new.iter().map(spell));
        } else {
            self.0.extend(new.par_iter().map(spell).collect::<Vec<_>>());
        }
    }

    pub(super) fn of(&self, text: &[u8]) -> &str {
        self.0.get(&place_of(text)).map_or("??", |spelled| spelled)
    }
}
