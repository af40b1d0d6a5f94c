//! Measures runs of bytes that need no attention, eight at a time.

const EACH_BYTE: u64 = u64::from_le_bytes([1; 8]);

/// How many of the first bytes stand for themselves in a string: all but `"`, `\` and the controls.
#[inline(always)]
pub(super) fn plain_length(bytes: &[u8]) -> usize {
    // The top bit is set in the first byte that is below `bound`, and in none before it.
    let below = |word: u64, bound: u8| word.wrapping_sub(EACH_BYTE * u64::from(bound)) & !word;
    let equal = |word: u64, byte: u8| below(word ^ (EACH_BYTE * u64::from(byte)), 1);

    let (words, rest) = bytes.as_chunks();
    for (number, &word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(word);
        let marks = (below(word, b' ') | equal(word, b'"') | equal(word, b'\\')) & EACH_BYTE << 7;
        if marks != 0 {
            return 8 * number + marks.trailing_zeros() as usize / 8;
        }
    }
    let is_plain = |byte: &&u8| !matches!(byte, ..b' ' | b'"' | b'\\');
    8 * words.len() + rest.iter().take_while(is_plain).count()
}

/// How many of the first bytes are spaces. It may count too few, but not none if there are some.
#[inline(always)]
pub(super) fn some_spaces(bytes: &[u8]) -> usize {
    match bytes.first_chunk() {
        Some(&word) => {
            (u128::from_le_bytes(word) ^ u128::from_le_bytes([b' '; 16])).trailing_zeros() as usize
                / 8
        }
        None => usize::from(bytes.first() == Some(&b' ')),
    }
}
