//! Numbers values, so that equal ones can share one Python object.

use std::borrow::Borrow;
use std::hash::Hash;

use foldhash::HashMap;

/// The values that have been seen, each once, in the order of their numbers.
#[derive(Default)]
pub(crate) struct Distinct<T> {
    pub(crate) values: Vec<T>,
    numbers: HashMap<T, usize>,
}

impl<T: Hash + Eq> Distinct<T> {
    /// The value's position in `values`. It is copied only if it is new.
    pub(crate) fn number_of<Q>(&mut self, value: &Q) -> usize
    where
        T: Borrow<Q>,
        Q: Hash + Eq + ToOwned<Owned = T> + ?Sized,
    {
        if let Some(&number) = self.numbers.get(value) {
            return number;
        }
        let number = self.values.len();
        self.values.push(value.to_owned());
        self.numbers.insert(value.to_owned(), number);
        number
    }
}
