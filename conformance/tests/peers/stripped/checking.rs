//! The names that release 0.1.0 did not read must not make its tables stale.

use rstest::rstest;
use symarc::{Convention, Loader, Source, SymbolTable};
use symarc_conformance::{Scratch, table_of};

fn is_stale(saved: &SymbolTable, scratch: &Scratch, binary: &str) -> bool {
    let binary = Source::open(scratch.path(binary)).unwrap();
    Loader::new().check(saved, &binary).unwrap().is_stale
}

#[rstest]
#[ignore = "needs gcc and xz"]
fn a_binary_with_mini_debug_info_is_still_a_stripped_one(
    #[values(Convention::Symarc, Convention::Rocprof)] convention: Convention,
) {
    let scratch = Scratch::default();
    scratch.write(
        "a.c",
        "static int n; static int f(void) { return n++; } int g(void) { return f(); }",
    );
    scratch.shell(
        "gcc -shared -fPIC -Wl,--build-id=none a.c -o whole
        objcopy --only-keep-debug whole debug; objcopy -S --keep-symbol=f debug mini; xz mini
        objcopy -S --add-section .gnu_debugdata=mini.xz whole app",
    );
    let mut saved = table_of(scratch.path("whole"), convention);
    assert!(!is_stale(&saved, &scratch, "app"));
    saved.symbols.iter_mut().for_each(|symbol| symbol.address.low -= 1);
    assert!(is_stale(&saved, &scratch, "app"));
}

#[test]
#[ignore = "needs gcc"]
fn a_superseded_alias_may_be_saved_without_its_version() {
    let scratch = Scratch::default();
    scratch.write("versions", "V1 { global: old; local: *; }; V2 { global: present; } V1;");
    scratch.write("a.c", r#"__attribute__((symver("old@V1"))) int present(void) { return 1; }"#);
    scratch.shell("gcc -shared -fPIC -Wl,--build-id=none,--version-script=versions a.c -o a.so");
    let mut saved = table_of(scratch.path("a.so"), Convention::Symarc);
    let alias = saved.symbols.iter_mut().find(|symbol| symbol.name == "old@V1").unwrap();
    (alias.name, alias.function) = ("old".into(), "old".into());
    assert!(!is_stale(&saved, &scratch, "a.so"));
}
