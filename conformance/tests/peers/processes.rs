//! A real program's own backtrace.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use bstr::ByteSlice;
use rstest::rstest;
use symarc::{AddressKind, AddressRange, Loader, Module, Symbolizer};
use symarc_conformance::{Scratch, bytes_of};

/// The line of each call on the stack, as the sources' comments say.
fn true_stack() -> Vec<(String, u32)> {
    let sources = ["host", "guest"].map(|name| bytes_of(format!("../peers/backtrace_{name}.c")));
    let place = |function: &str| {
        let mut lines = sources.iter().flat_map(|source| source.split_str("\n").zip(1..));
        let (_, line) =
            lines.find(|(text, _)| text.ends_with_str(format!("// frame: {function}"))).unwrap();
        (function.to_owned(), line)
    };
    ["record", "inner", "outer", "visit", "enter", "main"].map(place).into()
}

#[rstest]
#[case::gnu_ld("gcc -fuse-ld=bfd")]
#[case::gnu_ld_at_a_fixed_address("gcc -fuse-ld=bfd -no-pie")]
#[case::lld("clang-22 -fuse-ld=lld-22")]
#[ignore = "needs gcc, clang-22 and lld-22"]
fn the_live_process_and_its_saved_maps_give_the_true_stack(#[case] compiler: &str) {
    let scratch = Scratch::default();
    scratch.shell(&format!(
        "{compiler} -g -O2 $PEERS/backtrace_host.c -o host
        {compiler} -g -O2 -fPIC -shared $PEERS/backtrace_guest.c -o libguest.so"
    ));
    let mut command = Command::new(scratch.path("host"));
    command.current_dir(scratch.folder()).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut host = command.spawn().unwrap();
    let backtrace = BufReader::new(host.stdout.take().unwrap()).lines().next().unwrap().unwrap();

    let stack = |symbolizer: &Symbolizer| {
        let addresses = backtrace
            .split_whitespace()
            .take(3)
            .map(|word| u64::from_str_radix(&word[2..], 16).unwrap());
        let stacks = symbolizer.lookup_all(addresses.map(|address| (address, AddressKind::Return)));
        let frames = stacks.iter().flat_map(|stack| stack.frames());
        Vec::from_iter(frames.map(|frame| (frame.function.as_bstr().to_string(), frame.line)))
    };
    let [live, upgraded, saved] = [(); 3].map(|()| Symbolizer::new(Loader::new()));
    live.set_process(host.id()).unwrap();
    assert_eq!(stack(&live), true_stack());

    // The program that runs is the one that counts, also once another has its name.
    scratch.shell("ln host kept; cp libguest.so new; mv new host");
    upgraded.set_process(host.id()).unwrap();
    assert_eq!(stack(&upgraded), true_stack());
    scratch.shell("mv kept host");

    assert!(host.wait().unwrap().success());
    saved.set_maps_file(scratch.path("saved.maps")).unwrap();
    assert_eq!(stack(&saved), true_stack());
}

/// lld packs `.ltext` and `.text` into one page of the file, and loads them a page apart.
#[test]
#[ignore = "needs clang-22 and lld-22"]
fn one_mapping_that_fits_two_code_segments_gives_an_error_and_no_name() {
    let scratch = Scratch::default();
    scratch.shell(
        "echo 'int large(void) { return 7; }' | clang-22 -fPIC -mcmodel=large -c -xc - -o large.o
        echo 'int small(void) { return 5; }' | clang-22 -fPIC -c -xc - -o small.o
        clang-22 -shared -nostdlib -fuse-ld=lld-22 small.o large.o -o two.so",
    );
    let symbolizer = Symbolizer::new(Loader::new());
    let page = AddressRange { low: 0x7000, high: 0x8000 };
    symbolizer.add_module(Module::from_mapping(scratch.path("two.so"), page, 0));
    let stack = symbolizer.lookup(0x7400, AddressKind::Instruction);
    let error = stack.module().unwrap().error().unwrap();
    assert!(error.to_string().contains("several of its segments lie at offset 0x0"), "{error}");
}
