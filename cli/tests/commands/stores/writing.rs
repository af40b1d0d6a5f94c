//! `extract` and `convert` into a store.

use rstest::rstest;

use super::{LEDGER_DEBUG_ID, LEDGER_ID, files_in, shell, warnings_of};
use crate::shell::Shell;

const WINDOWS_ID: &str = "0123456789ABCDEF00112233445566771";

#[rstest]
#[case("", ["app.sym.gz", "lib/plugin.so.sym.gz"])]
#[case("--layout breakpad", [
    "app/30C4BBDA796FA0B82E6436E0A6F18BCF0/app.sym.gz",
    "plugin.so/EC0615C59E95AE893C1B9CCE45145C7A0/plugin.so.sym.gz",
])]
#[case("--layout build-id", [
    ".build-id/c5/1506ec959e89ae3c1b9cce45145c7aa8863837.sym.gz",
    ".build-id/da/bbc4306f79b8a02e6436e0a6f18bcf25cba522.sym.gz",
])]
fn a_folder_of_binaries_is_extracted_with_one_summary(
    #[case] flag: &str,
    #[case] files: [&str; 2],
) {
    let shell = shell();
    let said =
        warnings_of(&shell, &format!("symarc extract in --out-dir out --format sym.gz {flag}"));
    assert_eq!(files_in(&shell, "out"), files);
    let summaries = Vec::from_iter(said.iter().filter(|line| line.contains("drops")));
    let [summary] = summaries[..] else { panic!("{said:?}") };
    assert!(summary.contains("of this file and 1 other, the job drops: "), "{summary}");
    assert!(summary.contains("; unwind information (2)"), "{summary}");
}

#[rstest]
fn a_store_comes_back_from_the_other_layout(
    #[values("gsym", "bincode.zst", "symidx", "sym.xz")] format: &str,
) {
    let shell = shell();
    let windows = format!("first/App.PDB/{WINDOWS_ID}/App.sym");
    shell.0.write(&windows, format!("MODULE windows x86 {WINDOWS_ID} App.PDB\nFUNC 10 4 0 f\n"));
    warnings_of(
        &shell,
        &format!(
            "symarc extract in --out-dir first --format sym --layout breakpad
            symarc convert first --out-dir second --format {format} --layout build-id
            symarc convert second --out-dir third --format sym --layout breakpad"
        ),
    );
    assert_eq!(files_in(&shell, "second").len(), 3);
    shell.ok("diff -r first third");
}

#[test]
fn a_file_that_does_not_name_its_module_is_named_by_its_path() {
    let shell = Shell::new();
    let llvms = "conformance/recorded/other-formats/ledger-gcc-O0-dwarf4.gsym";
    warnings_of(
        &shell,
        &format!(
            "mkdir -p a b/tool/{LEDGER_DEBUG_ID} c/.build-id/da
            cp {llvms} a/app.gsym; cp {llvms} b/tool/{LEDGER_DEBUG_ID}/x.gsym
            cp {llvms} c/.build-id/da/{}.gsym
            symarc convert a b c --out-dir out --format sym --layout breakpad",
            &LEDGER_ID[2..]
        ),
    );
    let expected = ["app", LEDGER_ID, "tool"].map(|it| format!("{it}/{LEDGER_DEBUG_ID}/{it}.sym"));
    assert_eq!(files_in(&shell, "out"), expected);
    assert!(shell.ok("head -1 out/tool/*/tool.sym").ends_with(" tool\n"));
}

#[rstest]
#[case("../../up", "up")]
#[case("/tmp/absolute", "absolute")]
#[case(r"c:\\out\\app.pdb", "app.pdb")]
#[case("..", WINDOWS_ID)]
#[case("a/", WINDOWS_ID)]
#[case("a\\033b", WINDOWS_ID)]
fn a_name_does_not_lead_out_of_the_store(#[case] name: &str, #[case] folder: &str) {
    let shell = Shell::new();
    shell.ok(&format!(
        "mkdir -p deep/er; printf 'MODULE windows x86 {WINDOWS_ID} {name}\\nFUNC 10 4 0 f\\n' >a.sym
        symarc convert a.sym --out-dir deep/er/out --format sym --layout breakpad"
    ));
    let [file] = &files_in(&shell, "deep")[..] else { panic!() };
    assert!(file.starts_with(&format!("er/out/{folder}/{WINDOWS_ID}/")), "{file}");
}

