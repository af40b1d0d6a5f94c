//! A symbol of size 0 in a function is listed, but a lookup gives the function.
//!
//! The judge is elfutils. Past a function's first byte, llvm-symbolizer gives the label.

use rstest::rstest;
use symarc::{AddressRange, Index, Source};
use symarc_conformance::interop::converted;
use symarc_conformance::{Scratch, assert_answers, assert_lazy_answers, frames_at};

use crate::llvm::{answers, function_bytes};

const LABELS: [&str; 4] = ["local", "entry", "twin", "exported"];

const CODE: &str = r#"
static inline __attribute__((always_inline)) int step(int x) {
    __asm__(LABEL("local:") "nop;" LABEL(".type entry, @function; entry: twin:") "nop");
    return x * 3;
}
int work(int x) {
    __asm__(LABEL(".globl exported; exported:") "nop");
    return step(x) + 1;
}
int rest(int x) { return x; }
"#;

/// Builds `app`, and the same code without its labels as `plain`.
fn built(flags: &str) -> Scratch {
    let scratch = Scratch::default();
    scratch.write("code.c", CODE);
    scratch.shell(&format!(
        "gcc {flags} -nostdlib -shared -Wl,--section-start=.text=0x5000 '-DLABEL(text)=text' code.c -o app
        gcc {flags} -nostdlib -shared -Wl,--section-start=.text=0x5000 '-DLABEL(text)=' code.c -o plain"
    ));
    scratch
}

/// Each byte of code, with the name of the symbol that elfutils finds there.
fn names_by_elfutils(scratch: &Scratch) -> Vec<(u64, String)> {
    let addresses = function_bytes(&scratch.path("app"));
    scratch.write("addresses", String::from_iter(addresses.iter().map(|at| format!("{at:#x}\n"))));
    let output = scratch.shell("eu-addr2line --symbols -e app <addresses");
    let names = output.lines().step_by(2).map(|line| line.split('+').next().unwrap().to_owned());
    Vec::from_iter(addresses.into_iter().zip(names))
}

fn symbol_name(index: &Index, address: u64) -> String {
    String::from_utf8_lossy(index.lookup(address).last().unwrap().function).into_owned()
}

#[rstest]
#[ignore = "needs gcc, elfutils and llvm-22"]
fn its_code_has_the_functions_name(
    #[values("-g", "-g0")] flags: &str,
    #[values("app", "list", "app.gsym", "app.sym", "app.json")] file: &str,
) {
    let scratch = built(flags);
    scratch.shell("nm -S app >list");
    for extension in ["gsym", "sym", "json"] {
        let source = Source::open(scratch.path("app")).unwrap();
        scratch.write(&format!("app.{extension}"), converted(source, extension));
    }
    let index = symarc::open(scratch.path(file)).unwrap();
    let expected = names_by_elfutils(&scratch);
    assert!(expected.len() > 20);
    for (address, name) in expected {
        assert_eq!(symbol_name(&index, address), name, "at {address:#x}");
    }
}

#[test]
#[ignore = "needs gcc and llvm-22"]
fn it_changes_no_frame() {
    let scratch = built("-g");
    let [index, plain] = ["app", "plain"].map(|name| symarc::open(scratch.path(name)).unwrap());
    for address in function_bytes(&scratch.path("plain")) {
        let expected = frames_at(plain.lookup(address));
        assert!(!expected.is_empty());
        assert_eq!(frames_at(index.lookup(address)), expected, "at {address:#x}");
    }
    assert_lazy_answers(&scratch.path("app"), function_bytes(&scratch.path("app")));
}

#[rstest]
#[ignore = "needs gcc"]
fn it_is_found_by_its_name(#[values("app", "list")] file: &str) {
    let scratch = built("-g");
    scratch.shell("nm -S app >list");
    let index = symarc::open(scratch.path(file)).unwrap();
    for label in LABELS {
        let digits = scratch.shell(&format!("nm app | awk '$3 == \"{label}\" {{ print $1 }}'"));
        let address = u64::from_str_radix(digits.trim(), 16).unwrap();
        assert_eq!(index.find_function(label)[0].address, AddressRange::at(address));
    }
}

/// clang gives a function that has no code size 0, and it may then lie at the next one's address.
/// Here the empty ones have the names that would be preferred of aliases.
#[rstest]
#[ignore = "needs clang-22, elfutils and llvm-22"]
fn an_empty_function_does_not_name_the_next_one(
    #[values("-g0", "-g", "-g -ffunction-sections")] flags: &str,
    #[values("app", "list")] file: &str,
) {
    let scratch = Scratch::default();
    let lines = [
        "void empty(void) { __builtin_unreachable(); }",
        "int _long(int x) { return x * 7 + 1; }",
        "void also_empty(void) { __builtin_unreachable(); }",
        "void _of_one_byte(void) {}",
    ];
    scratch.write("code.c", lines.join("\n"));
    scratch
        .shell(&format!("clang-22 -O2 {flags} -nostdlib -shared code.c -o app; nm -S app >list"));
    let index = symarc::open(scratch.path(file)).unwrap();
    let [empty, next] = ["empty", "_long"].map(|name| index.find_function(name)[0]);
    assert_eq!(empty.address, AddressRange::at(next.address.low));
    assert_ne!(empty.line, 2, "that is the other function's line");

    for (address, name) in names_by_elfutils(&scratch) {
        assert_eq!(symbol_name(&index, address), name, "at {address:#x}");
    }
    if file == "app" {
        assert_answers(&index, &answers(&scratch.path("app")), flags);
    }
}
