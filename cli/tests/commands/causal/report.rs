//! `report`, the table `speedups`, and `diff` of two profiles.

use rstest::rstest;
use symarc_conformance::causal::Simulation;

use super::{LISTING, PROFILE};
use crate::shell::Shell;

/// The folder `run` has four ranks. In the last, `a.c:1` gains nothing.
fn with_ranks() -> Shell {
    let shell = Shell::new();
    for rank in 0..4 {
        let mut run = Simulation::new(rank);
        run.add_line("a.c:1", if rank == 3 { 0.0 } else { 0.8 }, 0.01, 3);
        run.add_line("lock()", -0.2, 0.01, 3);
        run.add("lucky()", 10 * rank, 1000 - 300 * rank, 1);
        shell.0.write(&format!("run/rank-{rank}/experiments.coz"), run.text);
    }
    shell
}

#[test]
fn the_table_ranks_warns_and_sets_apart() {
    let text = with_ranks().ok("symarc report run");
    let in_order = [
        "76 experiments in 4 runs",
        "Progress point step (throughput)",
        "a.c:1",
        "the ranks disagree: at 50%",
        "in run/rank-3/experiments.coz to",
        "lock()",
        "would slow the program",
        "Too little data",
        "lucky()",
        "needs 1 more experiment at 0%",
    ];
    let positions =
        in_order.map(|words| text.find(words).unwrap_or_else(|| panic!("{words}: {text}")));
    assert!(positions.is_sorted(), "{text}");
}

#[test]
fn a_long_list_is_cut_but_keeps_what_would_do_harm() {
    let (shell, mut run) = (Shell::new(), Simulation::new(1));
    (0..20).for_each(|line| run.add_line(&format!("a.c:{line}"), 0.5, 0.01, 3));
    run.add_line("lock()", -0.2, 0.01, 3);
    shell.0.write("a.coz", run.text);
    let text = shell.ok("symarc report a.coz");
    assert!(text.contains("lock()") && text.contains("and 5 more"), "{text}");
    assert_eq!(shell.ok("symarc report a.coz --all").matches("a.c:").count(), 20);
}

#[test]
fn json_and_the_table_have_the_same_figures() {
    let shell = with_ranks();
    let report = shell.json("symarc report run --json");
    let curves = ["ranked", "unranked"].into_iter().flat_map(|key| report[key].as_array().unwrap());
    let table = shell.ok("symarc export run --table speedups -o - --format jsonl");
    let mut rows =
        table.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    for curve in curves {
        for bucket in curve["speedups"].as_array().unwrap() {
            let (row, figure) = (rows.next().unwrap(), &bucket["program_speedup"]);
            assert!(row["selection"] == curve["selection"] && row["visits"] == bucket["visits"]);
            assert!(
                row["program_speedup"] == figure["value"] && row["interval_low"] == figure["low"]
            );
            assert!(row["impact"] == curve["impact"]["value"] && row["rank"] == curve["rank"]);
            assert_eq!(row["interval_high"].is_null(), row["experiments"] == 1);
        }
    }
    assert_eq!((rows.next(), table.lines().count()), (None, 10));
}

#[test]
fn against_says_what_has_changed() {
    let shell = with_ranks();
    let command = "symarc report run/rank-3 --against run/rank-{0,1,2}";
    let text = shell.ok(&format!("{command} -o both.svg"));
    assert!(text.contains("the program shows no clear change"), "{text}");
    assert!(text.lines().any(|it| it.contains("matters less") && it.contains("a.c:1")), "{text}");
    assert!(shell.ok("cat both.svg").contains("The earlier runs are pale"));
    let report = shell.json(&format!("{command} --json"));
    assert!(
        report["against"]["runs"] == 3
            && report["changes"][0]["change"]["high"].as_f64() < Some(-7.0)
    );
}

#[test]
fn a_run_on_both_sides_counts_as_earlier() {
    let (shell, mut runs) = (Shell::new(), Simulation::new(1));
    let add = |runs: &mut Simulation, duration: u64| {
        for (speedup, noise) in [0, 50].into_iter().flat_map(|it| [(it, 0), (it, 1), (it, 2)]) {
            runs.add("a.c:1", speedup, duration - 1 + noise, 1);
        }
    };
    add(&mut runs, 2000);
    shell.0.write("old.coz", &runs.text);
    runs.start_run();
    add(&mut runs, 1000);
    shell.0.write("both.coz", &runs.text);

    let command = "symarc report both.coz --against old.coz";
    let text = shell.fails(command, 0, "left out 6 experiments").out;
    assert!(text.starts_with("6 experiments in 1 run."), "{text}");
    assert!(text.contains("the program is faster: +50.0%"), "{text}");
    shell.fails("symarc report old.coz --against both.coz", 1, "there is nothing to compare");
}

