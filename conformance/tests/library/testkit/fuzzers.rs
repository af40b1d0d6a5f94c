//! What the kit gives to libFuzzer and AFL.

use std::collections::HashSet;

use bstr::ByteSlice;
use rstest::rstest;
use symarc::formats::from_slice;
use symarc::{ErrorKind, Format};
use symarc_conformance::{bytes_of, invariants};
use symarc_testkit::{Feature, Generator, Kind, dictionary, mutate, reseal};

#[test]
fn any_bytes_give_a_file_with_a_true_verdict() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut seen = HashSet::new();
    for length in 0..150 {
        let bytes = Vec::from_iter(std::iter::repeat_with(|| random.u8(..)).take(length));
        invariants::generated(&bytes);
        let case = Generator::new(0).case_from_bytes(&bytes);
        seen.insert((case.kind, case.format));
    }
    assert_eq!(seen.len(), 12);
}

#[test]
fn the_seeds_of_our_targets_pass_their_invariants() {
    let generator = Generator::new(0).without(&[Feature::DeepNesting, Feature::LongList]);
    for number in 0..150 {
        let file = generator.case(number).bytes;
        invariants::archive(&file);
        invariants::salvage(&file);
    }
}

#[rstest]
fn resealing_restores_a_frozen_file(
    #[values("1/table.bincode", "1/table.msgpack", "1/table.symidx", "2/table.symidx")] name: &str,
) {
    let frozen = bytes_of(format!("../frozen/{name}"));
    let mut damaged = frozen.clone();
    if name.ends_with("msgpack") {
        damaged[frozen.len() - 4..].fill(0);
        let mut cut = frozen[..frozen.len() - 14].to_vec();
        assert!(reseal(&mut cut) && cut == frozen);
    } else {
        damaged[12..24].fill(0);
    }
    assert!(reseal(&mut damaged) && damaged == frozen);
    for length in 0..60 {
        invariants::reseal(&frozen[..length]);
    }
}

#[rstest]
fn mutated_files_reach_the_decoder(
    #[values(Format::Json, Format::Xml, Format::Bincode, Format::MessagePack)] format: Format,
) {
    const ROOM: usize = 8192;
    let original = Generator::new(0).formats(&[format]).kinds(&[Kind::Realistic]).case(0).bytes;
    let (mut past_checksum, mut restructured) = (0, HashSet::new());
    for seed in 0..100 {
        let mut buffer = original.clone();
        buffer.resize(ROOM, 0);
        let mut was_flipped = false;
        let size = mutate(&mut buffer, original.len(), ROOM, seed, |buffer, size, _| {
            was_flipped = true;
            buffer[40 + seed as usize % (size - 60)] ^= 1;
            size
        });
        let outcome = from_slice(&buffer[..size]);
        if was_flipped {
            assert_ne!(outcome.err().map(|error| error.kind()), Some(ErrorKind::Checksum));
            past_checksum += 1;
        } else if outcome.is_ok() {
            restructured.insert(buffer[..size].to_vec());
        }
    }
    assert!(past_checksum > 50 && restructured.len() > 5, "{}", restructured.len());
}

#[test]
fn the_dictionary_has_every_key_of_the_recordings() {
    let dictionary = dictionary(Format::Json);
    for name in ["causal-omnitrace-1.8", "causal-rocprofsys", "../../frozen/1/table"] {
        for line in bytes_of(format!("archives/{name}.json")).lines() {
            let Some((key, _)) = line.trim_ascii().split_once_str("\": ") else { continue };
            assert!(dictionary.contains(&format!("\"\\{}\\\":\"\n", key.as_bstr())), "{key:?}");
        }
    }
}
