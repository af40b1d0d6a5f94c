//! lookup.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use rstest::rstest;
use serde_json::json;
use symarc::{AddressRange, Convention, Index, Symbol, SymbolTable};
use symarc_conformance::recorded_answers;

use crate::shell::Shell;

/// llvm-symbolizer's text at every byte of a binary, and those addresses.
pub(crate) fn recorded_text(binary: &str) -> (String, String) {
    let spell = |(address, frames): (u64, symarc_conformance::Answer)| {
        let frames = frames.iter().map(|(function, place)| format!("{function}\n{place}\n"));
        (String::from_iter(frames) + "\n", format!("{address:#x}\n"))
    };
    recorded_answers(binary).into_iter().map(spell).unzip()
}

#[rstest]
#[case("binaries/mesh-clang-O2", "mesh-clang-O2")]
#[case("gpu/libsaxpy-compressed.so --gpu gfx1030", "libsaxpy-compressed.so.gfx1030")]
fn the_text_is_llvm_symbolizers(#[case] source: &str, #[case] recording: &str) {
    let (shell, (expected, addresses)) = (Shell::new(), recorded_text(recording));
    shell.0.write("addresses", addresses);
    assert!(shell.ok(&format!("symarc lookup {source} --no-demangle <addresses")) == expected);
}

const TABLE: &str = "conformance/frozen/1/table.symidx";
const STEP: &str = "step\n/src/step.h:20:0\nsolve(double*, int)\n/src/solver.cpp:13:14\n\n";
const NOTHING: &str = "??\n??:0:0\n\n";

#[rstest]
#[case::plain("0x100a\n0x100b\n".into())]
#[case::typed("\n  100A \n\n0X100b".into())]
#[case::windows("\u{feff}0x100a\r\n\r\n0x000000000000100B\r\n".into())]
#[case::old_mac("0x100a\r0x100b\r".into())]
#[case::powershell("\u{feff}100a\r\n100b\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect())]
fn addresses_are_taken_as_people_save_them(#[case] list: Vec<u8>) {
    let shell = Shell::new();
    shell.0.write("addresses", list);
    assert_eq!(shell.ok(&format!("symarc lookup {TABLE} <addresses")), STEP.repeat(2));
}

#[test]
fn a_bad_line_is_an_error_that_keeps_the_answers_in_step() {
    let line = format!("printf '100a\\nmain\\n100a\\n' | symarc lookup {TABLE}");
    let ran = Shell::new().fails(
        &line,
        1,
        "<stdin>:2: expected an address of up to 64 bits in hex, found `main`",
    );
    assert_eq!(ran.out, [STEP, NOTHING, STEP].concat());
}

#[test]
fn a_bad_line_is_counted_alike_for_any_line_end() {
    let line = format!(r"printf '100a\r\n\r\n100a\rmain\r\n' | symarc lookup {TABLE}");
    Shell::new().fails(&line, 1, "<stdin>:4: expected an address");
}

#[test]
fn a_line_without_end_is_refused() {
    let line = format!("timeout 60 symarc lookup {TABLE} </dev/zero");
    Shell::new().fails(&line, 1, "<stdin>:1: expected an address, found a line of more than 1 MiB");
}

#[test]
fn many_addresses_are_answered_when_no_thread_can_be_started() {
    let (shell, (expected, addresses)) = (Shell::new(), recorded_text("mesh-clang-O2"));
    shell.0.write("addresses", addresses);
    shell.ok("symarc extract binaries/mesh-clang-O2 mesh.symidx 2>/dev/null");
    // No system can give a thread a stack of an exbibyte.
    let line = "RUST_MIN_STACK=$((1 << 60)) symarc lookup mesh.symidx --no-demangle <addresses";
    assert!(shell.ok(line) == expected);
}

