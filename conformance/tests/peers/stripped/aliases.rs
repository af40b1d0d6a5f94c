//! Which of a function's names a lookup gives.

use symarc::{Convention, Index};
use symarc_conformance::{Scratch, bytes_of, section_range, table_of};

fn name_at(index: &Index, alias: &str) -> String {
    let found = index.find_function(alias);
    let function = found.iter().find(|each| !each.function.ends_with(b"@plt")).unwrap();
    String::from_utf8_lossy(index.symbol_at(function.address.low).unwrap().function).into_owned()
}

#[test]
#[ignore = "needs gcc and glibc"]
fn the_c_library_answers_with_the_names_of_the_c_standard() {
    let scratch = Scratch::default();
    let mut bytes = bytes_of(scratch.shell("gcc -print-file-name=libc.so.6").trim());
    // With another build id, no debug file is found for it.
    let note = section_range(&bytes, ".note.gnu.build-id");
    bytes[note.end - 1] ^= 1;
    let index = symarc::open(scratch.write("libc.so", bytes)).unwrap();
    for name in ["free", "malloc", "calloc", "printf", "fopen", "raise", "signal", "strtol", "puts"]
    {
        assert_eq!(name_at(&index, name), name);
    }
    assert_eq!(name_at(&index, "cfree"), "free");
}

#[test]
#[ignore = "needs gcc"]
fn a_default_version_beats_a_shorter_one_that_is_kept_for_old_programs() {
    let scratch = Scratch::default();
    scratch.write("versions", "V1 { global: old; lone; local: *; }; V2 { global: present; } V1;");
    scratch.write(
        "a.c",
        r#"__attribute__((symver("old@V1"))) int present(void) { return 1; }
        __attribute__((symver("lone@V1"))) int other(void) { return 2; }"#,
    );
    scratch.shell("gcc -shared -fPIC -s -Wl,--version-script=versions a.c -o a.so");
    let index = symarc::open(scratch.path("a.so")).unwrap();
    assert_eq!([name_at(&index, "old"), name_at(&index, "lone")], ["present", "lone"]);
    let of_the_cpp = table_of(scratch.path("a.so"), Convention::Rocprof);
    assert!(of_the_cpp.symbols.iter().any(|symbol| symbol.name == "old"));
}

#[test]
#[ignore = "needs gcc and binutils"]
fn a_stripped_library_finds_the_default_version_before_an_old_one() {
    let scratch = Scratch::default();
    scratch.write("versions", "V1 { global: pause; local: *; }; V2 { global: pause; } V1;");
    scratch.write(
        "a.c",
        r#"__attribute__((symver("pause@V1"))) int before(void) { return 1; }
        __attribute__((symver("pause@@V2"))) int now(void) { return 2; }"#,
    );
    scratch.shell("gcc -shared -fPIC -s -Wl,--version-script=versions a.c -o a.so");
    let [old, default] = ["pause@V1", "pause@@V2"].map(|name| {
        let address = scratch.shell(&format!("nm -D a.so | grep -w {name} | cut -c-16"));
        u64::from_str_radix(address.trim(), 16).unwrap()
    });
    assert!(old < default);

    let index = symarc::open(scratch.path("a.so")).unwrap();
    let found = index.find_function("pause");
    let found = Vec::from_iter(found.iter().map(|each| (each.address.low, each.function)));
    assert_eq!(found, [(default, &b"pause"[..]), (old, b"pause@V1")]);
    assert_eq!(index.symbols_named("pause")[0].address.low, default);
    assert_eq!(index.symbol_at(old).unwrap().function, b"pause");
}
