//! Seeded properties of any document.

use arbitrary::{Arbitrary, Unstructured};
use symarc::{AddressMultirange, AddressRange, Document, LineRow, Symbol};
use symarc_conformance::invariants;

/// Odd bytes make `arbitrary`'s lists go on, and a small alphabet makes values collide.
fn generated<T: for<'a> Arbitrary<'a>>(seed: u64, alphabet: &[u8]) -> T {
    let mut random = fastrand::Rng::with_seed(seed);
    let bytes = (0..1500).map(|_| match random.choice(alphabet) {
        Some(&byte) => byte,
        None => random.u8(..) | u8::from(random.bool()),
    });
    Unstructured::new(&Vec::from_iter(bytes)).arbitrary().unwrap()
}

const ANY_BYTE: &[u8] = b"";
const AWKWARD_BYTES: &[u8] = b"\0\x01\t\n\r\r  \"&'<>]\\;#\x7f\x80\xc3\xa9\xff";

#[test]
fn any_document_comes_back_equal_from_every_format() {
    let mut kinds = [0, 0];
    for seed in 0..300 {
        for alphabet in [ANY_BYTE, AWKWARD_BYTES] {
            let document: Document = generated(seed, alphabet);
            invariants::document(&document);
            let kind = usize::from(matches!(document, Document::Table(_)));
            kinds[kind] += usize::from(!document.into_table().symbols.is_empty());
        }
    }
    assert!(kinds.iter().all(|&count| count > 50), "too few have symbols: {kinds:?}");
}

#[test]
fn any_document_comes_back_equal_from_other_serde_formats() {
    for seed in 0..200 {
        let document: Document = generated(seed, ANY_BYTE);
        let config = bincode::config::standard();
        let encoded = bincode::serde::encode_to_vec(&document, config).unwrap();
        let returned: [Document; 4] = [
            bincode::serde::decode_from_slice(&encoded, config).unwrap().0,
            serde_json::from_str(&serde_json::to_string(&document).unwrap()).unwrap(),
            rmp_serde::from_slice(&rmp_serde::to_vec(&document).unwrap()).unwrap(),
            rmp_serde::from_slice(&rmp_serde::to_vec_named(&document).unwrap()).unwrap(),
        ];
        returned.iter().for_each(|back| assert_eq!(*back, document, "seed {seed}"));
    }
}

/// A relation is a total order exactly if it agrees with the positions in some sorted list.
fn assert_total<T: Ord + std::fmt::Debug>(mut values: Vec<T>) {
    values.sort();
    values.dedup();
    assert!(values.len() > 20);
    for (i, a) in values.iter().enumerate() {
        for (j, b) in values.iter().enumerate() {
            assert_eq!((a.cmp(b), a == b), (i.cmp(&j), i == j), "{a:?} {b:?}");
        }
    }
}

fn small_ranges() -> impl Iterator<Item = AddressRange> + Clone {
    let ends = [0, 1, 2, 5, 9, u64::MAX];
    ends.into_iter().flat_map(move |low| ends.map(|high| AddressRange { low, high }))
}

fn close_symbols() -> Vec<Symbol> {
    let symbols = small_ranges().cycle().zip(0..300).map(|(address, seed)| {
        let mut symbol: Symbol = generated(seed, &[0, 0, 0, 1, 255]);
        (symbol.address, symbol.load_address) = (address, seed % 5 / 2);
        symbol
    });
    symbols.collect()
}

#[test]
fn ord_is_total() {
    assert_total(small_ranges().collect());
    assert_total((0..200).map(|seed| generated::<LineRow>(seed, &[0, 0, 0, 0, 0, 0, 1])).collect());
    assert_total(close_symbols());
}

#[test]
fn ord_agrees_with_the_cpp_unless_zero_and_other_load_addresses_mix() {
    let mut symbols = close_symbols();
    symbols.retain(|symbol| symbol.address.low <= symbol.address.high);
    for a in &symbols {
        for b in symbols.iter().filter(|b| (a.load_address == 0) == (b.load_address == 0)) {
            assert!(!a.cpp_lt(b) || a < b, "{a:?} {b:?}");
        }
    }
}

#[test]
fn a_multirange_contains_what_its_coarse_range_and_a_member_do() {
    let ranges = Vec::from_iter(small_ranges());
    for seed in 0..200 {
        let members = fastrand::Rng::with_seed(seed).choose_multiple(&ranges, 3);
        let mut multirange = AddressMultirange::default();
        members.iter().for_each(|&&range| multirange.insert_range(range));
        for &range in &ranges {
            let mut holders = members.iter().copied();
            let expected = multirange.coarse().contains_range(range)
                && holders.any(|each| each.contains_range(range));
            assert_eq!(multirange.contains_range(range), expected, "{members:?} {range:?}");
        }
    }
}
