//! Object files and kernel modules. The frames are llvm-symbolizer's, in the same code once linked.

use rstest::rstest;
use symarc::{ErrorKind, Loader, Source};
use symarc_conformance::{
    assert_answers, assert_lazy_answers, bytes_of, invariants, parse_symbolizer_output, recorded,
    section_range,
};

#[rstest]
fn the_frames_are_those_of_the_linked_code(
    #[values("net-card.ko", "module-riscv64.o", "vmlinux")] name: &str,
) {
    let (path, text) = (recorded(format!("kernel/{name}")), bytes_of(format!("kernel/{name}.txt")));
    let expected = parse_symbolizer_output(&String::from_utf8(text).unwrap());
    assert_answers(&symarc::open(&path).unwrap(), &expected, name);
    assert_lazy_answers(&path, expected.iter().map(|(address, _)| *address).step_by(16));
}

#[rstest]
#[case::offset(
    3,
    ErrorKind::Malformed,
    ".debug_info: the relocation at 0x7f000008 lies past its end"
)]
#[case::symbol(15, ErrorKind::Malformed, ".debug_info: the relocation at 0x8 has no symbol")]
fn a_damaged_relocation_is_refused_with_its_place(
    #[case] byte: usize,
    #[case] kind: ErrorKind,
    #[case] message: &str,
) {
    let mut bytes = bytes_of("kernel/net-card.ko");
    let first = section_range(&bytes, ".rela.debug_info").start;
    bytes[first + byte] = 0x7f;
    let error = Loader::new().index(Source::from_bytes("a.ko", bytes)).unwrap_err();
    assert!(error.kind() == kind && error.to_string().ends_with(message), "{error}");
}

#[test]
fn unknown_relocations_give_no_wrong_lines() {
    let mut bytes = bytes_of("kernel/net-card.ko");
    // `e_machine` becomes `EM_SPARCV9`.
    bytes[18] = 43;
    let error = Loader::new().index(Source::from_bytes("a.ko", bytes)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}");
}

#[rstest]
fn seeded_damage_gives_an_error_or_a_sound_table(
    #[values("net-card.ko", "module-riscv64.o")] name: &str,
) {
    let (whole, mut random) = (bytes_of(format!("kernel/{name}")), fastrand::Rng::with_seed(3));
    // The relocations and the section headers come last.
    let first = section_range(&whole, ".rela.debug_info").start;
    for _ in 0..200 {
        let mut bytes = whole.clone();
        for _ in 0..3 {
            bytes[random.usize(first..whole.len())] = random.u8(..);
        }
        invariants::relocatable(&bytes);
    }
}
