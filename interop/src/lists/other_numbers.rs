//! Finds the lists whose numbers are no addresses in hex, although they look the same.
//!
//! `nm -t d` and `nm -t o` print another radix, and `nm --size-sort` prints sizes. Nothing in the
//! text says so, and only the numbers themselves can tell.

use foldhash::HashSet;
use symarc_model::SymbolKind;
use symarc_model::stream::Strings;

use super::extents::Listed;
use super::special_names::is_sizeless_extra;
use crate::error::{Error, Result};

/// Another radix must make the list this many bits simpler, so 16 times as likely.
const MIN_ADVANTAGE: f64 = 4.0;
/// So many addresses in hex would have a digit above 7 among them.
const MANY_ADDRESSES: usize = 32;
/// The headers of a linked ELF file take more than this, and most functions less.
const LOWEST_CODE: u64 = 0x100;

/// `listed` is the symbols of one file, in the list's order and read as hex.
pub(super) fn refuse_other_numbers(listed: &[Listed], strings: &Strings) -> Result<()> {
    if has_sizes_for_addresses(listed, strings) {
        return Err(Error::unsupported(
            "it has sizes in the place of addresses, as from `nm --size-sort`; list it with `nm -S`",
        ));
    }
    let is_simpler = |radix| {
        let Some(in_other) = complexity(listed, radix) else { return false };
        complexity(listed, 16).is_some_and(|in_hex| in_other + MIN_ADVANTAGE < in_hex)
    };
    if is_simpler(10) || is_simpler(8) || has_many_octal_addresses(listed) {
        return Err(other_radix());
    }
    Ok(())
}

pub(super) fn other_radix() -> Error {
    Error::unsupported(
        "its numbers are decimal or octal, as from `nm -t d` or `-t o`; list it in hex, with `nm -t x`",
    )
}

/// How many bits it takes to tell each symbol's size and its distance from the one before, if the
/// numbers are in this radix. In the right one, symbols are aligned and follow one another closely.
/// `None` if some digit is not of this radix.
fn complexity(listed: &[Listed], radix: u64) -> Option<f64> {
    let mut symbols = Vec::new();
    for Listed { address, .. } in listed {
        symbols.push((in_radix(address.low, radix)?, in_radix(address.len(), radix)?));
    }
    symbols.sort_unstable();
    symbols.dedup();

    // Zeros at the end of an address or a size cost nothing.
    let in_units_of =
        |number: u64, aligned: u64| (number >> (aligned.trailing_zeros() % 64)) as f64;
    let (mut bits, mut end) = (0.0, 0);
    for (low, size) in symbols {
        if low != end {
            bits += (2.0 + in_units_of(low.abs_diff(end), low)).log2();
        }
        bits += in_units_of(size, size).max(1.0).log2();
        end = low.saturating_add(size);
    }
    Some(bits)
}

/// Evenly spaced functions are as simple in octal as in hex.
fn has_many_octal_addresses(listed: &[Listed]) -> bool {
    let addresses: Option<HashSet<_>> =
        listed.iter().map(|it| in_radix(it.address.low, 8)).collect();
    addresses.is_some_and(|addresses| addresses.len() >= MANY_ADDRESSES)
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
    let small = Vec::from_iter(code.map(value).filter(|&size| size < LOWEST_CODE));
    // Addresses that were written by hand are round, and differ.
    let has_small_code = small.iter().any(|size| size % 16 != 0)
        || small.array_windows().any(|[first, _, third]| first == third);
    listed.len() > 1 && is_sorted && has_small_code && (is_zero_a_size || !has_zero)
}
