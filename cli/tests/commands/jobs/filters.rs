//! Filters and `--remap` on profiles, in `merge` and in `diff`.

use rstest::rstest;
use serde_json::Value;
use symarc_conformance::bytes_of;

use crate::shell::Shell;

/// Without class versions, which move to whichever object comes first.
fn bare(mut value: Value) -> Value {
    match &mut value {
        Value::Object(entries) => {
            entries.shift_remove("cereal_class_version");
            entries.values_mut().for_each(|entry| *entry = bare(entry.take()));
        }
        Value::Array(items) => items.iter_mut().for_each(|item| *item = bare(item.take())),
        _ => {}
    }
    value
}

fn has(info: &Value, key: &str, part: &str) -> bool {
    info[key].as_str().unwrap().contains(part)
}

#[rstest]
#[case("--function-scope 'Grid<.*add'", |info: &Value| has(info, "dfunc", "::add("))]
#[case("--function-exclude __normal_iterator", |info: &Value| !has(info, "dfunc", "__normal_iterator"))]
#[case(r"--source-scope 'mesh\.cpp:21$'", |info: &Value| info["line"] == 21)]
#[case("--source-exclude ^/sysroot", |info: &Value| has(info, "file", "/project/"))]
fn a_profile_keeps_the_experiments_and_samples_that_pass(
    #[values("rocprofsys", "omnitrace-1.8")] layout: &str,
    #[case] flags: &str,
    #[case] passes: fn(&Value) -> bool,
) {
    let name = format!("archives/causal-{layout}.json");
    let whole = bare(serde_json::from_slice(&bytes_of(&name)).unwrap());
    let mut expected = whole.clone();
    let root = expected.as_object_mut().unwrap().values_mut().next().unwrap();
    for record in root["causal"]["records"].as_array_mut().unwrap() {
        record["experiments"]
            .as_array_mut()
            .unwrap()
            .retain(|each| passes(&each["selection"]["info"]));
        record["samples"].as_array_mut().unwrap().retain(|each| passes(&each["info"]));
    }
    assert!(expected != whole && expected.to_string().contains("virtual_speedup"));
    assert_eq!(bare(Shell::new().json(&format!("symarc merge {name} -o - {flags}"))), expected);
}

#[test]
fn the_binary_scope_goes_by_the_modules_that_a_profile_names() {
    let shell = Shell::new();
    // The second run is of another program.
    shell.ok("awk '/^    }/ { n++ } n { sub(\"/samples/app\", \"/samples/other\") } 1' archives/causal-rocprofsys.json >two.json");
    let kept = shell.json("symarc convert two.json - --binary-scope other$");
    let records = &kept["rocprofsys"]["causal"]["records"];
    for list in ["experiments", "samples"] {
        assert_eq!([0, 1].map(|record| records[record][list].as_array().unwrap().len()), [0, 4]);
    }
    let line = "symarc convert archives/causal-omnitrace-1.8.json a.json --binary-scope other";
    shell.fails(line, 0, "no module for 16 of its experiments and samples");
}

#[rstest]
fn remap_replaces_each_source_path_of_an_archive(
    #[values("mesh", "causal-rocprofsys", "causal-omnitrace-1.8")] name: &str,
) {
    Shell::new().ok(&format!(
        "symarc convert archives/{name}.json a.json --remap /proj=/wrong --remap /project/=/src --remap /sysroot=/usr
        sed 's|/project/|/src/|; s|/sysroot/|/usr/|' archives/{name}.json | cmp - a.json"
    ));
}

#[rstest]
fn remap_on_a_saved_table_is_remap_on_its_binary(#[values("bincode", "sym", "gsym")] format: &str) {
    let shell = Shell::new();
    let [saved, extracted] = ["", "--remap /project=/src"].map(|flag| {
        shell.ok(&format!("symarc extract binaries/ledger-gcc-O2 a.{format} {flag} 2>notes"));
        let later = if flag.is_empty() { "--remap /project=/src" } else { "" };
        shell.ok(&format!(
            "symarc lookup a.{format} 21f4 {later}
            symarc convert a.{format} b.sym {later} 2>notes; symarc lookup b.sym 21f4"
        ))
    });
    assert!(
        saved == extracted && saved.contains("/src/align.h") && !saved.contains("/project"),
        "{saved}"
    );
}

