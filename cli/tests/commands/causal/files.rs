//! `.coz` files and listings, as inputs and outputs.

use super::{LISTING, PROFILE};
use crate::shell::Shell;

/// The folder `run` has all that the profiler saves.
fn with_run() -> Shell {
    let shell = Shell::new();
    shell.ok(&format!(
        "mkdir -p run/binary-info; cp {PROFILE} run/experiments.json; cp {LISTING} run/binary-info"
    ));
    shell.fails("symarc convert run/experiments.json run/experiments.coz", 0, "drops: addresses");
    shell
}

#[test]
fn a_folder_stands_for_each_run_once() {
    let shell = with_run();
    shell.ok(&format!("symarc merge run -o - | cmp - {PROFILE}"));
    let named = format!("symarc merge run/experiments.* -o - | cmp - {PROFILE}");
    shell.fails(&named, 0, "left out 8 experiments and 8 samples");

    shell.ok("rm run/experiments.json");
    let facts = shell.json("symarc info run --json");
    assert!(facts["format"] == "coz" && facts["experiments"] == 8, "{facts}");
}

#[test]
fn no_output_replaces_a_run_with_less_of_it() {
    let shell = with_run();
    shell.fails("symarc convert run/experiments.json run/experiments.coz", 0, "drops");
    shell.ok("symarc convert run/experiments.coz run/experiments.coz");
    for command in [
        "convert run/experiments.coz run/experiments.json",
        "convert run/experiments.json run/experiments.json --format coz",
        "convert run/experiments.coz run/experiments.coz --source-scope /project/",
        "convert conformance/samples/causal/profiler.coz run/experiments.coz",
    ] {
        shell.fails(&format!("symarc {command}"), 1, "replacing it would lose");
    }
}

#[test]
fn what_a_format_cannot_hold_is_named() {
    let shell = Shell::new();
    shell.fails("symarc convert archives/mesh.json a.coz", 1, "this is a symbol table");
    shell.fails("symarc extract binaries/plugin.so a.coz", 1, "this is a symbol table");
    let own = "symarc convert conformance/samples/causal/coz.jsonl a.json --class-version 0";
    shell.fails(own, 0, "drops: the counts of requests in flight");
}

#[test]
fn a_listings_binary_is_picked_by_the_scope() {
    let shell = Shell::new();
    let choice = "/opt/my app/solver, /opt/lib/libfft.so.3";
    shell.fails(&format!("symarc list {LISTING}"), 1, &format!("{choice} (give --binary-scope)"));
    shell.fails(&format!("symarc list {LISTING} --binary-scope none"), 1, choice);
    for filter in ["--binary-scope fft", "--binary-exclude solver"] {
        let symbols = shell.json(&format!("symarc list {LISTING} {filter} --json"));
        assert_eq!(symbols[0]["function"], "fft");
    }
}

#[test]
fn all_of_a_listings_binaries_are_written_to_a_folder() {
    let shell = Shell::new();
    shell.ok(&format!("sed s,/opt/lib/libfft.so.3,/other/solver, {LISTING} >twice.txt"));
    shell.ok(&format!("cp {LISTING} archives/mesh.txt ."));
    for _ in 0..2 {
        shell.ok("symarc convert *.txt --out-dir out --format json");
    }
    assert_eq!(shell.0.names("out"), ["experiments-binary", "mesh.txt.json", "twice"]);
    assert_eq!(shell.0.names("out/experiments-binary"), ["libfft.so.3.json", "solver.json"]);
    assert_eq!(shell.0.names("out/twice"), ["solver.2.json", "solver.json"]);
    let facts = shell.json("symarc info out/twice/solver.2.json --json");
    assert!(facts["binary"] == "/other/solver" && facts["symbols"] == 2, "{facts}");
}

#[test]
fn a_listing_serves_as_maps_and_stands_in_for_lost_binaries() {
    let shell = Shell::new();
    let lookup = "0x55d000001104 0x7f0000001104";
    let expected = "Grid::operator[](int) [clone .cold]\n/src/grid [old].h:3:0\n";
    shell.ok(&format!("sed '/^.proc/,$d' {LISTING} >cut.txt"));
    for (listing, warning) in [(LISTING, None), ("cut.txt", Some("it seems cut off"))] {
        let run = |command: String| match warning {
            Some(warning) => shell.fails(&command, 0, warning).out,
            None => shell.ok(&command),
        };
        let frames = run(format!("symarc lookup --maps {listing} {lookup}"));
        assert!(frames.ends_with("\n\nfft\n/src/fft.c:20:0\n\n"), "{frames}");
        assert!(
            run(format!("symarc lookup --maps - 55d000001100 <{listing}")).starts_with(expected)
        );
    }
    shell.ok(&format!("sed s/r-xp.00001000/bad/ {LISTING} >bad.txt"));
    shell.fails(
        "symarc lookup --maps bad.txt 1",
        1,
        "bad.txt:17:1: expected a line of /proc/PID/maps",
    );
}

#[test]
fn a_listed_binary_that_is_still_there_answers_itself() {
    let shell = Shell::new();
    shell.ok(r#"path=$(realpath binaries/mesh-gcc-O2)
        printf '%s\n' "$path [0x5500000000 - 0x5500002000]" \
            '    0x55000010f0-0x550000119d [0x10f0-0x119d] :: a.c:1 [listed]' /proc/1/maps \
            "    5500000000-5500001000 r--p 00000000 ff:ff 1 $path" \
            "    5500001000-5500002000 r-xp 00001000 ff:ff 1 $path" \
            '    7ffd00000000-7ffd00021000 rw-p 00000000 00:00 0 [stack]' >listing.txt"#);
    let direct = shell.ok("symarc lookup binaries/mesh-gcc-O2 0x1104");
    assert_eq!(shell.ok("symarc lookup --maps listing.txt 0x5500001104"), direct);
}
