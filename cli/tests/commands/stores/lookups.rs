//! Symbol files that answer for a build id, for a stripped binary and for a process.

use rstest::rstest;

use super::{LEDGER_DEBUG_ID, LEDGER_ID, shell, warnings_of};
use crate::shell::Shell;

/// What llvm-symbolizer gives at `main`, without its column.
const MAIN: &str = "main\n/project/ledger.c:32:";

#[rstest]
fn a_store_answers_for_a_build_id(
    #[values("breakpad", "build-id")] layout: &str,
    #[values("sym", "gsym.zst", "symidx", "json.gz")] format: &str,
) {
    let shell = shell();
    warnings_of(
        &shell,
        &format!("symarc extract in --out-dir out --format {format} --layout {layout}"),
    );
    for id in [LEDGER_ID, LEDGER_DEBUG_ID] {
        let answer = shell.ok(&format!("symarc lookup buildid:{id} 0x4022e4 --debug-dir out"));
        assert!(answer.starts_with(MAIN), "{answer}");
    }
    assert!(shell.ok(&format!("symarc list buildid:{LEDGER_ID} --debug-dir out")).contains("main"));
}

#[rstest]
fn another_systems_module_is_found_by_its_own_id(
    #[values("breakpad", "build-id")] layout: &str,
    #[values(
        "windows x86 0123456789ABCDEF00112233445566772",
        "mac x86 0123456789ABCDEF00112233445566770"
    )]
    module: &str,
) {
    let (shell, id) = (Shell::new(), module.rsplit(' ').next().unwrap());
    shell.0.write("a.sym", format!("MODULE {module} app\nFUNC 10 4 0 go\n"));
    shell.ok(&format!("symarc convert a.sym --out-dir out --format sym --layout {layout}"));
    assert!(
        shell.ok(&format!("symarc lookup buildid:{id} 10 --debug-dir out")).starts_with("go\n")
    );
}

#[test]
fn a_file_of_another_build_is_named_and_not_used() {
    let shell = shell();
    shell.ok(&format!(
        "mkdir -p out/app/{LEDGER_DEBUG_ID}
        symarc extract in/lib/plugin.so out/app/{LEDGER_DEBUG_ID}/app.json"
    ));
    let line = format!("symarc lookup buildid:{LEDGER_ID} 0x4022e4 --debug-dir out");
    shell.fails(&line, 1, "app.json (it belongs to another build)");
}

#[rstest]
#[case::dump_syms("symarc extract in/app - --format sym | grep -v BASE >file.sym")]
#[case::sentry("cp conformance/recorded/other-formats/ledger-gcc-O0-dwarf4.v9.symc file.symc")]
#[case::llvm("cp conformance/recorded/other-formats/ledger-gcc-O0-dwarf4.gsym file.gsym")]
#[case::index("symarc extract in/app file.symidx")]
#[ignore = "needs binutils"]
fn a_stripped_binary_gives_a_stores_file_its_base(
    #[case] make: &str,
    #[values(format!("out/old-name/{LEDGER_DEBUG_ID}/x"), format!("out/.build-id/da/{}", &LEDGER_ID[2..]))]
    stem: String,
) {
    let shell = shell();
    warnings_of(
        &shell,
        &format!("{make}; f=$(echo file.*); install -D $f {stem}.${{f#*.}}; strip in/app"),
    );
    let answer = shell.ok("symarc lookup in/app 0x4022e4 --debug-dir out");
    assert!(answer.starts_with(MAIN), "{answer}");
}

#[test]
#[ignore = "needs gcc and llvm-22"]
fn a_gsym_file_beside_a_binary_answers_as_in_llvm() {
    let shell = Shell::new();
    shell.ok(r"printf 'int counter = 1;\nstatic inline int square(int x) { return x * x; }
        __attribute__((noinline)) int work(int x) { return square(x) + 1; } int main(int c) { return work(c); }' >a.c
        gcc -g -O2 -rdynamic a.c -o app; gcc -g -O1 a.c -o rebuilt
        nm app | awk '/ work$/ { print $1 }' >work; nm app | awk '/ counter$/ { print $1 }' >counter
        llvm-gsymutil-22 --convert app -o app.gsym --quiet >/dev/null; strip app rebuilt");
    let theirs = shell.ok("llvm-symbolizer-22 --obj app 0x$(cat work)");
    assert!(theirs.starts_with("square\n"), "{theirs}");
    assert_eq!(shell.ok("symarc llvm-symbolizer --obj app 0x$(cat work)"), theirs);
    // GSYM has no variables, but the binary still exports this one.
    assert!(shell.ok("symarc lookup app $(cat counter)").starts_with("counter\n"));

    let ran = shell.run("mv rebuilt app; symarc lookup app $(cat work)");
    assert!(ran.err.contains("app.gsym: it belongs to another build"), "{ran:?}");
    assert!(!ran.out.contains("a.c"), "{ran:?}");
}

#[rstest]
#[ignore = "needs gcc and lld"]
fn a_store_answers_for_a_process_and_for_its_saved_maps(
    #[values("-pie", "-no-pie", "-no-pie -fuse-ld=lld")] flags: &str,
) {
    let shell = Shell::new();
    shell.0.write(
        "a.c",
        "#include <stdio.h>\nstatic void hidden(void) {}\n\
         int main(void) { printf(\"%p\\n\", hidden); fflush(stdout); return getchar() < 0; }\n",
    );
    let ran = shell.run(&format!(
        "set -e; gcc -g -Wl,--build-id {flags} a.c -o app
        symarc extract app - --format sym 2>/dev/null | grep -v BASE >app.sym
        symarc convert app.sym --out-dir out --format sym.gz --layout breakpad; strip app
        mkfifo to from; ./app <to >from & exec 3>to; read -r address <from
        symarc lookup --pid $! $address --debug-dir out --no-cache; symarc maps $! >maps
        exec 3>&-; wait; rm app
        symarc lookup --maps maps $address --debug-dir out --no-cache"
    ));
    assert_eq!((ran.status, ran.out.matches("hidden\n").count()), (0, 2), "{ran:?}");
    assert_eq!(ran.out.matches("a.c:2:").count(), 2, "{ran:?}");
}

#[rstest]
#[ignore = "needs binutils"]
fn a_file_with_only_names_does_not_hide_one_with_lines(
    #[values("names", "full")] store: &str,
    #[values("in/app".to_owned(), format!("buildid:{LEDGER_ID}"))] module: String,
) {
    let (shell, line) = (shell(), "symarc extract in/app --layout breakpad");
    warnings_of(
        &shell,
        &format!(
            "mkdir names; {line} --out-dir full --format sym
        strip -g in/app; {line} --out-dir {store} --format symidx; strip in/app"
        ),
    );
    let answer = shell.ok(&format!(
        "symarc lookup {module} 0x4022e4 --debug-dir names --debug-dir full --no-cache"
    ));
    assert!(answer.starts_with(MAIN), "{answer}");
}
