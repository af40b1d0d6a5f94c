use foldhash::HashMap;

/// Numbers distinct strings in the order that they first appear. The empty string is 0.
pub(crate) struct Strings<'a> {
    list: Vec<&'a [u8]>,
    by_content: HashMap<&'a [u8], usize>,
    /// Equal strings mostly share their memory, and an address hashes faster than a long name.
    by_address: HashMap<(usize, usize), usize>,
    last: usize,
}

impl<'a> Strings<'a> {
    pub(crate) fn new() -> Self {
        let by_content = [(&[][..], 0)].into_iter().collect();
        Self { list: vec![&[]], by_content, by_address: HashMap::default(), last: 0 }
    }

    #[inline]
    pub(crate) fn number(&mut self, text: &'a [u8]) -> usize {
        if !std::ptr::eq(self.list[self.last], text) {
            self.last =
                *self.by_address.entry((text.as_ptr().addr(), text.len())).or_insert_with(|| {
                    *self.by_content.entry(text).or_insert_with(|| {
                        self.list.push(text);
                        self.list.len() - 1
                    })
                });
        }
        self.last
    }

    pub(crate) fn list(&self) -> &[&'a [u8]] {
        &self.list
    }
}
