//! What a folder stands for, and what becomes of its bad files.

use serde_json::{Value, json};

use crate::shell::Shell;

/// A run with three good ranks, among the other things that a run leaves.
pub(super) fn run() -> Shell {
    let shell = Shell::new();
    shell.ok(
        r#"mkdir -p run/rank-{1,2,10} run/.snapshot elsewhere; profile=archives/causal-rocprofsys
        sed '/startup_time/s/8/1/' $profile.json >run/rank-1/experiments.json; cp $profile.json run/.snapshot
        sed '/startup_time/s/8/2/' $profile.json | symarc convert - run/rank-2/experiments.json.gz
        cp $profile.xml elsewhere/experiments.xml; ln -s ../../elsewhere/experiments.xml run/rank-10
        cd run; cp ../binaries/plugin.so app; mkfifo pipe.json; touch rank-1/stderr
        ln -s rank-2 latest; ln -s .. rank-1/up; ln -s ../.. rank-1/far-up; ln -s gone core
        echo '{"rocprofsys": {"metadata": {}}}' >rank-1/metadata.json
        printf 'startup\ttime=1\n' >rank-1/experiments.coz; echo '[rank 1] done' >rank-1/log"#,
    );
    shell
}

/// Adds a rank that was killed while it wrote its second record, and one that was killed before.
pub(super) fn add_killed_ranks(shell: &Shell) {
    shell.ok("mkdir run/rank-{3,4}; touch run/rank-4/experiments.json
        sed '/startup_time/s/8/3/' archives/causal-rocprofsys.json >whole
        head -c 40000 whole >run/rank-3/experiments.json");
}

fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_folder_stands_for_each_of_its_archives_once() {
    let shell = run();
    let expected = "run/rank-1/experiments.json: intact\n\
                    run/rank-2/experiments.json.gz: intact\n\
                    run/rank-10/experiments.xml: intact\n";
    assert_eq!(shell.ok("symarc check run"), expected);
    assert_eq!(shell.ok("symarc check run/rank-1 run run/latest --threads 1"), expected);

    let described = json_lines(&shell.ok("symarc info run --json"));
    let of_each = |key: &str| Vec::from_iter(described.iter().map(|each| each[key].clone()));
    assert_eq!(of_each("records"), [2, 2, 2]);
    assert_eq!(of_each("compression"), [Value::Null, json!("gzip"), Value::Null]);
    assert_eq!(described[2]["input"], "run/rank-10/experiments.xml");
    assert_eq!(shell.json("symarc merge run -o - | symarc info - --json")["records"], 6);
}

#[test]
fn a_bad_input_stops_a_merge_unless_it_keeps_going() {
    let shell = run();
    add_killed_ranks(&shell);
    shell.fails("symarc merge run -o all.json", 1, "(--salvage takes what is whole)");
    assert!(!shell.0.path("all.json").exists());

    for (flags, records, count) in
        [("", 6, "2 of 5 inputs are"), ("--salvage", 8, "1 of 5 inputs is")]
    {
        let ran =
            shell.fails(&format!("symarc merge run -o all.json --keep-going {flags}"), 1, count);
        let named = Vec::from_iter(ran.err.lines().map(|line| line.split(':').nth(1).unwrap()));
        assert_eq!(named[..2], [" run/rank-3/experiments.json", " run/rank-4/experiments.json"]);
        assert_eq!(shell.json("symarc info all.json --json")["records"], records);
    }
    let line = "symarc merge run/rank-1 archives/mesh.json run/rank-2 -o two.json --keep-going";
    shell.fails(line, 1, "mesh.json: it does not go with the inputs before it");
    assert_eq!(shell.json("symarc info two.json --json")["records"], 4);
}

#[test]
fn with_no_good_input_the_old_output_stays() {
    let shell = Shell::new();
    shell.ok("mkdir empty killed; touch killed/a.json; ln -s gone killed/b.json; echo old | tee a.json >a.csv");
    for command in ["merge -o a.json", "export --table rows -o a.csv"] {
        shell.fails(&format!("symarc {command} empty"), 1, "empty: the folder holds no archive");
        let ran =
            shell.fails(&format!("symarc {command} killed --keep-going"), 1, "nothing is written");
        assert!(ran.err.contains("killed/b.json: No such file"), "{ran:?}");
    }
    assert_eq!(shell.ok("cat a.json a.csv"), "old\nold\n");
}

#[test]
fn check_reports_every_input_as_json() {
    let shell = Shell::new();
    shell.ok(r#"mkdir in; sed 's/"line": 11/"line": true/' conformance/frozen/1/table.json >in/a.json
        echo '{"symbols": [], "colour": 1}' >in/b.json; head -c 40 conformance/frozen/1/table.bincode >in/c"#);
    let reports =
        json_lines(&shell.fails("symarc check in --json", 1, "2 of 3 inputs are bad").out);
    let error = json!({
        "kind": "malformed",
        "message": "in/a.json:11:15: symbols[0].line: invalid type: boolean `true`, expected u32",
        "line": 11, "column": 15, "byte": null, "field": "symbols[0].line",
    });
    let bad = json!({"intact": false, "stale": null, "by": null, "input": "in/a.json", "skipped": [], "error": error});
    assert_eq!(reports[0], bad);
    assert_eq!(reports[1]["skipped"], json!([{"key": "colour", "count": 1}]));
    assert_eq!((&reports[1]["intact"], &reports[1]["error"]), (&json!(true), &Value::Null));
    // The header's length, which the file falls short of, stands at byte 16.
    assert_eq!(
        (&reports[2]["error"]["kind"], &reports[2]["error"]["byte"]),
        (&json!("truncated"), &json!(16))
    );
    assert_eq!(json_lines(&shell.fails("symarc check in/a.json --json", 1, "").out), [bad]);
    assert_eq!(shell.fails("symarc check in/a.json", 1, "invalid type").out, "");
}

#[test]
fn each_input_is_checked_against_the_binary() {
    let shell = Shell::new();
    shell.ok("mkdir in; symarc extract binaries/plugin.so in/a.symidx; symarc extract binaries/plugin-shifted.so in/b.xml");
    let ran =
        shell.fails("cat binaries/plugin.so | symarc check in --binary - --json", 1, "1 of 2");
    assert_eq!(
        Vec::from_iter(json_lines(&ran.out).iter().map(|each| each["stale"].clone())),
        [false, true]
    );
}

#[test]
fn info_stops_at_a_bad_input_unless_it_keeps_going() {
    let shell = Shell::new();
    let line = "symarc info archives/empty.json missing archives/empty.xml";
    for (flag, described) in [("", 1), ("--keep-going", 2)] {
        let ran = shell.fails(&format!("{line} {flag}"), 1, "missing: No such file");
        assert_eq!(ran.out.lines().filter(|line| line.starts_with("input ")).count(), described);
    }
}

#[test]
#[ignore = "needs script, from bsdutils"]
fn only_a_terminal_gets_a_progress_bar() {
    let shell = Shell::new();
    // The bar waits a moment before it shows, and the pipe keeps the job from ending sooner.
    let line = "{ sleep 1; cat archives/empty.json; } | symarc check - archives/empty.json";
    let shown = shell.ok(&format!("TERM=xterm script -qec '{line}' /dev/null"));
    assert!(shown.contains("1 of 2 inputs"), "{shown}");
    shell.ok(line);
}
