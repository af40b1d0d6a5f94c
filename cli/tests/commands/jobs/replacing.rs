//! What an output may replace.

use rstest::rstest;

use crate::shell::Shell;

/// Two ranks' profiles, tables of two binaries, and a Breakpad file with an unwind record.
fn shell() -> Shell {
    let shell = Shell::new();
    shell.ok(r"mkdir in
        for rank in 0 1; do sed /startup_time/s/8/1$rank/ archives/causal-rocprofsys.json >in/rank$rank.json; done
        cp binaries/expected/ledger-gcc-O2.json ledger.json; cp archives/mesh.json mesh.json
        cp binaries/plugin.so app; cp gpu/libsaxpy.so lib.so; chmod u+w *.json app lib.so
        printf 'MODULE Linux x86_64 1 app\nFUNC 10 8 0 f\nSTACK CFI INIT 10 8 .cfa: $rsp 8 +\n' >app.sym");
    shell
}

#[rstest]
// A glob has put an input in the output's place.
#[case(
    "true",
    "convert in/rank*.json --format bincode",
    "in/rank1.json",
    "2 runs, the first with the startup_time 111234567890123"
)]
#[case("true", "merge -o in/rank*.json", "in/rank0.json", "2 runs")]
#[case("true", "export --table samples --format csv -o in/rank*.json", "in/rank0.json", "2 runs")]
#[case("true", "extract app in/rank0.json", "in/rank0.json", "2 runs")]
#[case("true", "unbundle lib.so in/rank0.json --gpu gfx90a", "in/rank0.json", "2 runs")]
#[case("true", "convert ledger.json mesh.json", "mesh.json", "the symbols of another binary")]
#[case("true", "merge -o ledger.json mesh.json", "ledger.json", "the symbols of another binary")]
#[case("true", "convert - mesh.json < <(cat ledger.json)", "mesh.json", "such as `")]
#[case(
    "symarc extract app a.gsym; symarc extract binaries/plugin-shifted.so b.gsym",
    "convert ?.gsym",
    "b.gsym",
    "another binary, which differs in build id"
)]
#[case(
    "symarc convert ledger.json a.json --function-scope '^f$'",
    "convert archives/empty.json a.json",
    "a.json",
    "no function in common"
)]
// A profile is known in any format and any state.
#[case(
    "symarc convert in/rank0.json a.bincode.zst",
    "convert mesh.json a.bincode.zst",
    "a.bincode.zst",
    "2 runs"
)]
#[case(
    "symarc convert in/rank0.json a.msgpack",
    "convert in/rank1.json a.msgpack",
    "a.msgpack",
    "2 runs"
)]
#[case(
    "head -c 20000 in/rank0.json >a.json",
    "convert in/rank1.json a.json",
    "a.json",
    "the run with"
)]
#[case(
    "sed '500s/:/;/' in/rank0.json >a.json",
    "convert in/rank1.json a.json",
    "a.json",
    "cannot be read"
)]
#[case(
    "symarc convert in/rank0.json a.json --source-scope /project/",
    "convert a.json in/rank0.json",
    "in/rank0.json",
    " experiments and "
)]
#[case(
    "mkdir out; cp in/rank1.json out/rank0.json",
    "convert in --out-dir out --format json",
    "out/rank0.json",
    "2 runs"
)]
#[case(
    r#"sed '1s/{/{"host": 7,/' in/rank0.json >raw.json"#,
    "convert in/rank0.json raw.json",
    "raw.json",
    "the unknown key `host`"
)]
// The result lacks a part of an input.
#[case("true", "convert app.sym app.sym --function-exclude f", "app.sym", "the symbol `f`")]
#[case("true", "merge app.sym -o app.sym", "app.sym", "unwind records")]
#[case(
    "true",
    "convert mesh.json mesh.json --function-exclude '^main$'",
    "mesh.json",
    "such as `main`"
)]
#[case("true", "convert mesh.json mesh.json --format symidx", "mesh.json", "cannot hold")]
#[case(
    "true",
    "export mesh.json --table rows --format csv -o mesh.json",
    "mesh.json",
    "cannot hold"
)]
#[case("true", "convert in/rank0.json in/rank0.json --symbols-only", "in/rank0.json", "2 runs")]
#[case(
    "true",
    "merge in -o in/rank1.json --source-scope /project/",
    "in/rank1.json",
    " experiments and "
)]
#[case(
    "true",
    "convert in --out-dir in --format json --source-scope /project/",
    "in/rank0.json",
    " experiments and "
)]
#[case(
    "symarc extract app a.json",
    "convert a.json a.json --class-version 0",
    "a.json",
    "the `symarc` convention"
)]
#[case(
    "symarc extract app a.json --rocprof --class-version 1",
    "convert a.json a.json --class-version 0",
    "a.json",
    "such as `"
)]
#[case(
    r#"echo '{"symbols": [], "colour": 1}' >a.json"#,
    "merge a.json -o a.json",
    "a.json",
    "the unknown key `colour`"
)]
#[case(
    "head -c 20000 mesh.json >a.json",
    "convert a.json a.json --salvage",
    "a.json",
    "it is cut off"
)]
// The input goes by another name.
#[case("ln -s app.sym b.sym", "merge app.sym -o b.sym", "app.sym", "unwind records")]
#[case("ln -s app.sym b.sym", "merge b.sym -o in/../app.sym", "app.sym", "unwind records")]
#[case("ln app.sym b.sym", "merge app.sym -o b.sym", "b.sym", "unwind records")]
#[case("gzip app.sym", "merge app.sym.gz -o app.sym.gz", "app.sym.gz", "unwind records")]
#[case("true", "merge file://$PWD/app.sym -o app.sym", "app.sym", "unwind records")]
#[case("true", "merge - -o app.sym < <(cat app.sym)", "app.sym", "unwind records")]
#[case("true", "merge - -o app.sym <app.sym", "app.sym", "unwind records")]
#[case("true", "export - --table rows --format csv -o app.sym <app.sym", "app.sym", "cannot hold")]
// A binary.
#[case("true", "extract app ./app --format json", "app", "a binary")]
#[case("true", "extract app lib.so --format json", "lib.so", "a binary")]
#[case("true", "unbundle lib.so app --gpu gfx90a", "app", "a binary")]
fn only_force_loses_data(
    #[case] prepare: &str,
    #[case] command: &str,
    #[case] file: &str,
    #[case] lost: &str,
) {
    let shell = shell();
    assert_eq!(shell.run(&format!("set -e; {prepare}")).status, 0);
    let before = shell.0.read(file);
    let ran = shell.fails(&format!("symarc {command}"), 1, lost);
    assert!(ran.err.contains("would lose") && ran.err.contains("--force"), "{ran:?}");
    assert!(shell.0.read(file) == before);
    shell.fails(&format!("symarc {command} --force"), 0, "");
    assert!(shell.0.read(file) != before);
}

