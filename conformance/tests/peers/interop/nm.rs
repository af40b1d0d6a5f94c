//! What `nm` prints of a binary, against the binary.

use rstest::rstest;
use symarc::{Evidence, Loader, Source};
use symarc_conformance::{Scratch, recorded};

use crate::llvm::function_bytes;

#[rstest]
#[ignore = "needs binutils and llvm-22"]
fn each_function_has_one_of_its_names(
    #[values("nm", "llvm-nm-22")] program: &str,
    #[values("", "-S", "-SC", "-nl", "-S --size-sort", "-AS", "-P", "-APC", "-f sysv", "-Af sysv")]
    flags: &str,
) {
    let nm = format!("{program} {flags}");
    let scratch = Scratch::default();
    let pairs = [("mesh-gcc-O2", "mesh-clang-O2"), ("ledger-aarch64", "ledger-gcc-O0-dwarf4")];
    for (own, other) in pairs.map(|(own, other)| (binary(own), binary(other))) {
        let (index, list) = (symarc::open(&own).unwrap(), scratch.path("list"));
        scratch.shell(&format!("{nm} {own:?} >list"));
        let ours = symarc::open(&list).unwrap();
        for address in function_bytes(&own) {
            let (symbol, expected) = (ours.symbol_at(address), index.symbol_at(address).unwrap());
            let symbol = symbol.unwrap_or_else(|| panic!("{own:?} {address:#x}"));
            assert_eq!(symbol.address.low, expected.address.low, "{own:?} {address:#x}");
            if nm.contains(['S', 'P', 'f']) {
                assert_eq!(symbol.address, expected.address);
            }
            if !nm.contains('C') {
                assert_eq!(symbol.function, expected.function, "{own:?} {address:#x}");
            }
        }

        let saved = Loader::new().table(Source::open(&list).unwrap()).unwrap();
        for (binary, is_stale) in [(&own, false), (&other, true)] {
            let verdict = Loader::new().check(&saved, &Source::open(binary).unwrap()).unwrap();
            assert_eq!((verdict.is_stale, verdict.evidence), (is_stale, Evidence::Ranges));
        }
    }
}

#[rstest]
#[ignore = "needs binutils and llvm-22"]
fn a_list_of_other_numbers_is_refused(
    #[values("nm", "llvm-nm-22")] program: &str,
    #[values("-t d", "-St d", "-Pt d", "-t o", "-St o", "--size-sort", "-r --size-sort")]
    flags: &str,
    #[values("mesh-gcc-O2", "ledger-gcc-O0-dwarf4", "plugin.so")] name: &str,
) {
    let scratch = Scratch::default();
    scratch.shell(&format!("{program} {flags} {:?} >list", binary(name)));
    let error = symarc::open(scratch.path("list")).unwrap_err().to_string();
    assert!(error.contains(if flags.contains("size") { "--size-sort" } else { "-t d" }), "{error}");
}

fn binary(name: &str) -> std::path::PathBuf {
    recorded("binaries").join(name)
}

#[test]
#[ignore = "needs /proc/kallsyms"]
fn the_running_kernels_list_is_a_source() {
    let text = std::fs::read_to_string("/proc/kallsyms").unwrap();
    let line = text.lines().find(|line| line.ends_with(" T schedule")).unwrap();
    let index = symarc::open("/proc/kallsyms").unwrap();
    match u64::from_str_radix(line.split(' ').next().unwrap(), 16).unwrap() {
        0 => assert_eq!(index.symbols().count(), 0),
        address => assert_eq!(index.symbol_at(address + 1).unwrap().function, b"schedule"),
    }
}
