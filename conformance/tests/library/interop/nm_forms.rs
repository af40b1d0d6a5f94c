//! What `nm` prints with other flags. The lines are those of GNU nm 2.40 and llvm-nm 22.

use rstest::rstest;
use symarc::ErrorKind;

use super::{assert_stacks, index, load, refusal, saved_forms};

#[rstest]
#[case::posix(
    "a T 1109 f\nputs U         \nb t 1118 13\noperator|(S, S) T 112b b\n_init t 1000 \n",
    ""
)]
#[case::llvm_posix(
    "a T 1109 f\nputs U 0 0\nb t 1118 13\noperator|(S, S) T 112b b\n_init t 1000 0\n",
    ""
)]
#[case::posix_with_file(
    "l.so: a T 1109 f\nl.so: puts U  \nl.so: b t 1118 13\nl.so: operator|(S, S) T 112b b\n",
    " l.so:0"
)]
#[case::with_file(
    "l.a:m.o:00001109 0000000f T a\nl.a:m.o:         U puts\nl.a:m.o:00001118 00000013 t b\n\
     l.a:m.o:0000112b 0000000b T operator|(S, S)\n",
    " l.a:m.o:0"
)]
#[case::llvm_with_file(
    "l.so:          U puts\nl.so: 00001109 0000000f T a\nl.so: 00001118 00000013 t b\n\
     l.so: 0000112b 0000000b T operator|(S, S)\n",
    " l.so:0"
)]
#[case::sysv(
    "\n\nSymbols from l.so:\n\nName                  Value   Class        Type         Size     Line  Section\n\n\
     a                   |00001109|   T  |              FUNC|0000000f|     |.text\n\
     puts                |        |   U  |              FUNC|        |     |*UND*\n\
     b                   |00001118|   t  |              FUNC|00000013|     |.text\n\
     operator|(S, S)     |0000112b|   T  |              FUNC|0000000b|     |.text\n",
    " l.so:0"
)]
#[case::sysv_with_file(
    "\n\nSymbols from l.a[m.o]:\n\n\
     l.a:m.o:a                   |00001109|   T  |              FUNC|0000000f|     |.text\n\
     l.a:m.o:b                   |00001118|   t  |              FUNC|00000013|     |.text\n\
     l.a:m.o:operator|(S, S)     |0000112b|   T  |              FUNC|0000000b|     |.text\n",
    " l.a[m.o]:0"
)]
fn each_layout_is_read(#[case] text: &str, #[case] file: &str) {
    let (ours, warnings) = load(text).unwrap();
    assert_eq!(warnings, []);
    let [a, b, operator] = ["a", "b", "operator|(S, S)"].map(|name| format!("{name}{file}"));
    assert_stacks(&ours, &[(0x1117, &a), (0x112a, &b), (0x1135, &operator), (0x1136, "")]);
    for form in saved_forms(text) {
        assert_eq!(index(form).as_bytes(), ours.as_bytes());
    }
}

#[rstest]
#[case("00001109 T first\n0000112b T last\n")]
#[case("00001109 T first\n0000112b 0000000b T last\n")]
fn without_local_symbols_a_name_has_only_its_first_byte(#[case] text: &str) {
    assert_stacks(&index(text), &[(0x1109, "first"), (0x1118, ""), (0x112b, "last")]);
}

#[rstest]
#[case::decimal(
    "00004361 T first\n00016400 d variable\n00004376 t hidden\n00004096 t _init\n",
    "nm -t d"
)]
#[case::decimal_posix(
    "first T 4361 15\nvariable d 16400 4\nhidden t 4376 19\n_init t 4096 \n",
    "nm -t d"
)]
#[case::wide_decimal("134516736 T _init\n134516800 T _start\n134516864 t hidden\n", "nm -t d")]
#[case::kernel_decimal("18446744071578845184 T _text\n18446744071578845440 t first\n", "nm -t d")]
#[case::octal(
    "00010411 00000017 T first\n00040020 00000004 d variable\n00010430 00000023 t hidden\n\
     00010000 t _init\n00040030 00000004 B counter\n00010453 00000013 T last\n",
    "-t o"
)]
#[case::even_octal(&String::from_iter((64..100).map(|n| format!("{:08o} t f{n}\n", 64 * n))), "-t o")]
#[case::sizes("00000004 B counter\n0000000f T first\n00000013 t hidden\n", "--size-sort")]
#[case::equal_sizes("00000020 T a\n00000020 T b\n00000020 T c\n", "--size-sort")]
#[case::llvm_sizes("00000000 t _init\n         U puts\n0000000f T first\n", "--size-sort")]
#[case::llvm_posix_sizes("_init t 0 0\nfirst T 0 f\nhidden t 0 13\n", "--size-sort")]
fn numbers_that_are_no_addresses_in_hex_are_refused(#[case] text: &str, #[case] cause: &str) {
    let error = refusal(text);
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert!(error.to_string().contains(cause), "{error}");
}

#[rstest]
#[case::no_letters("00001000 t _init\n00001109 T first\n00001118 t hidden\n00004010 d x\n", 0x1110)]
#[case::object_file("00000000 T zero\n0000000f T first\n00000022 t hidden\n", 0x21)]
#[case::short_and_aligned(
    "00001100 00000003 T first\n00001110 00000003 T b\n00001120 00000003 T c\n00001130 00000001 T d\n\
     00001140 00000001 T e\n00001150 00000001 T f\n00001160 00000001 T g\n00001170 00000001 T h\n",
    0x1102
)]
#[case::by_size("00004010 00000004 d x\n00001109 0000000f T first\n", 0x1110)]
fn addresses_in_hex_are_not_taken_for_those(#[case] text: &str, #[case] address: u64) {
    assert_stacks(&index(text), &[(address, "first")]);
}
