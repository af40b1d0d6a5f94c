//! gzip, zstd and xz themselves.

use rstest::rstest;
use symarc::{Source, SourceKind};
use symarc_conformance::interop::converted;
use symarc_conformance::{Scratch, bytes_of, index_of, read, recorded};

#[rstest]
#[case("gzip", "gz")]
#[case("zstd", "zst")]
#[case("xz", "xz")]
#[ignore = "needs gzip, zstd and xz-utils"]
fn each_program_undoes_ours_and_we_undo_its_members(#[case] program: &str, #[case] last: &str) {
    let (scratch, json) = (Scratch::default(), recorded("archives/mesh.json"));
    scratch.write("ours", converted(Source::open(&json).unwrap(), &format!("json.{last}")));
    scratch.shell(&format!(
        "{program} -d <ours | cmp - {json:?}
         {{ head -c 9 {json:?} | {program}; : | {program}; tail -c +10 {json:?} | {program}; }} >parts"
    ));
    let parts = Source::open(scratch.path("parts")).unwrap();
    assert_eq!(parts.read_archive().unwrap().document, read(bytes_of(json)));
}

#[rstest]
#[ignore = "needs zstd and xz-utils"]
fn a_binary_is_read_under_any_setting(
    #[values(
        "pzstd",
        "zstd --long",
        "xz -9",
        "xz --x86 --lzma2",
        "xz -T2 --block-size=4096 -C sha256"
    )]
    program: &str,
) {
    let (scratch, binary) = (Scratch::default(), recorded("binaries/plugin.so"));
    scratch.shell(&format!("{program} -q <{binary:?} >packed"));
    assert_eq!(Source::open(scratch.path("packed")).unwrap().kind(), SourceKind::Elf);
    let [packed, plain] = [symarc::open(scratch.path("packed")).unwrap(), index_of(binary)];
    assert_eq!(Vec::from_iter(packed.symbols()), Vec::from_iter(plain.symbols()));
}