#[rstest]
#[case("convert in/rank0.json a.json --source-scope /project/")]
#[case("convert in/rank0.json a.json --symbols-only")]
#[case("convert in/rank0.json in/rank0.json --compact")]
#[case("convert in/rank0.json in/rank0.json --rocprof --remap /project=/src")]
#[case("convert mesh.json mesh.json --class-version 0 --remap /project=/src")]
#[case("convert archives/edge-values.json a.json")]
#[case("convert app.sym b.sym")]
#[case("convert app.sym app.sym")]
#[case("convert app.sym app.sym --remap /build=/src")]
#[case("convert - a.json --function-scope main < <(cat mesh.json)")]
#[case("convert in --out-dir in --format json.zst")]
#[case("convert in --out-dir in --format gsym")]
#[case("merge in -o in/all.json --source-scope /project/")]
#[case("merge in -o in/all.json --symbols-only")]
#[case("merge in/rank0.json in/rank1.json -o in/rank0.json")]
#[case("merge mesh.json -o mesh.json")]
#[case("export in --table samples -o in/samples.csv")]
#[case("extract app a.sym")]
#[case("unbundle lib.so a.hsaco --gpu gfx90a")]
fn what_loses_nothing_can_be_done_twice(#[case] command: &str) {
    let shell = shell();
    let [first, second] = [(); 2].map(|()| {
        shell.fails(&format!("symarc {command}"), 0, "");
        shell.ok("find . -type f | sort | xargs cksum")
    });
    assert_eq!(first, second);
}

