//! Every truncation, and every flipped bit, of a small file in each format.

use std::path::PathBuf;

use rstest::rstest;
use symarc::formats::from_slice;
use symarc::{ErrorKind, Index};
use symarc_conformance::{bytes_of, invariants, refusal, sealed_index};

fn sample(name: &str) -> Vec<u8> {
    bytes_of(format!("../frozen/1/{name}"))
}

fn flips(bytes: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    (0..bytes.len() * 8).map(|bit| {
        let mut flipped = bytes.to_vec();
        flipped[bit / 8] ^= 1 << (bit % 8);
        flipped
    })
}

#[rstest]
fn an_archive_that_lost_its_end_is_refused(
    #[values("table", "profile")] stem: &str,
    #[values("json", "xml", "bincode", "msgpack")] extension: &str,
) {
    let bytes = sample(&format!("{stem}.{extension}"));
    let is_text = matches!(extension, "json" | "xml");
    let content = if is_text { bytes.trim_ascii_end() } else { &bytes };
    for length in 0..content.len() {
        refusal(&content[..length]);
    }
    assert!(from_slice(content).is_ok());
}

#[rstest]
fn a_binary_archive_with_a_flipped_or_an_added_bit_is_refused(
    #[values("table", "profile")] stem: &str,
    #[values("bincode", "msgpack")] extension: &str,
) {
    let bytes = sample(&format!("{stem}.{extension}"));
    flips(&bytes).for_each(|flipped| drop(refusal(flipped)));
    refusal([&bytes[..], &[0]].concat());
}

#[rstest]
fn a_damaged_index_is_refused(
    #[files("frozen/*/table.symidx")]
    #[files("frozen/*/module.symidx")]
    path: PathBuf,
) {
    let bytes = bytes_of(path);
    for length in 0..bytes.len() {
        assert!(Index::from_bytes(bytes[..length].to_vec()).is_err());
        assert!(Index::from_bytes_unverified(bytes[..length].to_vec()).is_err());
    }
    assert!(flips(&bytes).all(|flipped| Index::from_bytes(flipped).is_err()));

    let mut newer = bytes;
    newer[8] = 4;
    assert_eq!(Index::from_bytes_unverified(newer).unwrap_err().kind(), ErrorKind::NewerVersion);
}

#[rstest]
fn a_damaged_index_that_is_not_verified_still_answers_in_bounds(
    #[files("frozen/*/table.symidx")] path: PathBuf,
) {
    flips(&bytes_of(path)[24..]).for_each(|body| invariants::index(&body));
}

#[test]
fn damage_behind_a_valid_checksum_is_refused_or_is_a_sound_document() {
    for stem in ["table", "profile"] {
        flips(&sample(&format!("{stem}.bincode"))[24..])
            .for_each(|body| invariants::bincode(&body));
    }
}

/// A version 1 index, from docs/formats.md: one span, a chain of `depth` instances, and `count`
/// symbols whose names are ever shorter ends of one text.
fn crafted_index(depth: u32, count: u16) -> Index {
    let names = (0..count).flat_map(|n| [n.to_le_bytes(), (count - n).to_le_bytes()].concat());
    let tables: [(u32, [u8; 8], Vec<u8>); 12] = [
        (1, [0; 8], vec![0]),
        (0, [8, 0, 0, 0, 0, 0, 0, 0], vec![]),
        (1, [0, 0, 0, 8, 0, 0, 0, 0], vec![1]),
        (2, [8, 0, 0, 0, 0, 0, 0, 0], vec![0, 1]),
        (1, [8, 0, 0, 0, 0, 0, 0, 0], vec![0]),
        (1, [32, 0, 0, 0, 0, 0, 0, 0], depth.to_le_bytes().into()),
        (depth, [0, 8, 0, 0, 0, 0, 0, 0], vec![1; depth as usize]),
        (0, [0; 8], vec![]),
        (count.into(), [0, 0, 0, 0, 16, 0, 0, 0], (0..count).flat_map(u16::to_le_bytes).collect()),
        (count.into(), [16, 16, 0, 0, 0, 0, 0, 0], names.collect()),
        (0, [0; 8], vec![]),
        (count.into(), [8, 0, 0, 0, 0, 0, 0, 0], vec![b'x'; count.into()]),
    ];
    let descriptors =
        tables.iter().flat_map(|(rows, widths, _)| [&rows.to_le_bytes()[..], widths].concat());
    let contents = tables.iter().flat_map(|(_, _, bytes)| bytes.iter().copied());
    let body = Vec::from_iter(descriptors.chain(contents).chain([0; 40]));
    Index::from_bytes(sealed_index(1, &body)).unwrap()
}

#[test]
fn a_crafted_index_gives_no_more_frames_than_the_limit() {
    assert_eq!(crafted_index(1025, 1).lookup(0).count(), 1025);
    assert_eq!(crafted_index(50_000, 1).lookup(0).count(), 1025);
}

#[test]
fn the_outline_of_a_crafted_index_is_in_proportion_to_it() {
    let index = crafted_index(1, 20_000);
    let symbols = index.outline().symbols;
    assert_eq!((symbols.len(), symbols[0].name.len()), (20_000, 20_000));
    assert!(
        symbols.iter().map(|symbol| symbol.name.len()).sum::<usize>() <= 2 * index.as_bytes().len()
    );
}
