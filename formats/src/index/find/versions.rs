//! Tells the versions of a name apart: programs link to `write@@NEW`, and only old ones to `write@OLD`.

use bstr::ByteSlice;
use foldhash::HashSet;

/// The addresses where these symbols have an old version and no default one. The bare name may be
/// at any of them, since the dynamic symbol table keeps versions apart from names.
pub(super) fn superseded<'a>(symbols: impl Iterator<Item = (u64, &'a [u8])>) -> HashSet<u64> {
    let (mut old, mut current) = (HashSet::default(), HashSet::default());
    for (address, name) in symbols {
        match name.split_once_str("@") {
            None | Some((_, b"plt")) => false,
            Some((_, [b'@', ..])) => current.insert(address),
            Some(_) => old.insert(address),
        };
    }
    &old - &current
}
