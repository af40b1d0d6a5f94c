//! Our stores in other readers' hands, and in place of binaries that linkers have laid out.

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use breakpad_symbols::{SimpleModule, SimpleSymbolSupplier, SymbolSupplier};
use rstest::rstest;
use symarc::AddressKind::Instruction;
use symarc::{Agent, Job, Loader, MappingRecord, Output, OutputFormat, StoreLayout};
use symarc_conformance::{Scratch, recorded};

use super::breakpad::lookup;

#[rstest]
// The build ids are readelf's, with the fields of their GUIDs reversed. The addresses are nm's.
#[case("ledger-gcc-O0-dwarf4", "30C4BBDA796FA0B82E6436E0A6F18BCF0", 0x22e4, "main")]
#[case(
    "mesh-gcc-O2",
    "CEBF58EA6D49A3BFBF2C75CB8509D73D0",
    0x1300,
    "_ZN4mesh8heaviestERKNS_4GridINS_4CellEEE"
)]
#[case(r"C:\out\app.pdb", "0123456789ABCDEF00112233445566772A", 0x10, "go")]
fn the_crate_finds_our_files_by_its_own_rule(
    #[case] name: &str,
    #[case] debug_id: &str,
    #[case] address: u64,
    #[case] function: &str,
) {
    let scratch = Scratch::default();
    let (store, output) = (scratch.path("store"), Output::new(OutputFormat::Breakpad));
    let job = |path| Job::new(Loader::new(), [path]).layout(StoreLayout::Breakpad);
    job(recorded("binaries")).extract(&store, &output).unwrap();
    let windows = "MODULE windows x86 0123456789ABCDEF00112233445566772A app.pdb\nFUNC 10 4 0 go\n";
    job(scratch.write("a.sym", windows)).convert(&store, &output).unwrap();

    let supplier = SimpleSymbolSupplier::new(vec![store]);
    let module = SimpleModule::new(name, debug_id.parse().unwrap());
    let search = pin!(supplier.locate_symbols(&module));
    let Poll::Ready(found) = search.poll(&mut Context::from_waker(Waker::noop())) else {
        panic!("a search on disk waits for nothing");
    };
    assert_eq!(lookup(&found.unwrap().symbols, address).last().unwrap().0, function);
}

/// A profile records only the mapping of the code. The program prints that, and its functions' addresses.
#[rstest]
#[ignore = "needs gcc, gold and lld"]
fn a_symbol_file_answers_for_a_recording_whose_binary_is_gone(
    #[values("bfd", "lld", "gold", "bfd -Wl,-z,noseparate-code")] linker: &str,
    #[values("-pie", "-no-pie")] kind: &str,
    #[values(0, 9000)] constants: usize,
) {
    let scratch = Scratch::default();
    scratch.write(
        "a.c",
        format!(
            r#"#include <stdio.h>
            const char constants[{constants} + 1] = "x";
            static void first(void) {{ asm(".fill 5000, 1, 0x90"); }}
            static void second(void) {{ asm(".fill 5000, 1, 0x90"); }}
            int main(void) {{
                printf("%lx %lx\n", (long) first, (long) second);
                FILE *maps = fopen("/proc/self/maps", "r");
                for (int byte; (byte = getc(maps)) >= 0;) putchar(byte);
            }}"#
        ),
    );
    let printed = scratch.shell(&format!(
        "gcc -g -Wl,--build-id -fuse-ld={linker} {kind} a.c -o app; ./app >printed
        head -1 printed; grep -m1 'r-xp.*/app$' printed | tr - ' ' | cut -d' ' -f1,2,5
        readelf -n app | awk '/Build ID/ {{ print $3 }}'"
    ));
    let words = Vec::from_iter(printed.split_whitespace());
    let [first, second, low, high, offset] =
        std::array::from_fn(|position| u64::from_str_radix(words[position], 16).unwrap());
    let build_id = symarc::parse_build_id(words[5]).unwrap();

    for format in ["sym", "gsym", "bincode"] {
        let job = Job::new(Loader::new(), [scratch.path("app")]).layout(StoreLayout::BuildId);
        let written = job.extract(scratch.path(format), &Output::from_extension(format).unwrap());
        if format == "sym" {
            scratch.shell(&format!("sed -i /BASE_ADDRESS/d {:?}", written.unwrap()[0].1));
        }
        let agent = Agent::for_recording(Loader::new().debug_dir(scratch.path(format)), 64 << 20);
        let record = MappingRecord::new("/gone/app", low, high - low, offset);
        agent.add_mapping(1, record.build_id(&build_id));
        for (address, name) in [(first, "first"), (second + 4999, "second")] {
            let stack = agent.lookup(1, address, Instruction);
            let found = stack.frames().last().map(|frame| frame.function);
            assert_eq!(found, Some(name.as_bytes()), "{format}: {:?}", stack.reason());
        }
    }
}
