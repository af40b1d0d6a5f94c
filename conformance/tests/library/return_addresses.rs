//! Return addresses, with and without a known architecture.

use rstest::rstest;
use symarc::{AddressKind, Loader, Module, Symbolizer};
use symarc_conformance::recorded;

/// A Thumb `blx r3` takes 0x1002..0x1004 and leaves 0x1005 in `lr`. x86's `call *%rax` at
/// 0x1003..0x1005 has the same return address.
#[rstest]
#[case("", 0x1005, 0x1003..0x1004)]
#[case("", 0x1004, 0x1002..0x1004)]
#[case("arm", 0x1005, 0x1002..0x1004)]
#[case("armv7s", 0x1005, 0x1002..0x1004)]
#[case("x86_64", 0x1005, 0x1003..0x1005)]
fn a_return_address_is_moved_into_the_shortest_call(
    #[case] architecture: &str,
    #[case] return_address: u64,
    #[case] call: std::ops::Range<u64>,
) {
    let mut binary = symarc::Binary::default();
    binary.architecture = architecture.into();
    assert!(
        call.contains(&AddressKind::Return.binary_address(return_address, 0, &binary).unwrap())
    );
}

#[test]
fn a_thumb_call_at_the_end_of_a_module_is_found_in_it() {
    let symbolizer = Symbolizer::new(Loader::new());
    let list = "00001000 00000004 T last\n";
    symbolizer.add_module(Module::from_bytes("list", list, (0x1000..0x1004).into(), 0));
    let stack = symbolizer.lookup(0x1005, AddressKind::Return);
    assert_eq!(stack.frames().next().unwrap().function, b"last");
}

/// The bits are those of Linux's "Pointer authentication in AArch64 Linux": a code takes those from
/// the width of an address up to 54, and the kernel's also take the top byte.
#[rstest]
#[case::signed("aarch64", 0x002b_ffff_8000_1018, 0xffff_8000_0000, 0x1014)]
#[case::tagged("aarch64", 0xb400_ffff_8000_1018, 0xffff_8000_0000, 0x1014)]
#[case::not_moved("aarch64", 0x007f_0000_0040_1018, 0, 0x40_1014)]
#[case::narrow("aarch64", 0x0012_34ff_8000_1018, 0x7f_8000_0000, 0x1014)]
#[case::across_a_width("aarch64", 0x80_0000_1018, 0x7f_ffff_0000, 0x1_1014)]
#[case::wide("aarch64", 0x005f_ffff_8000_1018, 0xf_ffff_8000_0000, 0x1014)]
#[case::far_away("aarch64", 0xff7f_8000_1018, 0xaa7f_8000_0000, 0x5500_0000_1014)]
#[case::kernel("aarch64", 0x3ca5_8000_0800_1018, 0, 0xffff_8000_0800_1014)]
#[case::no_tags("x86_64", 0x002b_0000_0000_1018, 0, 0x002b_0000_0000_1017)]
fn an_aarch64_address_loses_its_tag_and_its_code(
    #[case] architecture: &str,
    #[case] address: u64,
    #[case] load_address: u64,
    #[case] expected: u64,
) {
    let mut binary = symarc::Binary::default();
    binary.architecture = architecture.into();
    assert_eq!(AddressKind::Return.binary_address(address, load_address, &binary), Some(expected));
}

#[rstest]
#[case::signed("ledger-aarch64", 0xffff_8000_0000, 0x2b << 48, true)]
#[case::tagged("ledger-aarch64", 0xffff_8000_0000, 0xb4 << 56, true)]
#[case::narrow("ledger-aarch64", 0x7f_8000_0000, 0x1235 << 39, true)]
#[case::another_address("ledger-aarch64", 0x1_8000_0000, 1 << 39, false)]
#[case::no_tags("ledger-gcc-O2", 0x7fff_8000_0000, 0x2b << 48, false)]
fn a_tagged_address_finds_its_module(
    #[case] binary: &str,
    #[case] load_address: u64,
    #[case] high_bits: u64,
    #[case] is_found: bool,
) {
    let path = recorded(format!("binaries/{binary}"));
    let plain =
        load_address + symarc::open(&path).unwrap().find_function("main")[0].address.low + 4;
    let symbolizer = Symbolizer::new(Loader::new());
    symbolizer.add_module(Module::new(path, (load_address..plain + 4).into(), load_address));

    let locate = |address| symbolizer.locate(address, AddressKind::Return).ok()?.binary_address();
    assert_eq!(locate(plain | high_bits), locate(plain).filter(|_| is_found));
    let stack = symbolizer.lookup(plain | high_bits, AddressKind::Return);
    let name = stack.frames().last().map(|frame| frame.function);
    assert_eq!(name, is_found.then_some(&b"main"[..]));
}
