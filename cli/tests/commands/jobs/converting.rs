//! `convert --out-dir`.

use rstest::rstest;

use super::folders::{add_killed_ranks, run};
use crate::shell::Shell;

fn files_under(shell: &Shell, folder: &str) -> String {
    shell.ok(&format!("cd {folder}; find * -type f | LC_ALL=C sort | xargs")).trim().to_owned()
}

#[test]
fn the_layout_is_kept_and_each_file_comes_back() {
    let shell = run();
    shell.ok("symarc convert run --out-dir packed --format bincode.zst
        symarc convert packed --out-dir back --format json
        for rank in 1 2; do gzip -dcf run/rank-$rank/experiments.json* | cmp - back/rank-$rank/experiments.json; done
        cmp back/rank-10/experiments.json archives/causal-rocprofsys.json");
    assert_eq!(
        files_under(&shell, "packed"),
        "rank-1/experiments.bincode.zst rank-10/experiments.bincode.zst rank-2/experiments.bincode.zst"
    );
}

#[rstest]
#[case("in/a/t.json", "t.xml")]
#[case("in/*/t.json", "a/t.xml b/t.xml")]
#[case("in/a in/b/../b/", "a/t.xml b/t.json.1.xml b/t.xml")]
fn outputs_lie_as_their_inputs_do(#[case] inputs: &str, #[case] expected: &str) {
    let shell = Shell::new();
    shell.ok(
        "mkdir -p in/{a,b}; tee in/{a/t.json,b/t.json} <archives/raw-bytes.json >in/b/t.json.1",
    );
    shell.ok(&format!(
        "symarc convert {inputs} --out-dir out --format xml; cmp out/{} archives/raw-bytes.xml",
        expected.split(' ').next().unwrap()
    ));
    assert_eq!(files_under(&shell, "out"), expected);
}

#[test]
fn nothing_is_written_if_outputs_clash() {
    let shell = Shell::new();
    shell.ok("mkdir -p in out/sub; cp archives/{empty,raw-bytes}.json archives/raw-bytes.xml in");
    let line = "symarc convert in --out-dir out --format bincode --keep-going";
    shell.fails(line, 1, "both in/raw-bytes.json and in/raw-bytes.xml would be written here");
    assert_eq!(shell.0.names("out"), ["sub"]);

    shell.ok("rm in/raw-bytes.xml; ln -s ../in/raw-bytes.json out/empty.bincode");
    shell.fails(line, 1, "the output of in/empty.json would replace the input in/raw-bytes.json");
    shell.ok("cmp in/raw-bytes.json archives/raw-bytes.json");
}

#[test]
fn an_output_folder_may_lie_inside_the_input_or_be_it() {
    let shell = Shell::new();
    shell.ok("mkdir in; cp archives/edge-values.json in/t.json; ln -s in alias
        symarc convert in --out-dir in/out --format xml; symarc convert in --out-dir alias/out --format xml");
    assert_eq!(files_under(&shell, "in"), "out/t.xml t.json");
    shell.ok("rm -r in/out; symarc convert in --out-dir in --format json --compact
        cmp in/t.json archives/edge-values.min.json");
}

#[test]
fn nothing_is_written_after_the_input_that_stops_a_job() {
    let shell = Shell::new();
    shell.ok("mkdir -p in/c; touch in/b.json; tee in/{a,c/d}.json <archives/empty.json >in/e.json");
    shell.fails("symarc convert in --out-dir out --format xml --threads 4", 1, "in/b.json");
    assert_eq!(shell.0.names("out"), ["a.xml"]);
}

#[test]
fn a_different_file_that_is_replaced_inside_the_input_has_a_warning() {
    let shell = Shell::new();
    shell.ok(
        "mkdir -p in/old; cp archives/empty.json in/e.json; cp archives/raw-bytes.xml in/old/e.xml",
    );
    let line = "symarc convert in --out-dir in/old --format xml";
    shell.fails(line, 0, "in/old/e.xml: it has replaced a different file");
    shell.ok(line);
}

#[test]
fn symcaches_and_lists_are_known_by_their_extensions() {
    let shell = Shell::new();
    shell.ok("mkdir in; cp conformance/recorded/other-formats/mesh-gcc-O2.v9.symc in/a.symc
        tee in/b.sym <conformance/samples/nm.txt >in/log; touch in/c.symc");
    shell.fails(
        "symarc convert in --out-dir out --format gsym --keep-going",
        1,
        "error: in/c.symc",
    );
    assert_eq!(files_under(&shell, "out"), "a.gsym b.gsym");
}

#[test]
fn the_good_and_the_salvaged_are_converted() {
    let shell = run();
    add_killed_ranks(&shell);
    let line =
        "symarc convert run --out-dir out --format xml --keep-going --salvage --symbols-only";
    shell.fails(line, 1, "rank-3/experiments.json: it is cut off; salvaged 1 whole record, and ");
    assert_eq!(files_under(&shell, "out").split(' ').count(), 4);
    assert_eq!(
        shell.json("symarc info out/rank-3/experiments.xml --json")["document"],
        "symbol table"
    );
}

#[test]
fn each_output_says_what_it_drops() {
    let line = "symarc convert conformance/frozen/1/table.xml --out-dir out --format json --class-version 0";
    Shell::new().fails(line, 0, "out/table.json: class version 0 drops: ");
}

#[rstest]
#[case("archives --out-dir out", "--out-dir needs --format")]
#[case("a.json b.json c.json", "give IN and OUT")]
#[case("- --out-dir out --format xml", "standard input has no name")]
#[case("archives --out-dir out --format json.zip", "perhaps with .gz")]
fn wrong_usage_is_named(#[case] arguments: &str, #[case] message: &str) {
    Shell::new().fails(&format!("symarc convert {arguments}"), 2, message);
}
