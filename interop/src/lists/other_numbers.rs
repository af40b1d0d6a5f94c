//! Finds the lists whose numbers are no addresses in hex, although they look the same.
//!
//! `nm -t d` and `nm -t o` print another radix, and `nm --size-sort` prints sizes. Nothing in the
//! text says so, and only the numbers themselves can tell.

use symarc_model::SymbolKind;
use symarc_model::stream::Strings;

use super::extents::Listed;
use super::special_names::is_sizeless_extra;
use crate::error::{Error, Result};

/// Another radix must make the list this many bits simpler, so 64 times as likely.
const MIN_ADVANTAGE: f64 = 6.0;
/// The headers of a linked ELF file take more than this, and most functions less.
const LOWEST_CODE: u64 = 0x100;

/// `listed` is the symbols of one file, in the list's order and read as hex.
pub(super) fn refuse_other_numbers(listed: &[Listed], strings: &Strings) -> Result<()> {
    if has_sizes_for_addresses(listed, strings) {
        return Err(Error::unsupported(
            "it has sizes in the place of addresses, as from `nm --size-sort`; list it with `nm -S`",
        ));
    }
    let Some(in_hex) = complexity(listed, 16) else { return Ok(()) };
    let is_simpler =
        |radix| complexity(listed, radix).is_some_and(|it| it + MIN_ADVANTAGE < in_hex);
    if is_simpler(10) || is_simpler(8) {
        return Err(other_radix());
    }
    Ok(())
}

pub(super) fn other_radix() -> Error {
    Error::unsupported(
        "its numbers are decimal or octal, as from `nm -t d` or `-t o`; list it in hex, with `nm -t x`",
    )
}

/// How many bits it takes to go from each start or end of a symbol to the next, if the numbers are
/// in this radix. In the right one, symbols are aligned and follow one another closely. `None` if
/// some digit is not of this radix.
fn complexity(listed: &[Listed], radix: u64) -> Option<f64> {
    let mut edges = vec![0];
    for symbol in listed {
        let low = in_radix(symbol.address.low, radix)?;
        edges.extend([low, low.checked_add(in_radix(symbol.address.len(), radix)?)?]);
    }
    edges.sort_unstable();
    edges.dedup();
    let steps = edges.array_windows().map(|[from, to]| to - from);
    Some(steps.map(|step| ((step >> step.trailing_zeros()) as f64).log2()).sum())
}

/// The value that the hex digits of `number` have in another radix.
fn in_radix(number: u64, radix: u64) -> Option<u64> {
    let mut digits = (0..u64::BITS).step_by(4).rev().map(|shift| number >> shift & 0xf);
    digits.try_fold(0, |value, digit| (digit < radix).then(|| value * radix + digit))
}

/// Sizes are sorted, as the addresses of `nm -n` are, but start lower than any linked code. Firmware
/// and object files do start at 0, which is also the size that llvm-nm gives some symbols.
fn has_sizes_for_addresses(listed: &[Listed], strings: &Strings) -> bool {
    let value = |symbol: &Listed| symbol.address.low;
    let mut at_zero = listed.iter().filter(|symbol| value(symbol) == 0);
    let has_zero = at_zero.clone().next().is_some();
    let is_zero_a_size = at_zero.any(|symbol| is_sizeless_extra(strings.get(symbol.name)));
    // With `-P`, llvm-nm prints the sizes in their own place, and 0 for each address.
    if listed.iter().any(|symbol| symbol.address.is_range()) {
        return is_zero_a_size && listed.iter().all(|symbol| value(symbol) == 0);
    }
    let is_sorted = listed.is_sorted_by_key(value) || listed.iter().rev().is_sorted_by_key(value);
    let code = listed.iter().filter(|symbol| symbol.kind == SymbolKind::Function);
    let has_small_code = code.map(value).any(|size| size < LOWEST_CODE && size % 16 != 0);
    listed.len() > 1 && is_sorted && has_small_code && (is_zero_a_size || !has_zero)
}
