//! Copies of texts, each kept once and for as long as the set lives.
//!
//! It takes no lock, so a fork at any moment leaves it usable. It is a tree, in which each two bits of
//! a text's hash choose a branch, and a text lies in the first free place on its way.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use once_cell::race::OnceBox;

#[derive(Default)]
pub(crate) struct TextSet {
    hasher: RandomState,
    branches: Branches,
}

type Branches = [OnceBox<Node>; 4];

struct Node {
    hash: u64,
    text: Box<[u8]>,
    branches: Branches,
}

impl TextSet {
    pub(crate) fn copy_of(&self, text: &[u8]) -> &[u8] {
        let hash = self.hasher.hash_one(text);
        let (mut branches, mut way) = (&self.branches, hash);
        loop {
            let new = || Box::new(Node { hash, text: text.into(), branches: Branches::default() });
            let node = branches[way as usize % 4].get_or_init(new);
            if node.hash == hash && *node.text == *text {
                return &node.text;
            }
            (branches, way) = (&node.branches, way.rotate_right(2));
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_text_is_kept_once() {
        let (set, texts) =
            (super::TextSet::default(), Vec::from_iter((0..5000).map(|n| n.to_string())));
        let copies = Vec::from_iter(texts.iter().map(|text| set.copy_of(text.as_bytes())));
        for (text, copy) in texts.iter().zip(copies) {
            assert_eq!(copy, text.as_bytes());
            assert!(std::ptr::eq(copy, set.copy_of(text.as_bytes())));
        }
    }
}