#[test]
fn a_binary_is_read_when_no_thread_can_be_started() {
    let (shell, (expected, addresses)) = (Shell::new(), recorded_text("mesh-clang-O2"));
    shell.0.write("addresses", addresses);
    let flags = "--threads 4 --no-cache --no-demangle";
    let line = format!(
        "RUST_MIN_STACK=$((1 << 60)) symarc lookup binaries/mesh-clang-O2 {flags} <addresses"
    );
    assert!(shell.ok(&line) == expected);
}

/// Each of the first answers comes from an index of its own, which may lie where the last one did.
#[test]
fn a_pipe_gets_the_same_answers_before_and_after_the_whole_index_is_built() {
    let (shell, (text, addresses)) = (Shell::new(), recorded_text("mesh-clang-O2"));
    let some = Vec::from_iter(addresses.lines().zip(text.split_inclusive("\n\n")).step_by(41));
    shell.0.write(
        "addresses",
        String::from_iter(some.iter().map(|(address, _)| format!("{address}\n"))),
    );
    let script = r#"coproc symarc lookup binaries/mesh-clang-O2 --no-cache --no-demangle
        while read -r address; do
            echo $address >&${COPROC[1]}
            while read -r line <&${COPROC[0]}; echo "$line"; [ -n "$line" ]; do :; done
        done <addresses"#;
    assert!(some.len() > 10);
    assert_eq!(shell.ok(script), String::from_iter(some.iter().map(|(_, answer)| *answer)));
}

