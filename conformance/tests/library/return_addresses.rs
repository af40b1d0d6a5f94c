//! Return addresses, with and without a known architecture.

use rstest::rstest;
use symarc::{AddressKind, Loader, Module, Symbolizer};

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