#[rstest]
#[case("head -n 1", "there are no experiments; build the program with -g")]
#[case("grep -A 1 -e startup -e speedup=0.5", "there is no baseline, which is an experiment at")]
fn a_profile_without_figures_says_how_to_record_one(#[case] filter: &str, #[case] message: &str) {
    let shell = with_ranks();
    shell.ok(&format!(
        "{filter} run/rank-0/experiments.coz | grep -v -e ^-- -e 'speedup=0\t' >a.coz"
    ));
    for command in ["report a.coz -o a.svg", "report run --against a.coz"] {
        let ran = shell.fails(&format!("symarc {command}"), 1, &format!("a.coz: {message}"));
        assert!(ran.err.contains("rocprof-sys-causal"));
    }
    assert!(!shell.0.path("a.svg").exists());
    shell.fails("symarc export a.coz --table speedups -o a.csv", 0, message);
}

#[test]
fn the_picture_replaces_no_profile() {
    let shell = with_ranks();
    shell.fails("symarc report run -o a.png", 2, "the picture is SVG");
    shell.ok(&format!("cp {PROFILE} old.svg"));
    shell.fails("symarc report run -o old.svg", 1, "replacing it would lose");
    shell.ok("symarc report run -o a.svg; symarc report run -o a.svg; symarc report run -o - | cmp - a.svg");
}

#[test]
#[ignore = "needs GNU time"]
fn a_thousand_ranks_take_little_memory() {
    let shell = Shell::new();
    for rank in 0..1000 {
        let mut run = Simulation::new(rank);
        (0..10).for_each(|line| run.add_line(&format!("a.c:{line}"), 0.5, 0.05, 3));
        shell.0.write(&format!("run/rank-{rank}.coz"), run.text);
    }
    let peak_of = |inputs: &str| -> u64 {
        let line = format!("/usr/bin/time -o peak -f %M symarc report {inputs} >report; cat peak");
        shell.ok(&line).trim().parse().unwrap()
    };
    let kilobytes = peak_of("run") - peak_of("run/rank-0.coz");
    assert!(kilobytes * 1024 < 90_000 * 200, "{kilobytes} KiB for 90,000 experiments");
}

#[rstest]
#[case(
    r#"s/"duration": /&1/"#,
    "changed  experiment 1 of run 81234567890123  std::vector<",
    "(duration)",
    8
)]
#[case(
    r#"s/"delta": 77/"delta": 7/"#,
    "changed  experiment 2 of run 81234567890123",
    "(progress_points)",
    1
)]
#[case(
    r#"s/"count": 141/"count": 1/"#,
    "changed  sample of run 81234567890123  /project/mesh.cpp:21",
    "(count)",
    1
)]
#[case("/startup_time/s/81238584638340/5/", "added    run 5", "removed  run 81238584638340", 2)]
fn diff_sees_what_was_measured(
    #[case] edit: &str,
    #[case] start: &str,
    #[case] end: &str,
    #[case] count: usize,
) {
    let shell = Shell::new();
    shell.ok(&format!("sed '{edit}' {PROFILE} >new.json"));
    let text = shell.fails(&format!("symarc diff {PROFILE} new.json --exit-code"), 1, "").out;
    assert!(text.starts_with(start) && text.trim_end().ends_with(end), "{text}");
    shell.run(&format!("symarc convert {PROFILE} old.coz"));
    for old in [PROFILE, "old.coz"] {
        assert_eq!(
            shell.json(&format!("symarc diff {old} new.json --json")).as_array().unwrap().len(),
            count
        );
    }
}

#[test]
fn diff_compares_only_what_both_files_hold() {
    let shell = Shell::new();
    shell.run(&format!("symarc convert {PROFILE} a.coz; symarc convert {PROFILE} a.bincode"));
    shell.ok(&format!(
        "symarc diff {PROFILE} a.coz --exit-code; symarc diff a.bincode {PROFILE} --exit-code"
    ));
    for other in ["archives/mesh.json", "archives/mesh.txt"] {
        shell.ok(&format!("symarc diff archives/mesh.txt {other} --exit-code"));
    }
    shell.ok(&format!("sed s/fft.c:20/fft.c:21/ {LISTING} >new.txt"));
    shell.ok(&format!("symarc diff {LISTING} new.txt --exit-code --binary-scope solver"));
    assert!(
        shell
            .ok(&format!("symarc diff {LISTING} new.txt --binary-scope fft"))
            .contains("changed  fft")
    );
}
