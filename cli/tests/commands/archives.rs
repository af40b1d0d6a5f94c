//! convert, list, info, merge and diff.

use rstest::rstest;
use serde_json::json;

use crate::shell::Shell;

#[test]
fn a_profile_goes_through_every_format_and_back() {
    Shell::new().ok(
        "symarc convert archives/causal-omnitrace-1.8.json a.bincode
        symarc convert a.bincode a.MSGPACK
        symarc convert - - --format xml <a.MSGPACK | tee a.xml | symarc convert - b.json
        cmp a.xml archives/causal-omnitrace-1.8.xml; cmp b.json archives/causal-omnitrace-1.8.json",
    );
}

#[test]
fn a_file_converts_onto_itself_and_keeps_its_mode_and_its_links() {
    let shell = Shell::new();
    let mode = shell.ok("cp archives/mesh.json a.json; chmod 640 a.json; ln -s a.json link.json
        symarc convert a.json link.json --compact
        cmp a.json archives/mesh.min.json; test -L link.json; stat -c %a a.json");
    assert_eq!(mode, "640\n");
}

#[test]
fn the_stock_root_is_the_only_difference() {
    Shell::new().ok("symarc convert archives/mesh.json a.xml --xml-root cereal
        sed s/timemory_xml/cereal/ archives/mesh.xml | cmp - a.xml");
}

#[rstest]
#[case("project-sources", "--source-scope '^/project/'")]
#[case("no-library-functions", "--function-exclude '^(std|__gnu_cxx)::' --function-exclude ^_")]
#[case("one-line", r"--source-scope 'mesh\.cpp:28$' --source-scope 'no such file'")]
#[case("anchored-exclude", r"--source-exclude 'stl_vector\.h$'")]
fn filter_flags_give_the_recordings(#[case] name: &str, #[case] flags: &str) {
    Shell::new().ok(&format!(
        "symarc convert archives/mesh.json - --rocprof {flags} | cmp - scoped/{name}.json"
    ));
}

#[test]
fn class_version_0_says_what_it_drops() {
    let shell = Shell::new();
    shell.ok("symarc extract binaries/mesh-gcc-O2 a.json");
    assert_eq!(shell.json("symarc info a.json --json")["version"], 1);
    shell.fails(
        "symarc convert a.json a.json --class-version 0 --force",
        0,
        "note: class version 0 drops: the binary's",
    );
    assert_eq!(shell.json("symarc info a.json --json")["version"], 0);
}

#[test]
fn symbols_only_makes_a_table_of_a_profile() {
    let shell = Shell::new();
    let line = "symarc convert archives/causal-rocprofsys.json - --symbols-only";
    let table = shell.fails(line, 0, "leave out 8 sampled frames").out;
    let symbols = serde_json::from_str::<serde_json::Value>(&table).unwrap()["symbols"].take();
    let symbols = symbols.as_array().unwrap();
    assert!(!symbols.is_empty() && symbols.iter().all(|symbol| symbol["load_address"] == 0));
}

#[test]
fn the_listing_is_the_profilers() {
    // libbfd's mistakes all name the binary's own path; these are the lines of those symbols.
    let mistaken = r"-e '\[_start]' -e '\[data_start]' -e __bss_start -e DW.ref -e completed.0";
    Shell::new().ok(&format!(
        "symarc list --rocprof binaries/mesh-gcc-O2 | grep -v {mistaken} >ours
        grep -v {mistaken} archives/mesh.txt | diff - ours"
    ));
}

#[test]
fn list_and_info_describe_a_table() {
    let shell = Shell::new();
    let table = "conformance/frozen/1/table";
    assert_eq!(
        shell.ok(&format!("symarc list {table}.xml")).lines().nth(1).unwrap(),
        "0x0000000000001000       64 function weak          1      2  solve(double*, int)  at /src/solver.cpp:11"
    );
    assert_eq!(
        shell.json(&format!("symarc list {table}.symidx --json"))[0]["address"],
        json!({"low": "0x1000", "high": "0x1040"})
    );
    assert_eq!(
        shell.json(&format!("symarc info {table}.msgpack --json")),
        json!({
            "input": format!("{table}.msgpack"),
            "format": "msgpack", "version": 1, "document": "symbol table", "binary": "/bin/solver",
            "build_id": "00ff", "architecture": "x86_64", "convention": "symarc", "symbols": 1,
            "inlines": 1, "inline_calls": 1, "rows": 2, "code_objects": [],
        })
    );
}

#[test]
fn an_index_is_compressed_and_unpacked_as_it_is() {
    let shell = Shell::new();
    shell.ok("index=conformance/frozen/1/table.symidx
        symarc convert $index a.symidx.zst; symarc convert a.symidx.zst b.symidx; cmp b.symidx $index");
    let filtered = "symarc convert b.symidx c.symidx --function-exclude solve";
    shell.fails(filtered, 1, "an index does not convert back");
}

#[test]
fn merging_gives_each_symbol_once_and_each_run_once() {
    let shell = Shell::new();
    shell.ok("whole=binaries/expected/mesh-clang-O2.json
        symarc convert $whole part.xml --function-exclude '^_start$'
        symarc merge part.xml $whole -o a.json; cmp a.json $whole");
    let records =
        |file| shell.json(&format!("symarc info {file} --json"))["records"].as_u64().unwrap();
    shell.fails(
        "symarc merge archives/causal-rocprofsys.{json,xml} -o b.bincode",
        0,
        "left out 8 experiments and 8 samples",
    );
    assert_eq!(records("b.bincode"), records("archives/causal-rocprofsys.json"));
    shell.fails(
        "symarc merge a.json b.bincode -o c.json",
        1,
        "b.bincode: it does not go with the inputs before it: cannot merge",
    );
    assert!(!shell.0.path("c.json").exists());
}

#[test]
fn diff_goes_across_formats_and_builds() {
    let shell = Shell::new();
    shell.ok("symarc extract binaries/plugin.so a.symidx; symarc extract binaries/plugin.so a.xml");
    for same in ["a.symidx", "a.xml", "binaries/expected/plugin.so.json"] {
        assert_eq!(
            shell.ok(&format!("symarc diff {same} binaries/plugin.so | grep -c plugin_ || true")),
            "0\n"
        );
        let changes =
            shell.ok(&format!("symarc diff {same} binaries/plugin-shifted.so | grep plugin_"));
        let words =
            changes.lines().map(|line| Vec::from_iter(line.split_whitespace().take(2)).join(" "));
        assert_eq!(Vec::from_iter(words).pop().unwrap(), "added plugin_warm_up", "{changes}");
    }
    assert_eq!(
        shell.json("symarc diff archives/mesh.json archives/mesh.min.xml --json"),
        json!([])
    );
}

#[test]
fn a_bad_archive_gets_its_file_place_and_cause() {
    let shell = Shell::new();
    shell.ok("sed 's/\"line\": 11/\"line\": true/' conformance/frozen/1/table.json >a.json");
    let ran = shell.fails("symarc convert a.json b.xml", 1, "");
    assert_eq!(
        ran.err,
        "error: a.json:11:15: symbols[0].line: invalid type: boolean `true`, expected u32\n"
    );
    assert!(!shell.0.path("b.xml").exists());
}

#[test]
fn skipped_keys_are_told() {
    let line = r#"echo '{"symbols": [], "colour": 1}' | symarc convert - a.json"#;
    Shell::new().fails(line, 0, "warning: <stdin>: skipped the unknown key `colour`");
}

#[test]
#[ignore = "needs libstdc++"]
fn libstdcxx_gives_the_cpps_dfunc_and_is_not_let_run_away() {
    let shell = Shell::new();
    for binary in ["mesh-gcc-O2", "mesh-clang-O2", "ledger-gcc-O2"] {
        shell.ok(&format!(
            r#"expected=binaries/expected/{binary}.json
            sed 's/"dfunc"/"unknown"/' $expected | symarc --demangler libstdcxx convert - - 2>warning | cmp - $expected"#
        ));
    }

    let groups = "0123456789ABCDEFGHIJKLMN".chars().map(|k| format!("S_IS{k}_S{k}_E"));
    let by_references = format!("_Z1f1AIiiE{}", String::from_iter(groups));
    let by_members = format!("{}1a{}", "MFv".repeat(36), "Ei".repeat(36));
    let shown = |name: &str| {
        let rename =
            format!("sed 's/_Z5solvePdi/{name}/; /dfunc/d' conformance/frozen/1/table.json");
        let line = format!(
            "ulimit -t 5 -v 2000000; {rename} | symarc --demangler libstdcxx list - --json"
        );
        shell.json(&line)[0]["function"].as_str().unwrap().to_owned()
    };
    assert_eq!(shown(&by_references), by_references);
    for name in [format!("_Z1f{by_members}"), format!("_Z1fIXadL_Z1gEEEv{by_members}")] {
        assert!(shown(&name).len() < 1000);
    }
}

#[test]
fn scoped_parts_of_a_binary_merge_to_its_rows_and_inlines() {
    let shell = Shell::new();
    shell.ok(r"symarc extract binaries/ledger-gcc-O2 own.xml --source-scope 'ledger\.c'
        symarc extract binaries/ledger-gcc-O2 header.json --source-scope 'align\.h'
        symarc merge own.xml header.json -o merged.bincode");
    let [merged, whole] = ["merged.bincode", "binaries/ledger-gcc-O2"].map(|source| {
        shell.ok(&format!(
            "symarc list {source} | grep ' reserve '; symarc lookup {source} 21f4 220e"
        ))
    });
    assert_eq!(merged, whole);
}

#[test]
fn rocprof_filters_see_a_saved_table_as_they_see_its_binary() {
    let flags = "--rocprof --function-scope '^reserve$' 2>/dev/null";
    Shell::new().ok(&format!(
        "symarc extract binaries/ledger-gcc-O2 whole.bincode
        cmp <(symarc convert whole.bincode - {flags}) <(symarc extract binaries/ledger-gcc-O2 - {flags})"
    ));
}

#[rstest]
fn class_version_0_does_not_differ_from_its_binary(
    #[values("--rocprof", "--class-version 0")] flags: &str,
) {
    let printed = Shell::new().ok(&format!(
        "symarc extract binaries/ledger-gcc-O2 a.json {flags} 2>note
        symarc diff a.json binaries/ledger-gcc-O2; symarc diff binaries/ledger-gcc-O2 a.json"
    ));
    assert_eq!(printed, "");
}

#[test]
fn an_index_of_several_modules_has_the_addresses_of_the_process() {
    let shell = Shell::new();
    shell.ok(r#"sed '0,/"load_address": 0/s//"load_address": 4096/; s/"load_address": 0/"load_address": 8192/' archives/mesh.json >two.json"#);
    shell.fails("symarc lookup two.json 30e0", 0, "several load addresses");
    let expected = shell.ok("symarc lookup archives/mesh.json 10e0");
    assert_eq!(shell.ok("symarc lookup two.json --load-address 2000 30e0"), expected);
    shell.fails("symarc convert two.json two.symidx", 0, "several load addresses");
}

#[rstest]
fn an_open_descriptor_is_written_to_and_not_replaced(
    #[values("/dev/stdout", "/dev/fd/1")] name: &str,
) {
    Shell::new().ok(&format!(
        "echo precious >log; symarc convert archives/mesh.json {name} --format json >>log
        cat <(echo precious) archives/mesh.json | cmp - log"
    ));
}

#[test]
fn sampled_frames_are_looked_up_or_counted() {
    let shell = Shell::new();
    shell.ok("cp archives/causal-rocprofsys.json p.json; symarc convert p.json p.symidx");
    for source in ["p.json", "p.symidx"] {
        assert!(shell.ok(&format!("symarc lookup {source} 10e0")).contains("stl_vector.h:733"));
    }
    shell.ok("symarc check p.symidx --binary binaries/mesh-gcc-O2");
    shell.fails("symarc list p.json", 0, "leave out 8 sampled frames");
    shell.fails("symarc convert p.json s.json --symbols-only", 0, "leave out 8 sampled frames");

    // The last frame of the profile loses its module's address, which is the second run's.
    let module = 0x55d0_0094_a000_u64;
    shell.ok(&format!("tac p.json | sed '0,/{module}/s//0/' | tac >lost.json"));
    shell.fails("symarc lookup lost.json 10e0", 0, "leaves out 1 of 8 sampled frames");
    shell.fails("symarc convert lost.json lost.symidx", 0, "leaves out 1 of 8 sampled frames");
}

#[test]
fn filters_that_keep_no_experiment_get_a_warning() {
    let line = "symarc convert archives/causal-rocprofsys.json a.json --function-scope 'no(such)'";
    Shell::new().fails(line, 0, "keep none of its experiments");
}