#[rstest]
#[case::quote(b"\"", "\"", r#"\""#)]
#[case::backslash(b"\\", r"\", r"\\")]
#[case::newline(b"\n", r"\n", r"\n")]
#[case::delete(b"\x7f", r"\u{7f}", r"\u007f")]
#[case::accent("é".as_bytes(), "é", "é")]
#[case::direction("\u{202e}".as_bytes(), r"\u{202e}", r"\u202e")]
#[case::not_utf8(b"\xe9", r"\xe9", r"\\xe9")]
fn a_byte_is_escaped_wherever_it_is_in_a_name(
    #[case] bytes: &[u8],
    #[case] in_text: &str,
    #[case] in_json: &str,
) {
    let shell = Shell::new();
    let (mut symbols, mut addresses) = (Vec::new(), String::new());
    let (mut text, mut json) = (String::new(), String::new());
    for (address, (before, after)) in (1..).zip([(0, 0), (3, 3), (0, 40), (20, 20), (40, 0)]) {
        let (before, after) = ("a".repeat(before), "z".repeat(after));
        let name = [before.as_bytes(), bytes, after.as_bytes()].concat();
        symbols.push(Symbol::new(&name[..], AddressRange { low: address, high: address + 1 }));
        addresses += &format!(" {address}");
        text += &format!("{before}{in_text}{after}\n??:0:0\n\n");
        let name = format!("{before}{in_json}{after}");
        json += &format!(r#"{{"address":"0x{address}","module":null,"frames":[{{"#);
        json += &format!(r#""function":"{name}","mangled":"{name}","#);
        json +=
            r#""file":"","line":0,"column":0,"inlined":false,"start_line":0,"discriminator":0}],"#;
        json += &format!(r#""symbol":{{"start":"0x{address}","size":1}},"build_id":null,"#);
        json += "\"file_offset\":null,\"reason\":null,\"error\":null}\n";
    }
    let index = Index::build(&SymbolTable::new(Convention::Symarc, symbols)).unwrap();
    shell.0.write("names.symidx", index.as_bytes());
    assert_eq!(shell.ok(&format!("symarc lookup names.symidx {addresses}")), text);
    assert_eq!(shell.ok(&format!("symarc lookup names.symidx --json {addresses}")), json);
}

#[test]
fn a_binary_may_lie_below_the_address_that_it_was_linked_for() {
    let line = format!("symarc lookup {TABLE} --load-address 0xfffffffffffff000 0xa");
    assert_eq!(Shell::new().ok(&line), STEP);
}

#[test]
fn the_status_says_whether_anything_was_found() {
    let shell = Shell::new();
    assert_eq!(shell.ok(&format!("symarc lookup {TABLE} 1 100a")), [NOTHING, STEP].concat());
    assert_eq!(shell.fails(&format!("symarc lookup {TABLE} 1"), 1, "--load-address").out, NOTHING);
    assert_eq!(shell.ok(&format!("symarc lookup {TABLE} </dev/null")), "");
}

#[test]
fn load_and_return_addresses_are_undone() {
    let shell = Shell::new();
    // `step` ends at 0x1018.
    assert_eq!(
        shell.ok(&format!(
            "symarc lookup {TABLE} --load-address 0x500000 --return-address 0x501018"
        )),
        STEP
    );
    // Version 1 of the index has no start lines for frames, and no segments.
    assert_eq!(
        shell.json(&format!("symarc lookup {TABLE} --json 0x1000")),
        json!({"address": "0x1000", "module": null, "frames": [{
            "function": "solve(double*, int)", "mangled": "_Z5solvePdi", "file": "/src/solver.cpp",
            "line": 15, "column": 16, "inlined": false, "start_line": 0, "discriminator": 0,
        }], "symbol": {"start": "0x1000", "size": 64}, "build_id": "00ff", "file_offset": null,
        "reason": null, "error": null})
    );
}

#[test]
fn each_line_is_answered_as_it_arrives() {
    let shell = Shell::new();
    // Should an answer be held back, the limit ends the test with a failure and not a hang.
    let mut command = shell.command(&format!("timeout 60 symarc lookup {TABLE}"));
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    for (line, expected) in [("0\n", NOTHING), ("100a\n", STEP), ("100b\n\n", STEP)] {
        child.stdin.as_ref().unwrap().write_all(line.as_bytes()).unwrap();
        assert_eq!(
            String::from_iter(
                answers.by_ref().take(expected.lines().count()).map(|line| line.unwrap() + "\n")
            ),
            expected
        );
    }
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_process_is_given_by_its_id_or_by_its_saved_maps() {
    fn sampled() {}
    let (shell, pid, address) = (Shell::new(), std::process::id(), sampled as fn());
    shell.ok(&format!("cat /proc/{pid}/maps >saved.maps"));
    for process in [format!("--pid {pid}"), "--maps saved.maps".to_owned()] {
        let answer = shell.json(&format!("symarc lookup {process} --json {address:p}"));
        assert!(
            answer["frames"][0]["function"].as_str().unwrap().ends_with("::sampled"),
            "{answer}"
        );
        assert_eq!(answer["module"], std::env::current_exe().unwrap().to_str().unwrap());
    }
}

#[test]
#[ignore = "needs gcc"]
fn a_library_that_takes_anothers_place_is_noticed_on_a_pipe() {
    let shell = Shell::new();
    shell.0.write(
        "host.c",
        r#"#include <dlfcn.h>
        #include <stdio.h>
        int main(void) {
            for (char path[99]; scanf("%98s", path) == 1;) {
                static void* library;
                if (library) dlclose(library);
                printf("%p\n", dlsym(library = dlopen(path, RTLD_NOW), "plugin_attach"));
                fflush(stdout);
            }
        }"#,
    );
    let printed = shell.ok(
        r#"gcc host.c -o host; mkfifo paths addresses answers
        ./host <paths >addresses & host=$!
        exec 3>paths; timeout 60 symarc lookup --pid $host --json <addresses >answers 3>&- &
        exec 4<answers
        for plugin in plugin.so plugin-shifted.so; do echo binaries/$plugin >&3; read -r answer <&4; echo "$answer"; done"#,
    );
    let answers = Vec::from_iter(
        printed.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap()),
    );
    assert_eq!([0, 1].map(|turn| &answers[turn]["frames"][0]["function"]), ["plugin_attach"; 2]);
    assert!(answers[1]["module"].as_str().unwrap().ends_with("plugin-shifted.so"));
}
