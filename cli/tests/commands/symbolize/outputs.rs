//! Its outputs and its last words, for recordings that perf has made.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use rstest::rstest;

use crate::shell::Shell;

pub(super) const WALK: &str = "--binary /mnt/walk-x86_64=conformance/recorded/profiles/walk-x86_64";
/// Prints a pprof file with a sample type and its texts, and no samples.
const PPROF: &str = r"printf '\n\x04\x08\x01\x10\x02\x32\x00\x32\x07samples\x32\x05count'";

/// It has the recording as `perf.data`.
pub(super) fn shell_with(recording: &str) -> Shell {
    let shell = Shell::new();
    shell.ok(&format!("gzip -dc conformance/recorded/profiles/{recording}.data.gz >perf.data"));
    shell
}

/// How many samples of an event perf has found in a recording.
pub(super) fn judged(recording: &str, event: &str) -> u64 {
    let text = symarc_conformance::bytes_of(format!("profiles/{recording}.jsonl"));
    let stacks =
        serde_json::Deserializer::from_slice(&text).into_iter::<serde_json::Value>().flatten();
    stacks
        .filter(|stack| stack["event"] == event)
        .map(|stack| stack["count"].as_u64().unwrap())
        .sum()
}

fn sum(folded: &str) -> u64 {
    folded.lines().map(|line| line.rsplit_once(' ').unwrap().1.parse::<u64>().unwrap()).sum()
}

#[test]
fn every_output_has_all_samples() {
    let (shell, samples) = (shell_with("x86_64-dwarf"), judged("x86_64-dwarf", "cpu-clock:u"));
    let named = format!("note: named {samples} of {samples} samples\n");
    for output in ["a.folded", "a.folded.zst", "a.pb.gz", "a.pprof", "a.svg"] {
        shell.fails(&format!("symarc symbolize perf.data {WALK} -o {output}"), 0, &named);
    }
    let folded = shell.ok("cat a.folded");
    assert!(
        sum(&folded) == samples && folded.contains("walk-x86_64;_start;work;descend;leaf;mix ")
    );
    assert_eq!(shell.run(&format!("cat perf.data | symarc symbolize - {WALK} -o -")).out, folded);
    // A stack from pprof has no command, and needs no binary.
    let again =
        shell.fails("gzip -t a.pb.gz && symarc symbolize a.pb.gz --format folded", 0, &named);
    assert_eq!(again.out, folded.replace("walk-x86_64;", ""));
    assert!(
        shell
            .ok("cat a.svg")
            .contains(&format!("<title>_start ({samples} samples, 100.00%)</title>"))
    );
}

#[test]
fn of_several_events_the_first_is_drawn_and_the_others_are_told() {
    let shell = shell_with("x86_64-events");
    let [first, second] =
        ["cpu-clock:u", "task-clock/freq=1000/u"].map(|it| judged("x86_64-events", it));
    let line = format!("symarc symbolize perf.data {WALK}");
    let note = format!("--event picks another: task-clock/freq=1000/u ({second} samples)");
    assert_eq!(sum(&shell.fails(&format!("{line} -o -"), 0, &note).out), first);
    assert_eq!(sum(&shell.run(&format!("{line} -o - --event task-clock")).out), second);
    let json = shell.json(&format!("{line} --json 2>/dev/null"));
    assert_eq!([&json["events"][0]["total"], &json["events"][1]["total"]], [first, second]);
    assert_eq!(json["summary"]["samples"], first + second);
}

#[test]
fn the_last_words_name_the_binary_that_is_missing() {
    let (shell, samples) = (shell_with("x86_64-fp"), judged("x86_64-fp", "cpu-clock:u"));
    let ran = shell.fails(
        "symarc symbolize perf.data -o a.folded",
        0,
        &format!("named 0 of {samples} samples"),
    );
    let last = ran.err.lines().last().unwrap();
    assert!(
        last.starts_with(&format!("no name: {samples} samples in /mnt/walk-x86_64: ")),
        "{last}"
    );
    assert!(
        last.ends_with("give that build with --binary, --sysroot or --debug-dir")
            && ran.err.lines().count() == 2
    );
}

