//! `nm` output, `System.map`, kallsyms and perf maps.

use rstest::rstest;
use symarc::interop::PerfMapEntry;
use symarc::{Source, SourceKind, WarningKind};

use super::{assert_stacks, index, load, refusal, saved_forms, stack};

const KERNEL: &str = include_str!("../../../samples/kallsyms.txt");
const SIZED: &str = include_str!("../../../samples/nm.txt");
const PERF_MAP: &str = include_str!("../../../samples/perf-map.txt");

#[test]
fn a_kernels_symbols_run_to_the_next_one_but_not_across_gaps() {
    let (index, warnings) = load(KERNEL).unwrap();
    assert_eq!(warnings, []);
    assert_stacks(
        &index,
        &[
            (0x1000, ""),
            (0x100_0000, ""),
            (0xffffffff810000ff, "startup_64"),
            (0xffffffff81000100, "__schedule"),
            (0xffffffff81000210, "__x64_sys_getpid"),
            (0xffffffff81000310, "memcpy"),
            (0xffffffff810004ff, "__stop_tty"),
            (0xffffffff81000500, ""),
            (0xffffffff81002007, "jiffies"),
            (0xffffffff81002008, "last_variable"),
            (0xffffffff81002009, ""),
            (0xffffffffc00011ff, "ext4_init_fs [ext4]:0"),
            (0xffffffffc0002fff, "ext4_sync [ext4]:0"),
            (0xffffffffc0003000, ""),
            (0xffffffffc0004010, "xfs_iget [xfs]:0"),
            (0xffffffffc0005000, ""),
        ],
    );
}

/// perf's `symbols__fixup_end` ends it at `roundup(start + 4096, 4096)`.
#[rstest]
#[case("ffffffffc0108000 t other\t[two]", 0xffffffffc0102000)]
#[case("ffffffffc0101100 t other\t[two]", 0xffffffffc0101100)]
#[case("", 0xffffffffc0102000)]
fn a_modules_last_function_ends_as_in_perf(#[case] next_line: &str, #[case] end: u64) {
    let index = index(format!("ffffffffc0100fe0 T last\t[one]\n{next_line}\n"));
    assert_eq!(index.symbol_at(0xffffffffc0100fe0).unwrap().address.high, end);
}

#[test]
fn sizes_from_nm_are_kept_and_what_is_no_address_is_not() {
    assert_stacks(
        &index(SIZED),
        &[
            (0x1000, "_init app:0"),
            (0x1030, ""),
            (0x1110, "solve(double*, int) [clone .cold] app:0"),
            (0x1120, ""),
            (0x117f, "assembly app:0"),
            (0x118f, "operator new(unsigned long) /src/new.cc:0"),
            (0x4000, ""),
            (0x400b, "count app:0"),
        ],
    );
}

#[rstest]
#[case("0000000000000000 T _text\n0000000000000000 t a\t[b]\n", WarningKind::HiddenKernel, 0)]
#[case("\na.o:\n00000000 T a\n\nb.o:\n00000000 T b\n", WarningKind::MixedModules, 2)]
#[case("         U puts\n00001000 T a\n00002000 T b\n", WarningKind::OnlyExported, 2)]
#[case("00001000 T a\n00002000 T b\n", WarningKind::OnlyExported, 2)]
#[case("00001000 t a\n00002000 T cut_of", WarningKind::NoLineEnding, 2)]
#[case("1000 10 a\n2000 10 cut_of", WarningKind::NoLineEnding, 2)]
fn a_list_that_may_mislead_has_a_warning(
    #[case] text: &str,
    #[case] kind: WarningKind,
    #[case] symbol_count: usize,
) {
    let (index, warnings) = load(text).unwrap();
    assert_eq!(Vec::from_iter(warnings.iter().map(|warning| warning.kind())), [kind]);
    assert_eq!(index.symbols().count(), symbol_count);
}

#[test]
fn a_perf_map_has_the_entries_of_python_java_and_node() {
    assert_stacks(
        &index(PERF_MAP),
        &[
            (0x7f3fcf529763, "py::bar:/run/t.py"),
            (0x7f3fcf529764, ""),
            (0x7f0000001000, "int java.lang.String.hashCode()"),
            (0x7f0000001040, "JS:*parse /app/a b.js:3:9"),
            (0x7f0000001060, "int java.lang.String.hashCode()"),
            (0x7f00000010f0, "T b"),
        ],
    );
    assert_eq!(PerfMapEntry::parse(b"10 2 a b\r\n").unwrap().name, b"a b");
    assert_eq!(PerfMapEntry::parse(b"10\n"), None);
}

#[test]
fn each_byte_has_the_last_entry_that_covers_it() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..50 {
        let (mut text, mut names) = (String::new(), vec![String::new(); 96]);
        for entry in 0..12 {
            let (low, size) = (random.usize(..64), random.usize(..32));
            text += &format!("{low:x} {size:x} code {entry}\n");
            names[low..low + size].fill(format!("code {entry}"));
        }
        let index = index(&text);
        assert_eq!(Vec::from_iter((0..96).map(|address| stack(&index, address))), names, "{text}");
    }
}

#[rstest]
#[case("f7a01230 b py::f\nf7a01240 b py::g\n", 0xf7a0123b, "")]
#[case("08040000 b first\n08040100 b second\n", 0x80400ff, "first")]
#[case("c0000000 d first\nc0000100 T second\n", 0xc00000ff, "first")]
#[case("00007F0000000000 B Main\n00007F0000000100 2C Run\n", 0x7f000000000b, "")]
fn a_letter_is_told_from_a_size(#[case] text: &str, #[case] address: u64, #[case] name: &str) {
    assert_eq!(stack(&index(text), address), name);
}

#[rstest]
fn a_list_is_the_same_however_it_was_saved(#[values(KERNEL, SIZED, PERF_MAP)] text: &str) {
    for form in saved_forms(text) {
        assert_eq!(Source::from_bytes("list", form.clone()).kind(), SourceKind::NameList);
        assert_eq!(index(form).as_bytes(), index(text).as_bytes());
    }
}

#[test]
fn a_line_has_a_limit() {
    let error = refusal(["10 20 a\n30 40 ", &"b".repeat(17 << 20)].concat());
    assert_eq!(error.to_string(), "input:2:1: a line passes the limit of 16 MiB");
}
