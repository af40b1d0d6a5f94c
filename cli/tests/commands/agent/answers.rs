//! All that `--json` says of an address, and naming it elsewhere by its build id.
//!
//! Places are llvm-symbolizer's; sizes, segments and build ids are readelf's.

use serde_json::{Value, json};

use crate::shell::Shell;

/// lld has put this one's code a page above its offset in the file.
const LEDGER_MAPS: &str = r#"cp binaries/ledger-clang-gc ledger
    printf '%s\n' "5000-6000 r--p 0 f0:02 41 $PWD/ledger" "6000-8000 r-xp 0 f0:02 41 $PWD/ledger" \
        '9000-a000 r-xp 0 f0:02 42 /no/such.so' >maps"#;
const LEDGER_ID: &str = "84cb6a34c2a386b5";

fn lines_of(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn an_answer_has_its_symbol_its_start_line_its_discriminator_and_its_build_id() {
    let line = "symarc lookup binaries/mesh-gcc-O2 --json --load-address 0x70000 0x71128";
    let expected = json!({
        "address": "0x71128",
        "module": null,
        "frames": [{
            "function": "main", "mangled": "main", "file": "/project/mesh.cpp", "line": 40,
            "column": 52, "inlined": false, "start_line": 38, "discriminator": 5,
        }],
        "symbol": {"start": "0x710f0", "size": 0xac},
        "build_id": "ea58bfce496dbfa3bf2c75cb8509d73d6a9539fd",
        "file_offset": "0x1128",
        "reason": null,
        "error": null,
    });
    assert_eq!(Shell::new().json(line), expected);
}

#[test]
fn each_empty_answer_has_its_reason() {
    let line =
        format!("{LEDGER_MAPS}; printf '%s\\n' 10 7fff 9000 zz | symarc lookup --maps maps --json");
    let answers = lines_of(&Shell::new().run(&line).out);
    let reasons = Vec::from_iter(answers.iter().map(|answer| answer["reason"].as_str().unwrap()));
    assert_eq!(reasons, ["no-module", "no-symbol", "unreadable", "not-an-address"]);
    assert_eq!(answers[1]["build_id"], LEDGER_ID);
    assert!(answers[2]["error"].as_str().unwrap().starts_with("/no/such.so: No such file"));
}

#[test]
fn what_is_located_here_is_named_elsewhere_by_its_build_id_and_offset() {
    let (here, elsewhere) = (Shell::new(), Shell::new());
    let (address, frames) = &symarc_conformance::recorded_answers("ledger-clang-gc")[200];
    let lookup = format!("symarc lookup --maps maps --locate {:x} 10", 0x5000 + address);
    let located = here.ok(&format!("{LEDGER_MAPS}; {lookup}"));
    let offset = format!("{:#x}", address - 0x1000);
    assert_eq!(located, format!("buildid:{LEDGER_ID} {offset}\n?? ??\n"));
    assert!(!here.0.path("cache").exists(), "locating reads no symbols");

    let as_json = lines_of(&here.ok(&format!("{lookup} --json")));
    assert_eq!([&as_json[0]["file_offset"], &as_json[1]["reason"]], [&offset, "no-module"]);

    let name = format!("symarc lookup --file-offset {}", located.lines().next().unwrap());
    elsewhere.fails(&name, 1, LEDGER_ID);
    let (folder, file) = LEDGER_ID.split_at(2);
    let binary = symarc_conformance::bytes_of("binaries/ledger-clang-gc");
    elsewhere.0.write(&format!("debug/.build-id/{folder}/{file}.debug"), binary);
    let expected =
        String::from_iter(frames.iter().map(|(name, place)| format!("{name}\n{place}\n")));
    assert_eq!(elsewhere.ok(&format!("{name} --debug-dir debug")), format!("{expected}\n"));
    // The cache has it now.
    assert_eq!(elsewhere.ok(&format!("rm -r debug; {name}")), format!("{expected}\n"));
}

#[test]
fn offsets_are_refused_where_the_segments_are_not_known() {
    let line = "symarc lookup conformance/frozen/1/table.symidx --file-offset 1000";
    Shell::new().fails(line, 1, "does not say where the binary's file is loaded");
}

#[test]
#[ignore = "needs objcopy"]
fn a_debug_file_without_a_link_is_found_by_the_binarys_name() {
    let shell = Shell::new();
    let lookup = "symarc lookup --maps maps 0x6800 --debug-dir debug";
    let unstripped = shell.ok(&format!("{LEDGER_MAPS}; mkdir debug; {lookup}"));
    assert!(unstripped.contains("/project/"), "{unstripped}");
    let split = "objcopy --only-keep-debug ledger debug/ledger.debug; strip ledger; touch maps";
    assert_eq!(shell.ok(&format!("{split}; {lookup}")), unstripped);

    let other = "objcopy --only-keep-debug binaries/ledger-gcc-O2 debug/ledger.debug";
    shell.fails(&format!("{other}; {lookup}"), 1, "belongs to another build");
}

#[test]
fn maps_that_have_lost_their_time_still_show_a_replaced_file() {
    let shell = Shell::new();
    shell.ok(r#"cp binaries/ledger-clang-gc ledger
        printf '6000-8000 r-xp 0 %x:%x %s %s\n' $(stat -c '%Hd %Ld %i' ledger) "$PWD/ledger" >maps"#);
    let lookup = "symarc lookup --maps - 0x6800 <maps";
    assert_eq!(shell.run(lookup).err, "");
    let rebuild = "cp ledger new; mv new ledger";
    shell.fails(&format!("{rebuild}; {lookup}"), 1, "it has another inode than in the maps");
}

#[test]
fn located_lines_of_several_binaries_are_named_in_order() {
    let shell = Shell::new();
    let mesh_id = "ea58bfce496dbfa3bf2c75cb8509d73d6a9539fd";
    let mut expected = Vec::new();
    for (name, id, offset) in
        [("ledger-clang-gc", LEDGER_ID, 0x800), ("mesh-gcc-O2", mesh_id, 0x1128)]
    {
        let binary = symarc_conformance::bytes_of(format!("binaries/{name}"));
        shell.0.write(&format!("debug/.build-id/{}/{}.debug", &id[..2], &id[2..]), binary);
        expected.push(
            shell.json(&format!("symarc lookup binaries/{name} --file-offset {offset:x} --json")),
        );
    }
    assert_eq!(expected[1]["frames"][0]["line"], 40);
    let ledger = format!("buildid:{LEDGER_ID} 0x800");
    let unknown = "buildid:00112233 0x10";
    let lines =
        format!("{ledger}\r\nbuildid:{mesh_id} 0x1128\n?? ??\n{unknown}\n\n{unknown}\n{ledger}");
    shell.0.write("located", lines);

    let ran =
        shell.fails("symarc lookup --file-offset --debug-dir debug --json <located", 0, "00112233");
    assert_eq!(ran.err.lines().count(), 1);
    let answers = lines_of(&ran.out);
    assert_eq!([&answers[0], &answers[1], &answers[5]], [&expected[0], &expected[1], &expected[0]]);
    let reasons = Vec::from_iter(answers[2..5].iter().map(|answer| &answer["reason"]));
    assert_eq!(reasons, ["not-an-address", "unreadable", "unreadable"]);

    shell.fails("echo 0x800 | symarc lookup --file-offset", 1, "<stdin>:1: expected `buildid:HEX");
}