/// A pipe has no build ids.
#[test]
fn a_binary_without_a_build_id_is_said_to_go_unchecked() {
    let shell = shell_with("x86_64-pipe");
    let lacking = shell.run("symarc symbolize perf.data").err;
    assert!(lacking.ends_with("give that build with --binary or --sysroot\n"), "{lacking}");
    shell.fails(&format!("symarc symbolize perf.data {WALK}"), 0, "is taken unchecked");

    let with_id = shell_with("x86_64-fp").run(&format!("symarc symbolize perf.data {WALK}"));
    assert_eq!(with_id.err.lines().count(), 1, "{}", with_id.err);
}

#[rstest]
fn no_output_replaces_a_recording(
    #[values(
        "cp perf.data old",
        "gzip <perf.data >old",
        "cp conformance/samples/rocprofv3.json old",
        "iconv -t UTF-16 conformance/samples/rocprofv3.json >old",
        "cp conformance/recorded/kernel/lli.dump old",
        &format!("{PPROF} >old"),
        &format!("{PPROF} | gzip >old")
    )]
    making: &str,
    #[values(
        "extract binaries/plugin.so old --format json",
        "symbolize perf.data -o old --format folded"
    )]
    command: &str,
) {
    let shell = shell_with("x86_64-fp");
    shell.ok(making);
    let before = shell.0.read("old");
    shell.fails(&format!("symarc {command}"), 1, "old: replacing it would lose a recording");
    assert_eq!(shell.0.read("old"), before);
    assert_eq!(shell.run(&format!("symarc {command} --force")).status, 0);
    assert_ne!(shell.0.read("old"), before);
}

#[rstest]
fn our_own_pprof_is_no_recording(#[values("a.pb", "a.pb.gz")] output: &str) {
    let shell = shell_with("x86_64-fp");
    shell.fails(&format!("symarc symbolize perf.data -o {output}"), 0, "named 0 of");
    shell.fails(&format!("symarc symbolize perf.data {WALK} -o {output}"), 0, "named");
    assert!(shell.run(&format!("symarc symbolize {output} -o -")).out.contains("leaf;mix "));
}

#[rstest]
fn other_commands_send_a_recording_here(
    #[values("report {}", "convert {} a.xml", "convert --salvage - a.xml <{}", "lookup {} 0x10")]
    command: &str,
    #[values("perf.data", "conformance/samples/rocprofv3.json", "cpu.pprof")] recording: &str,
) {
    let line = format!("symarc {}", command.replace("{}", recording));
    let shell = shell_with("x86_64-fp");
    shell.ok(&format!("{PPROF} >cpu.pprof"));
    shell.fails(&line, 1, "and no symbols (`symarc symbolize` names them)");
}

#[test]
fn perfs_store_is_searched_by_default() {
    let shell = shell_with("x86_64-dwarf");
    let id = symarc::open(symarc_conformance::recorded("profiles/walk-x86_64"))
        .unwrap()
        .binary()
        .build_id
        .to_string();
    let (first, rest) = id.split_at(2);
    shell.ok(&format!(
        "install -D conformance/recorded/profiles/walk-x86_64 home/.debug/mnt/walk-x86_64/{id}/elf
        mkdir -p home/.debug/.build-id/{first}; ln -s ../../mnt/walk-x86_64/{id} home/.debug/.build-id/{first}/{rest}"
    ));
    let folded = shell.run("HOME=$PWD/home symarc symbolize perf.data -o - --no-cache").out;
    assert_eq!(folded, shell.run(&format!("symarc symbolize perf.data {WALK} -o -")).out);
    assert!(folded.contains(";_start;work;"));
}

#[test]
fn a_name_stays_text_in_a_flame_graph() {
    let shell = shell_with("x86_64-fp");
    let mut bytes = shell.0.read("perf.data");
    let at = (0..bytes.len())
        .find(|&at| bytes[at..].starts_with(b"walk-x86_64\0") && bytes[at - 1] != b'/');
    bytes[at.unwrap()..][..11].copy_from_slice(b"<b>&;\x01\xff 1 2");
    shell.0.write("<i>.data", bytes);
    let svg = shell.run(&format!("symarc symbolize '<i>.data' {WALK} --format svg")).out;
    assert!(
        svg.contains("<title>&lt;b&gt;&amp;:\\u{1}\\xff 1_2 (") && svg.contains("&lt;i&gt;.data"),
        "{svg}"
    );
    assert!(!svg.contains("<b>") && !svg.contains("<i>"));
}

