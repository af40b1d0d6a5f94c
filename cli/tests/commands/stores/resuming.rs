//! A second run makes only what is not current.

use rstest::rstest;

use super::{shell, warnings_of};
use crate::shell::Shell;

/// No output is current whose input was written within the file system's last tick.
const SETTLE: &str = "sleep 0.05";

/// The names of the outputs that `line` writes, from among those that are there afterwards.
fn written_by(shell: &Shell, line: &str) -> Vec<String> {
    // A link keeps each old file's inode from being used again.
    let list = "find out -type f -links 1 -printf '%f\\n' | LC_ALL=C sort";
    warnings_of(shell, &format!("rm -rf old; cp -al out old; {line}"));
    shell.ok(list).lines().map(|name| name.replace(".gsym", "")).collect()
}

#[rstest]
#[case::nothing_has_changed("true", "", &[])]
#[case::threads("true", "--threads 1", &[])]
#[case::it_was_killed("rm -r out/app", "", &["app"])]
#[case::an_output_was_cut("truncate -s 99 out/app/*/*", "", &["app"])]
#[case::a_crash_left_it_empty("f=$(echo out/app/*/*); touch -r $f time; : >$f; touch -r time $f", "", &["app"])]
#[case::a_crash_left_it_short("f=$(echo out/app/*/*); touch -r $f time; truncate -s 99 $f; touch -r time $f", "", &["app"])]
#[case::a_crash_left_it_zeros("f=$(echo out/app/*/*); cp -p $f was; : >$f; truncate -r was $f; touch -r was $f", "", &["app"])]
#[case::a_crash_left_it_a_hole("f=$(echo out/app/*/*); touch -r $f time; head -c 99 /dev/zero | dd of=$f bs=1 seek=99 conv=notrunc status=none; touch -r time $f", "", &["app"])]
#[case::an_input_came_with_an_old_time("touch -d 2001-01-01 in/app", "", &["app"])]
#[case::a_filter("true", "--function-exclude nothing", &["app", "plugin.so"])]
#[case::a_remap("true", "--remap /project=/src", &["app", "plugin.so"])]
#[case::forced("true", "--force", &["app", "plugin.so"])]
fn what_is_current_stays(#[case] change: &str, #[case] flags: &str, #[case] written: &[&str]) {
    let (shell, line) =
        (shell(), "symarc extract in --out-dir out --format gsym --layout breakpad");
    warnings_of(&shell, &format!("{SETTLE}; {line}; {change}"));
    assert_eq!(written_by(&shell, &format!("{line} {flags}")), written);
}

#[rstest]
fn a_conversion_resumes_too(#[values("", "--layout breakpad")] layout: &str) {
    let (shell, line) =
        (shell(), format!("symarc convert syms --out-dir out --format gsym {layout}"));
    warnings_of(
        &shell,
        &format!("symarc extract in --out-dir syms --format sym.gz; {SETTLE}; {line}"),
    );
    assert_eq!(written_by(&shell, &format!("touch syms/app.sym.gz; {line}")), ["app"]);
}

#[test]
#[ignore = "needs binutils"]
fn a_debug_file_that_has_arrived_outdates_its_binarys_output() {
    let shell = shell();
    let line = "symarc extract in --out-dir out --format gsym --layout breakpad";
    warnings_of(
        &shell,
        &format!("objcopy --only-keep-debug in/app a.debug; strip in/app; {SETTLE}; {line}"),
    );
    assert_eq!(written_by(&shell, &format!("mv a.debug in; {line}")), ["app"]);
    assert!(shell.ok("symarc lookup out/app/*/app.gsym 0x4022e4").contains("ledger.c"));
}

#[test]
#[ignore = "needs libstdc++"]
fn another_demangler_outdates_an_output() {
    let (shell, line) = (shell(), "symarc extract in --out-dir out --format gsym");
    warnings_of(&shell, &format!("{SETTLE}; {line} --demangler libstdcxx"));
    assert_eq!(written_by(&shell, &format!("{line} --demangler builtin")), ["app", "plugin.so"]);
}