#[rstest]
#[case::rebuilt("extract app a.symidx", "extract binaries/plugin-shifted.so a.symidx")]
#[case::rebuilt_table("extract app a.json", "extract binaries/plugin-shifted.so a.json")]
#[case::other_format("convert mesh.json a.bincode", "convert ledger.json a.bincode")]
#[case::other_format_piped("convert mesh.json a.xml", "convert - a.xml < <(cat ledger.json)")]
#[case::other_symbols(
    "convert ledger.json a.json --function-scope '^f$'",
    "convert ledger.json a.json --function-scope ^main"
)]
#[case::other_experiments(
    "convert in/rank0.json a.json",
    "convert in/rank0.json a.json --source-scope /project/"
)]
#[case::mended(
    "convert in/rank0.json a.json && truncate -s 30000 a.json",
    "convert in/rank0.json a.json"
)]
#[case::more_runs("merge in/rank0.json -o a.json", "merge in -o a.json")]
#[case::recompressed("extract app a.symidx", "convert a.symidx a.symidx --format symidx.gz")]
#[case::own_breakpad("extract app a.sym", "convert a.sym a.sym")]
#[case::own_gsym("extract app a.gsym", "convert a.gsym a.gsym")]
#[case::grown_table("extract app a.json --function-scope attach", "merge a.json app -o a.json")]
fn what_can_be_made_again_is_replaced(#[case] first: &str, #[case] second: &str) {
    shell().fails(&format!("symarc {first} && symarc {second}"), 0, "");
}

#[test]
fn an_input_is_not_added_to_through_a_descriptor() {
    let shell = shell();
    shell.fails(
        "symarc convert mesh.json /dev/stdout --format xml >>mesh.json",
        1,
        "added to an input",
    );
    shell.ok("cmp mesh.json archives/mesh.json");
}

#[test]
fn a_bad_input_is_not_replaced_by_the_good_ones() {
    let shell = shell();
    shell.ok("head -c 300 in/rank0.json | tee before >in/cut.json");
    shell.fails("symarc merge in -o in/cut.json --keep-going", 1, "would lose");
    shell.ok("cmp before in/cut.json");
}

#[rstest]
fn a_read_only_file_is_replaced_only_by_force(
    #[values(
        "convert mesh.json out/mesh.json",
        "convert mesh.json --out-dir out --format json",
        "merge mesh.json -o out/mesh.json",
        "extract app out/mesh.json",
        "export mesh.json --table rows --format csv -o out/mesh.json",
        "unbundle lib.so out/mesh.json --gpu gfx90a"
    )]
    command: &str,
) {
    let shell = shell();
    shell.ok("mkdir out; echo precious >out/mesh.json; chmod a-w out/mesh.json");
    // Root may write any file, unless it gives up that right.
    let user = r#"user() { if [ $UID = 0 ]; then setpriv --bounding-set -dac_override "$@"; else "$@"; fi; }"#;
    shell.fails(&format!("{user}; user cp mesh.json out"), 1, "Permission denied");
    shell.fails(&format!("{user}; user symarc {command}"), 1, "out/mesh.json: Permission denied");
    assert_eq!(shell.0.read("out/mesh.json"), b"precious\n");
    shell.fails(&format!("{user}; user symarc {command} --force"), 0, "");
    assert_ne!(shell.0.read("out/mesh.json"), b"precious\n");
}
