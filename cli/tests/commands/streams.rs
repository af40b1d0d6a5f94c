//! Standard input and terminals, by each of their names.

use rstest::rstest;

use crate::shell::Shell;

#[rstest]
#[ignore = "needs binutils"]
fn a_redirected_binary_has_its_debug_file_found(#[values("-", "/dev/stdin")] name: &str) {
    let shell = Shell::new();
    shell.ok("mkdir away; objcopy --only-keep-debug binaries/ledger-gcc-O2 away/app.debug
        objcopy -S --add-gnu-debuglink=away/app.debug binaries/ledger-gcc-O2 away/app");
    assert!(shell.ok(&format!("symarc lookup {name} 21f0 <away/app")).starts_with("ceil_to\n"));
    // A pipe has no place, so the command says which flags give one.
    shell.fails(&format!("cat away/app | symarc list {name}"), 0, "(--debug-file or --debug-dir)");
}

#[test]
fn standard_input_is_read_from_where_it_stands() {
    let shell = Shell::new();
    shell.ok("{ echo header; cat binaries/ledger-gcc-O2; } >packed");
    assert!(shell.ok("{ read -r; symarc lookup - 21f0; } <packed").starts_with("ceil_to\n"));
}

#[rstest]
#[ignore = "needs script, from bsdutils"]
fn a_terminal_by_any_name_gets_only_printable_text(
    #[values("/dev/stdout", "/dev/stderr", "/dev/tty", "link")] name: &str,
) {
    let shell = Shell::new();
    shell.ok(r"sed 's/reserve/\x1b[2Jabc/g' binaries/ledger-gcc-O2 >app; ln -s /dev/stdout link");
    let on_terminal = |format| {
        shell.run(&format!("script -qec 'symarc extract app {name} --format {format}' /dev/null"))
    };
    let text = on_terminal("xml").out;
    assert!(text.contains("<func>\\u{1b}[2Jabc</func>") && !text.contains('\x1b'), "{text}");
    let refused = on_terminal("symidx");
    assert!(refused.status == 2 && refused.out.contains("is not text"), "{refused:?}");
}
