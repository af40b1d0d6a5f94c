//! What perf has recorded gives the samples and the frames of `perf script` and llvm-symbolizer.

use std::io::Read;

use rstest::rstest;
use symarc::{Compression, Loader};
use symarc_conformance::profiles::{compare, folded, named, options};
use symarc_conformance::{Scratch, bytes_of, recorded};
use symarc_profiles::{Input, Lack, Options, Profile, Supply, symbolize};

use super::gap;

/// A recording as perf wrote it.
pub(super) fn recording(name: &str) -> Vec<u8> {
    let packed = std::io::Cursor::new(bytes_of(format!("profiles/{name}.data.gz")));
    let mut bytes = Vec::new();
    Compression::Gzip.decompress(packed).unwrap().read_to_end(&mut bytes).unwrap();
    bytes
}

#[track_caller]
fn assert_as_judged(profile: &Profile, name: &str) {
    let judged = String::from_utf8(bytes_of(format!("profiles/{name}.jsonl"))).unwrap();
    let comparison = compare(profile, &judged);
    assert!(comparison.theirs > 50 && comparison.equal == comparison.theirs, "{comparison:#?}");
    assert_eq!(profile.summary().total, comparison.theirs as u64);
}

#[rstest]
fn a_file_a_stream_and_a_compressed_file_give_the_peers_stacks(
    #[values(
        "x86_64-fp",
        "x86_64-dwarf",
        "x86_64-zstd",
        "x86_64-pipe",
        "x86_64-events",
        "x86_64-group",
        "aarch64-dwarf"
    )]
    name: &str,
) {
    let (scratch, bytes) = (Scratch::default(), recording(name));
    for path in [scratch.write("perf.data", &bytes), recorded(format!("profiles/{name}.data.gz"))] {
        assert_as_judged(&symbolize(Input::open(path).unwrap(), &options()).unwrap(), name);
    }
    assert_as_judged(&named(&bytes, &options()).unwrap(), name);
}

/// perf 6.1 cannot judge these. It stops at a signed return address, and it takes a stale link
/// register for a caller. So `walk.c` does: each caller must be at its call of the frame before it.
#[rstest]
#[case("aarch64-fp", 78)]
#[case("aarch64-signed", 43)]
fn aarch64_stacks_are_those_of_the_source(#[case] name: &str, #[case] samples: u64) {
    let profile = named(&recording(name), &options()).unwrap();
    assert_eq!(profile.summary().total, samples);
    assert!(folded(&profile).contains("descend;descend;descend;descend;leaf;mix"));
    for sample in profile.samples() {
        let frames = Vec::from_iter(sample.frames());
        assert_eq!(frames[frames.len() - 1].function, "_start", "{sample:#?}");
        assert!(frames.iter().filter(|frame| frame.function == "descend").count() <= 4);
        for pair in frames.windows(2) {
            let call = (pair[1].function, pair[1].line, pair[0].function);
            let calls = [
                ("_start", 0, "work"),
                ("work", 19, "descend"),
                ("descend", 13, "descend"),
                ("descend", 14, "leaf"),
                ("descend", 15, "mix"),
                ("leaf", 9, "mix"),
            ];
            assert!(calls.contains(&call), "{sample:#?}");
        }
    }
}

#[test]
fn a_recording_is_named_from_perfs_store_and_never_from_another_build() {
    let (scratch, bytes) = (Scratch::default(), recording("x86_64-dwarf"));
    let id = symarc::open(recorded("profiles/walk-x86_64")).unwrap().binary().build_id.to_string();
    scratch.write("root/mnt/walk-x86_64", bytes_of("binaries/ledger-gcc-O2"));
    let loader = Loader::new().sysroot(scratch.path("root"));

    let profile = named(&bytes, &Options::new(loader.clone())).unwrap();
    let total = profile.summary().total;
    assert_eq!(folded(&profile), format!("walk-x86_64;[walk-x86_64] {total}\n"));
    for lack in [Lack::Name, Lack::Callers] {
        let gap = gap(&profile, lack);
        assert_eq!((&*gap.binary, &gap.build_id), ("/mnt/walk-x86_64", &id));
        assert_eq!((gap.count, gap.supply), (total, Some(Supply::Binary)));
    }

    scratch.write(
        &format!("store/.build-id/{}/{}/elf", &id[..2], &id[2..]),
        bytes_of("profiles/walk-x86_64"),
    );
    let options = Options::new(loader.debug_dir(scratch.path("store")));
    assert_as_judged(&named(&bytes, &options).unwrap(), "x86_64-dwarf");
}

#[test]
fn the_hotspots_add_up() {
    let profile = named(&recording("x86_64-dwarf"), &options()).unwrap();
    let (event, stacks) = (&profile.events()[0], folded(&profile));
    let count = |is_wanted: &dyn Fn(&str) -> bool| -> i64 {
        let lines = stacks.lines().map(|line| line.rsplit_once(' ').unwrap());
        lines
            .filter(|(stack, _)| is_wanted(stack))
            .map(|(_, count)| count.parse::<i64>().unwrap())
            .sum()
    };
    let functions = profile.hottest_functions(event);
    assert_eq!((&*functions[0].function, functions.len()), ("mix", 5));
    for spot in &functions {
        let frame = format!(";{}", spot.function);
        assert_eq!(spot.own, count(&|stack| stack.ends_with(&frame)), "{spot:?}");
        assert_eq!(spot.total, count(&|stack| stack.contains(&frame)), "{spot:?}");
    }
    let line = &profile.hottest_lines(event)[0];
    assert_eq!((line.file, line.line, &*line.function), ("/project/walk.c", 5, "mix"));
}