#[test]
fn a_flame_graph_takes_any_unit_and_refuses_a_sum_that_overflows() {
    // By `profile.proto`: a sample type, a sample with the value `i64::MAX`, and the texts.
    let (kind, sample) =
        (b"\x0a\x04\x08\x01\x10\x02", b"\x12\x0a\x10\xff\xff\xff\xff\xff\xff\xff\xff\x7f");
    let (shell, texts) = (Shell::new(), "\x32\x00\x32\x01a\x32\x03\u{ffff}".as_bytes());
    shell.0.write("one.pb", [&kind[..], sample, texts].concat());
    let svg = shell.fails("symarc symbolize one.pb --format svg", 0, "named").out;
    assert!(svg.contains(r"\u{ffff}") && !svg.contains('\u{ffff}'), "{svg}");
    shell.0.write("three.pb", [&kind[..], &sample.repeat(3), texts].concat());
    shell.fails("symarc symbolize three.pb --format svg", 1, "whose sum exceeds 63 bits");
}

#[test]
fn a_cut_profile_needs_salvage() {
    let shell = shell_with("x86_64-dwarf");
    let line =
        format!("head -c 30000 perf.data >cut.data; symarc symbolize cut.data {WALK} -o a.folded");
    let ran = shell.fails(&line, 1, "error: cut.data: byte 30000: the file ends here");
    assert!(ran.err.contains("--salvage") && !shell.0.path("a.folded").exists());
    shell.fails(&format!("{line} --salvage"), 0, "only the samples before that are taken");
    assert!(sum(&shell.ok("cat a.folded")) > 20);
}

#[rstest]
#[case("perf.data -o a.txt", 2, "a.txt: its extension names no format")]
#[case("perf.data -o perf.data --format pprof", 1, "replacing it would lose an input")]
#[case("- -o perf.data --format folded <perf.data", 1, "replacing it would lose an input")]
#[case("perf.data --event cycles", 2, "has no event `cycles`, only cpu-clock:u")]
#[case("perf.data --kallsyms missing", 1, "missing: No such file")]
#[case("perf.data --kallsyms empty 3>empty", 1, "empty: it is neither an ELF file nor a list of")]
#[case("perf.data --jit-dir missing", 1, "missing: No such file")]
#[case("perf.data --binary /typo=binaries/plugin.so", 0, "no frame lies in /typo")]
#[case("- --binary /typo=binaries/plugin.so <<<text", 0, "no frame lies in /typo")]
#[case("empty.data 3>empty.data", 1, "empty.data: the file is empty")]
#[case("<(head -c 6 perf.data)", 1, "byte 6: the file ends inside its header")]
#[case("missing.data", 1, "missing.data: No such file")]
#[case("binaries/plugin.so", 1, "it is neither perf.data, pprof, rocprofv3's JSON nor text")]
#[case("archives/mesh.txt -o named.log", 2, "a log takes no --output")]
#[case("archives/causal-rocprofsys.json", 1, "it is a causal profile")]
#[case("archives/mesh.txt -o a.svg", 1, "a log goes to standard output")]
#[case("- <<<'\"Sample_Timestamp\",\"Exec_Mask\",\"Dispatch_Id\"'", 1, "CSV has no addresses")]
fn a_mistake_is_named(#[case] arguments: &str, #[case] status: i32, #[case] message: &str) {
    shell_with("x86_64-fp").fails(&format!("symarc symbolize {arguments}"), status, message);
}

#[rstest]
#[case("symbolize -")]
#[case("llvm-symbolizer --filter-markup")]
fn a_running_programs_log_flows(#[case] arguments: &str) {
    let shell = Shell::new();
    let mut command = shell.command(&format!("timeout 60 symarc {arguments} 2>/dev/null"));
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    let mut lines = BufReader::new(output).lines();
    for (line, expected) in
        [("{{{reset}}}\nstarting", "starting"), ("in {{{symbol:_Z1fv}}}", "in f()")]
    {
        writeln!(input, "{line}").unwrap();
        assert_eq!(lines.next().unwrap().unwrap(), expected);
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}
