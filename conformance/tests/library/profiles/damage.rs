//! A profile that is cut off or damaged is refused with its place, or gives the samples before that.

use rstest::rstest;
use symarc::{ErrorKind, Position};
use symarc_conformance::profiles::{invariant, named, options};
use symarc_conformance::{bytes_of, for_each_mutation};

use super::recorded::recording;
use super::{function, pprof, rocprof};

/// Where each sample of a perf.data file ends.
fn ends_of_samples(bytes: &[u8]) -> Vec<usize> {
    let word = |at: usize| u64::from_le_bytes(bytes[at..at + 8].try_into().unwrap()) as usize;
    let (mut at, end) =
        if word(8) == 16 { (16, bytes.len()) } else { (word(40), word(40) + word(48)) };
    let mut ends = Vec::new();
    while at < end {
        let (kind, size) = (word(at) as u32, word(at) >> 48);
        at += size;
        ends.extend((kind == 9).then_some(at));
    }
    ends
}

#[rstest]
fn perf_data_gives_each_whole_sample_before_the_fault(
    #[values("x86_64-dwarf", "x86_64-pipe")] name: &str,
) {
    let whole = recording(name);
    let ends = ends_of_samples(&whole);
    for kept in [1, ends.len() / 2, ends.len() - 1] {
        let start = ends[kept - 1];
        let mut overwritten = whole.clone();
        overwritten[start..start + 16].fill(0xff);
        for (bytes, kind) in
            [(&whole[..start + 5], ErrorKind::Truncated), (&overwritten, ErrorKind::Malformed)]
        {
            let error = named(bytes, &options()).unwrap_err();
            assert_eq!(error.kind(), kind, "{error}");
            assert!(
                matches!(error.position(), Some(Position::Byte(at)) if (start..=start + 5).contains(&(at as usize)))
            );

            let profile = named(bytes, &options().salvage(true)).unwrap();
            assert_eq!(
                (profile.summary().total, profile.summary().named),
                (kept as u64, kept as u64)
            );
            assert!(profile.samples().all(|it| it.frames().last().unwrap().function == "_start"));
            assert_eq!(
                profile.summary().damage.as_ref().unwrap().position(),
                Some(Position::Byte(start as u64))
            );
        }
    }
}

#[test]
fn perf_data_that_lacks_only_its_end_has_all_samples() {
    let whole = recording("x86_64-fp");
    let ends = ends_of_samples(&whole);
    let mut unfinished = whole[..ends[ends.len() - 1]].to_vec();
    unfinished[48..56].fill(0);
    for (bytes, message) in
        [(&whole[..whole.len() - 1], "ends before its build ids"), (&unfinished, "was killed")]
    {
        assert!(named(bytes, &options()).unwrap_err().to_string().contains(message));
        assert_eq!(
            named(bytes, &options().salvage(true)).unwrap().summary().named,
            ends.len() as u64
        );
    }
}

#[test]
fn cut_json_and_pprof_keep_their_samples() {
    let json = rocprof::small_results();
    let ends =
        Vec::from_iter((0..json.len()).filter(|&at| json[at..].starts_with(b"\"inst_index")));
    let cut = &json[..ends[3]];
    let line = cut.split(|&byte| byte == b'\n').count();
    let error = named(cut, &options()).unwrap_err().to_string();
    assert!(
        error.starts_with(&format!("input:{line}:")) && error.ends_with(": the file ends too soon"),
        "{error}"
    );
    assert_eq!(named(cut, &options().salvage(true)).unwrap().summary().named, 3);

    let pprof = pprof::heap_profile(function("mesh-gcc-O2", "main").address, "given");
    let (cut, field) = (&pprof[..pprof.len() - 1], pprof.len() - "..given.c".len());
    assert_eq!(
        named(cut, &options()).unwrap_err().to_string(),
        format!("input: byte {field}: the file ends inside a field")
    );
    let profile = named(cut, &options().salvage(true)).unwrap();
    assert_eq!((profile.summary().named, profile.events()[0].total), (1, 1536));
}

#[rstest]
#[case::dwarf(recording("x86_64-dwarf"))]
#[case::zstd(recording("x86_64-zstd"))]
#[case::pipe(recording("x86_64-pipe"))]
#[case::group(recording("x86_64-group"))]
#[case::aarch64(recording("aarch64-fp"))]
#[case::pprof(pprof::heap_profile(function("mesh-gcc-O2", "main").address, "given"))]
#[case::rocprof(bytes_of("../samples/rocprofv3.json"))]
#[case::log(bytes_of("../samples/frames.log"))]
fn a_changed_file_is_refused_or_sound(#[case] whole: Vec<u8>) {
    for_each_mutation(&whole, 60, invariant);
}
