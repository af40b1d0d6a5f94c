//! What DWARF may call the function of an ELF symbol.

use bstr::ByteSlice;

/// A mangled name has a few identifiers before its parameters' types, which may have any number.
const MAX_IDENTIFIERS: usize = 12;

/// The names that DWARF may have for `symbol`, the most likely one first.
pub(crate) fn dwarf_names(symbol: &[u8]) -> Vec<&[u8]> {
    let mut names = vec![symbol];
    // Compilers add such endings as `.cold` and `.isra.0`, and linkers add `@VERSION`.
    let stem = symbol.find_byteset(".@").map_or(symbol, |end| &symbol[..end]);
    if stem.len() < symbol.len() {
        names.push(stem);
    }
    // gcc gives a static C++ function no linkage name, but only its plain one.
    if let Some(mangled) = stem.strip_prefix(b"_Z") {
        names.extend(identifiers(mangled).into_iter().rev());
    }
    names
}

/// The other names that `symbol` has if it is a constructor or a destructor. The C++ ABI gives each
/// several, such as `C1` and `C2`, and DWARF knows only one of them.
pub(crate) fn structor_variants(symbol: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let pairs = symbol.windows(2).enumerate();
    let marks = pairs.filter(|(_, pair)| matches!(pair, [b'C' | b'D', b'1' | b'2']));
    marks.take(MAX_IDENTIFIERS).map(move |(position, pair)| {
        let other = if pair[1] == b'1' { b"2" } else { b"1" };
        [&symbol[..=position], other, &symbol[position + 2..]].concat()
    })
}

/// The identifiers in a mangled name, where each follows its length: `N4Grid3addEi` has two.
fn identifiers(mut mangled: &[u8]) -> Vec<&[u8]> {
    let mut identifiers = Vec::new();
    while identifiers.len() < MAX_IDENTIFIERS
        && let Some(start) = mangled.iter().position(u8::is_ascii_digit)
    {
        let digit_count = mangled[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        let (digits, rest) = mangled[start..].split_at(digit_count);
        let length = digits.to_str().ok().and_then(|digits| digits.parse().ok());
        let Some((identifier, rest)) = length.and_then(|length| rest.split_at_checked(length))
        else {
            break;
        };
        identifiers.push(identifier);
        mangled = rest;
    }
    identifiers.retain(|identifier| !identifier.is_empty());
    identifiers
}