#[rstest]
#[case(r#""build_id": "../../x""#, "cannot name a file")]
#[case(r#""build_id": """#, "it has no build id")]
#[case(r#""build_id": "", "debug_id": "/1""#, "cannot name a file")]
fn an_id_that_is_no_name_is_a_bad_input(#[case] keys: &str, #[case] message: &str) {
    let shell = Shell::new();
    let binary = format!(r#"{{"path": "app", "architecture": "", {keys}}}"#);
    shell.0.write("a.json", format!(r#"{{"symbols": [], "binary": {binary}}}"#));
    shell.fails("symarc convert a.json --out-dir out --format json --layout build-id", 1, message);
    assert!(files_in(&shell, "out").is_empty());
}

#[rstest]
#[case("breakpad", "a.dll/000000000000000000000000000000000/a.dll.sym")]
#[case("build-id", ".build-id/63/cf138f21000.sym")]
fn a_module_with_only_a_code_id_has_a_place(#[case] layout: &str, #[case] file: &str) {
    let (shell, zeros) = (Shell::new(), "0".repeat(33));
    shell.0.write(
        "a.sym",
        format!("MODULE windows x86 {zeros} a.dll\nINFO CODE_ID 63CF138F21000 a.dll\n"),
    );
    shell.ok(&format!("symarc convert a.sym --out-dir out --format sym --layout {layout}"));
    assert_eq!(files_in(&shell, "out"), [file]);
}

#[test]
fn a_link_in_the_store_does_not_lead_a_name_out_of_it() {
    let shell = shell();
    shell.ok("mkdir out elsewhere; ln -s ../elsewhere out/app");
    let line = "symarc extract in --out-dir out --format symidx --layout breakpad --keep-going";
    shell.fails(line, 1, "in/app: a link leads its place");
    assert_eq!((files_in(&shell, "elsewhere").len(), files_in(&shell, "out").len()), (0, 1));
}

#[test]
fn of_several_files_of_one_module_the_largest_is_taken() {
    let shell = shell();
    shell.ok("mkdir tables; symarc extract in/app tables/whole.json; cp tables/{whole,copy}.json
        symarc extract in/app tables/a-part.json --function-scope main; cp in/app in/lib/app");
    let said =
        warnings_of(&shell, "symarc convert tables --out-dir out --format json --layout build-id");
    assert_eq!(said.len(), 1, "{said:?}");
    assert!(said[0].contains("a-part.json: it is left out, since tables/copy.json"), "{said:?}");
    shell.ok("cmp tables/whole.json out/.build-id/*/*.json");
    // Copies of one binary are nothing to speak of.
    shell.ok("symarc extract in/app in/lib/app --out-dir more --format json --layout build-id");
}

#[rstest]
#[case(
    "echo 'STACK CFI INIT 22e4 44 .cfa: $rsp 8 +' >>out/app/*/app.sym",
    "",
    "would lose its unwind records"
)]
#[case("true", "--no-lines --no-inlines", "would lose its lines")]
#[case("true", "--function-scope '^main$'", "functions, such as")]
fn a_file_in_a_store_is_not_replaced_by_a_poorer_one(
    #[case] enrich: &str,
    #[case] flags: &str,
    #[case] lost: &str,
) {
    let (shell, line) = (shell(), "symarc extract in --out-dir out --format sym --layout breakpad");
    warnings_of(&shell, &format!("{line}; {enrich}; cp -r out before"));
    shell.fails(&format!("{line} {flags}"), 1, lost);
    shell.ok("diff -r before out");
    warnings_of(&shell, &format!("{line} {flags} --force; ! cmp -s {{before,out}}/app/*/app.sym"));
}

#[test]
fn a_damaged_binary_is_a_bad_input_and_a_folder_needs_a_binary() {
    let shell = shell();
    shell.ok("head -c 3000 in/app >in/cut; mkdir empty");
    let ran = shell.fails(
        "symarc extract in empty --out-dir out --format json --keep-going",
        1,
        "in/cut",
    );
    assert!(ran.err.contains("empty: the folder holds no binary"), "{ran:?}");
    assert_eq!(files_in(&shell, "out").len(), 2);
}

#[test]
#[ignore = "needs gcc and dwz"]
fn each_binary_is_paired_with_its_debug_file() {
    let shell = Shell::new();
    shell.ok(r#"
        mkdir -p root/{lib,bin} root/usr/lib/debug/.dwz other/symbols; cd root
        build() { echo "struct s { int a, b; }; static inline int inner(struct s *s) { return s->a * s->b; }
            int $1(struct s *s) { return inner(s); } int main(void) {}" | gcc -g -O2 -xc - "${@:2}"; }
        by_id() { id=$(readelf -n $1 | awk '/Build ID/ { print $3 }'); to=usr/lib/debug/.build-id/${id:0:2}
            mkdir -p $to; objcopy --only-keep-debug $1 $to/${id:2}.debug; strip $1; }
        build one -shared -fPIC -Wl,-soname,libone.so.1 -o lib/libone.so.1.2.3
        ln -s libone.so.1.2.3 lib/libone.so; ln -s nowhere lib/libbroken.so
        build two -o bin/two; build three -o bin/three; build unlinked -c -o lib/unlinked.o
        dwz -m usr/lib/debug/.dwz/all.debug -M /usr/lib/debug/.dwz/all.debug lib/libone.so.1.2.3 bin/two
        by_id lib/libone.so.1.2.3; by_id bin/two
        objcopy --only-keep-debug bin/three ../other/three.debug; rm bin/three
        build four -Wl,--build-id=none -o bin/four; objcopy --only-keep-debug bin/four ../other/symbols/four.dbg
        strip bin/four; objcopy --add-gnu-debuglink=../other/symbols/four.dbg bin/four"#);
    shell.ok("symarc extract root other --out-dir out --format bincode --layout breakpad");
    assert_eq!(shell.0.names("out"), ["four", "libone.so.1", "three", "two"]);
    for name in shell.0.names("out") {
        let found = shell.ok(&format!("symarc find out/{name}/*/{name}.bincode inner"));
        assert!(found.contains("inner"), "{name}: {found}");
    }
}

#[test]
#[ignore = "needs binutils"]
fn a_stripped_binary_does_not_replace_a_stores_only_names() {
    let (shell, line) =
        (shell(), "symarc extract in/app --out-dir out --format sym --layout breakpad");
    warnings_of(&shell, &format!("strip -g in/app; {line}; strip in/app"));
    shell.fails(line, 1, "functions, such as");
    shell.ok("grep -q ' main$' out/app/*/app.sym");
}

#[test]
fn a_program_without_a_build_id_does_not_replace_another_with_its_first_code() {
    let shell = Shell::new();
    let module =
        format!("MODULE Linux x86 {LEDGER_DEBUG_ID} app\nINFO BASE_ADDRESS 0\nINFO NO_BUILD_ID");
    shell.0.write("a.sym", format!("{module}\nFUNC 10 8 0 f\nFUNC 18 8 0 g\nFUNC 20 8 0 one\n"));
    shell.0.write("b.sym", format!("{module}\nFUNC 10 8 0 f\nFUNC 18 8 0 g\nFUNC 20 8 0 two\n"));
    let line = "symarc convert --out-dir out --format gsym --layout build-id";
    warnings_of(&shell, &format!("{line} a.sym; touch a.sym; {line} a.sym"));
    shell.fails(&format!("{line} b.sym"), 1, "would lose the symbols of another binary");
}

#[rstest]
#[case::longer("FUNC 10 8 0 f\nFUNC 18 8 0 g", "FUNC 10 8 0 f\nFUNC 18 9 0 g", Some("g"))]
#[case::shorter("FUNC 10 8 0 f\nFUNC 18 8 0 g", "FUNC 10 6 0 f\nFUNC 18 8 0 g", Some("f"))]
#[case::with_lines("FUNC 10 8 0 f\n10 8 3 0", "FUNC 10 9 0 f\n10 9 3 0", Some("f"))]
#[case::more_functions("FUNC 10 8 0 f", "FUNC 10 8 0 f\nFUNC 18 8 0 g", None)]
#[case::guessed("PUBLIC 10 0 f\nPUBLIC 18 0 g", "FUNC 10 6 0 f\n10 6 3 0\nFUNC 18 8 0 g", None)]
fn sizes_tell_two_builds_without_an_id_apart(
    #[values("sym", "gsym", "bincode")] format: &str,
    #[case] old: &str,
    #[case] new: &str,
    #[case] resized: Option<&str>,
) {
    let shell = Shell::new();
    let module =
        format!("MODULE Linux x86 {LEDGER_DEBUG_ID} app\nINFO BASE_ADDRESS 0\nINFO NO_BUILD_ID");
    shell.0.write("old.sym", format!("{module}\nFILE 0 a.c\n{old}\n"));
    shell.0.write("new.sym", format!("{module}\nFILE 0 a.c\n{new}\n"));
    let line = format!("symarc convert --out-dir out --format {format} --layout breakpad");
    warnings_of(&shell, &format!("{line} old.sym"));
    let refusal =
        resized.map(|name| format!("another binary, which differs in the size of `{name}`"));
    shell.fails(&format!("{line} new.sym"), refusal.is_some().into(), &refusal.unwrap_or_default());
}

#[test]
#[ignore = "needs binutils"]
fn a_debug_file_with_only_symbols_is_paired_whatever_its_name() {
    let shell = shell();
    warnings_of(
        &shell,
        "strip -g in/app; mkdir in/dbg; objcopy --only-keep-debug in/app in/dbg/app.dbg
        strip in/app; symarc extract in --out-dir out --format json",
    );
    assert_eq!(files_in(&shell, "out"), ["app.json", "lib/plugin.so.json"]);
    assert!(shell.ok("symarc lookup out/app.json 0x4022e4").starts_with("main\n"));
}

#[test]
#[ignore = "needs gcc"]
fn a_debug_file_that_only_has_a_linked_name_stands_for_its_own_binary() {
    let shell = Shell::new();
    warnings_of(
        &shell,
        r#"for name in a b; do mkdir -p in/$name
            echo "void in_$name(void) {} int main(void) {}" | gcc -g -xc - -Wl,--build-id=none -o $name
            objcopy --only-keep-debug $name in/$name/app.debug
        done
        objcopy -S --add-gnu-debuglink=in/a/app.debug a in/a/app
        symarc extract in --out-dir out --format json"#,
    );
    assert_eq!(files_in(&shell, "out").len(), 2);
    shell.ok("grep -q in_a out/a/app.json && grep -q in_b out/b/*");
}

#[test]
fn a_module_whose_name_starts_with_a_dot_is_not_hidden() {
    let shell = shell();
    warnings_of(
        &shell,
        "mv in/app in/.app-wrapped
        symarc extract in --out-dir first --format sym --layout breakpad
        mkdir first/.snapshot; symarc extract binaries/mesh-gcc-O2 first/.snapshot/mesh.sym
        symarc convert first --out-dir second --format gsym --layout breakpad",
    );
    assert_eq!(shell.ok("LC_ALL=C ls -A second"), ".app-wrapped\nplugin.so\n");
}

#[test]
fn an_index_that_cannot_fill_its_place_is_a_bad_input() {
    let shell = shell();
    shell.ok("mkdir mix; symarc extract in/app mix/app.symidx; symarc extract in/lib/plugin.so mix/plugin.json");
    let line = "symarc convert mix --out-dir out --format bincode --layout build-id --keep-going";
    shell.fails(line, 1, "error: mix/app.symidx: ");
    assert_eq!(files_in(&shell, "out").len(), 1);
}

#[test]
fn a_breakpad_store_takes_a_breakpad_file_before_a_larger_one() {
    let shell = shell();
    warnings_of(
        &shell,
        "mkdir both; symarc extract in/app both/a.sym; symarc extract in/app both/b.json
        echo 'STACK CFI INIT 22e4 44 .cfa: $rsp 8 +' >>both/a.sym
        symarc convert both --out-dir out --format sym --layout breakpad",
    );
    shell.ok("cmp both/a.sym out/app/*/app.sym");
}

#[rstest]
#[case(WINDOWS_ID, "", &format!("windows x86 {WINDOWS_ID}"))]
#[case(WINDOWS_ID, "--layout build-id", &format!("windows x86 {WINDOWS_ID} app\n"))]
#[case(LEDGER_ID, "--layout build-id", &format!("Linux x86 {LEDGER_DEBUG_ID} app\n"))]
fn an_archive_with_only_a_path_and_an_id_keeps_its_module_in_gsym(
    #[case] id: &str,
    #[case] layout: &str,
    #[case] module: &str,
) {
    let (shell, id) = (Shell::new(), id.to_lowercase());
    let binary = format!(r#"{{"path": "app", "architecture": "x86", "build_id": "{id}"}}"#);
    shell.0.write("a.json", format!(r#"{{"symbols": [], "binary": {binary}}}"#));
    warnings_of(
        &shell,
        &format!(
            "symarc convert a.json --out-dir first --format gsym {layout}
        symarc convert first --out-dir second --format sym --layout breakpad"
        ),
    );
    let text = shell.ok("cat second/app/*/app.sym");
    assert!(text.starts_with(&format!("MODULE {module}")), "{text}");
}

#[test]
fn a_dangling_link_does_not_lead_a_file_out_of_the_store() {
    let shell = shell();
    let folder = format!("out/app/{LEDGER_DEBUG_ID}");
    shell
        .ok(&format!("mkdir -p {folder} elsewhere; ln -s ../../../elsewhere/new {folder}/app.sym"));
    let line = "symarc extract in/app --out-dir out --format sym --layout breakpad";
    shell.fails(line, 1, "a link leads its place");
    assert!(files_in(&shell, "elsewhere").is_empty());
}