#[test]
fn merge_says_when_root_keys_differ() {
    let shell = Shell::new();
    shell.ok("sed '/startup_time/s/8/1/' archives/causal-rocprofsys.json >first.json
        sed '/startup_time/s/8/3/' archives/causal-omnitrace-1.10.xml >third.xml");
    let line = "symarc merge first.json archives/causal-omnitrace-1.10.json third.xml -o a.json";
    assert_eq!(
        shell.fails(line, 0, "").err,
        "warning: archives/causal-omnitrace-1.10.json: its root key is `omnitrace`, \
         but all records go under the first input's, `rocprofsys`\n"
    );
    assert_eq!(
        shell.json("cat a.json")["rocprofsys"]["causal"]["records"].as_array().unwrap().len(),
        6
    );
}

#[test]
fn merge_takes_the_symbols_of_profiles_of_any_layout() {
    let shell = Shell::new();
    let line = "symarc merge archives/causal-{rocprofsys,omnitrace-1.8}.json -o - --symbols-only --function-scope ::add";
    let table: Value = serde_json::from_str(&shell.fails(line, 0, "sampled frames").out).unwrap();
    let symbols = table["symbols"].as_array().unwrap();
    assert!(!symbols.is_empty() && symbols.iter().all(|each| has(each, "dfunc", "::add(")));
}

#[rstest]
#[case("", 1, 4)]
#[case("--function-scope warm_up", 1, 1)]
#[case("--function-exclude 'plugin|_fini'", 0, 0)]
#[case("--function-exclude warm_up", 1, 3)]
fn diff_compares_what_passes(#[case] flags: &str, #[case] status: i32, #[case] changes: usize) {
    let shell = Shell::new();
    let line = format!("symarc diff binaries/plugin.so binaries/plugin-shifted.so {flags}");
    let ran = shell.fails(&format!("{line} --exit-code"), status, "");
    assert_eq!((ran.out.lines().count(), ran.out.as_str()), (changes, shell.ok(&line).as_str()));
}

#[rstest]
// Class version 0 has only what is inlined at a first byte, and this function is not.
#[case("floor_to", "keep none of its symbols")]
#[case("^reserve$", "")]
fn a_filter_makes_no_difference_between_conventions(#[case] function: &str, #[case] warning: &str) {
    let line = format!(
        "symarc extract binaries/ledger-gcc-O2 a.json --class-version 0 2>note
        symarc diff a.json binaries/ledger-gcc-O2 --exit-code --function-scope '{function}'"
    );
    let ran = Shell::new().fails(&line, 0, warning);
    assert_eq!(ran.err.lines().count(), warning.lines().count());
}

#[rstest]
#[case("--function-scope mian", "keep none of its")]
#[case("--source-scope mian", "keep none of its")]
#[case("--binary-scope mian", "keep none of its")]
#[case("--function-exclude mian", "the filter `mian` matches nothing")]
#[case("--source-exclude mian --function-scope 'main|add'", "the filter `mian` matches nothing")]
#[case("--binary-exclude mian", "the filter `mian` matches nothing")]
fn a_filter_that_matches_nothing_says_so(
    #[case] flags: &str,
    #[case] message: &str,
    #[values(
        "list binaries/ledger-gcc-O2",
        "extract binaries/ledger-gcc-O2 a.symidx",
        "diff binaries/plugin.so binaries/ledger-gcc-O2",
        "convert archives/causal-rocprofsys.json a.xml",
        "export binaries/plugin.so binaries/ledger-gcc-O2 --table rows -o a.csv"
    )]
    command: &str,
) {
    Shell::new().fails(&format!("symarc {command} {flags}"), 0, message);
}

#[test]
fn among_many_inputs_one_match_is_enough() {
    let shell = Shell::new();
    let export =
        "symarc export binaries/{plugin.so,ledger-gcc-O2,plugin-shifted.so} --table rows -o a.csv";
    shell.ok(&format!("{export} --function-exclude floor_to --source-exclude 'ledger.c:18$'"));
    assert_eq!(
        shell.fails(&format!("{export} --function-exclude mian"), 0, "").err.lines().count(),
        1
    );
}
