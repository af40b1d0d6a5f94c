//! `fuzz reader`, on sound readers and on those that misbehave.

use rstest::rstest;
use serde_json::Value;

use crate::shell::Shell;

/// The report of a run that finds something.
fn report(shell: &Shell, arguments: &str) -> Value {
    let ran = shell.run(&format!("symarc fuzz reader --out found --json {arguments}"));
    assert!(ran.status == 1 && ran.err.is_empty(), "{ran:#?}");
    assert_eq!(shell.0.read("found/report.json"), ran.out.as_bytes());
    serde_json::from_str(&ran.out).unwrap()
}

#[test]
fn symarc_itself_has_no_finding() {
    let printed = Shell::new().ok(
        "symarc fuzz reader --out found --count 210 --timeout 60 -- symarc convert {} - --format json",
    );
    let generator = symarc_testkit::Generator::new(0);
    let valid = (0..210).filter(|&number| generator.case(number).is_valid()).count();
    assert_eq!(printed, format!("0 findings in 210 files; the values of {valid} were compared\n"));
}

#[test]
fn without_a_placeholder_the_file_is_standard_input() {
    let command = "symarc fuzz reader --out found --count 5 --kind realistic --format json -- cat";
    assert!(Shell::new().ok(command).ends_with("the values of 5 were compared\n"));
}

#[rstest]
#[case("kill -SEGV $$", "crash", "SIGSEGV")]
#[case("echo sorry >&2; exit 134", "crash", "SIGABRT: sorry")]
#[case("kill -KILL $$", "crash", "signal 9")]
#[case(r#"printf "first\n$0: \033[2Jbad\n" >&2; exit 3"#, "refused", r"status 3: {}: \u{1b}[2Jbad")]
#[case("yes | head -c 100000 >&2; exit 1", "refused", "status 1: y")]
#[case("echo done", "bad-output", r#"its output is not JSON from byte 0 on: "done\n""#)]
fn each_ending_is_told_apart(#[case] script: &str, #[case] problem: &str, #[case] detail: &str) {
    let shell = Shell::new();
    let flags = "--count 3 --kind realistic --format json --layout table";
    let report = report(&shell, &format!("{flags} -- sh -c '{script}' {{}}"));
    let [finding] = &report["findings"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!((&finding["problem"], &finding["detail"]), (&problem.into(), &detail.into()));
    assert_eq!(finding["count"], 3);
    assert_eq!(shell.0.read(&format!("found/{problem}.json")), b"{\n \"symbols\": []\n}\n");
}

#[test]
fn output_can_be_ignored() {
    let command = "symarc fuzz reader --out a --count 2 --kind edge --ignore-output -- echo done";
    assert!(Shell::new().ok(command).ends_with("the values of 0 were compared\n"));
}

#[rstest]
#[case::at_the_time_out("--timeout 0.5", "wait", 1)]
#[case::when_it_exits("--timeout 60", "exit", 0)]
fn the_children_of_a_reader_are_ended(#[case] flag: &str, #[case] last: &str, #[case] status: i32) {
    let shell = Shell::new();
    let ran = shell.run(&format!(
        "symarc fuzz reader --out a --count 1 --layout table {flag} -- \
         sh -c 'sleep 100 & echo $! >>children; {last}'"
    ));
    assert_eq!((ran.status, ran.out.contains("it hung")), (status, status == 1), "{ran:#?}");
    for child in shell.ok("cat children").lines() {
        // A process that has ended has no command line, whether or not it has been reaped.
        let command_line = std::fs::read(format!("/proc/{child}/cmdline")).unwrap_or_default();
        assert_eq!(command_line, b"");
    }
}
