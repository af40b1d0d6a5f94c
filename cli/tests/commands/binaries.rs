//! extract, find and check.

use serde_json::json;

use crate::shell::Shell;

#[test]
fn extract_with_rocprof_writes_the_cpps_file() {
    let line = "symarc extract --rocprof binaries/saxpy-gfx90a.hsaco - | cmp - binaries/expected/saxpy-gfx90a.hsaco.json";
    Shell::new().fails(line, 0, "note: class version 0 drops");
}

#[test]
fn extract_takes_filters_and_leaves_things_out() {
    let shell = Shell::new();
    let extracted = |flags| {
        shell.json(&format!("symarc extract binaries/ledger-gcc-O2 - {flags}"))["symbols"].take()
    };
    let reserve = extracted("--function-scope '^reserve$' --no-lines --no-inlines");
    assert_eq!(reserve.as_array().unwrap().len(), 1);
    assert_eq!(
        [&reserve[0]["func"], &reserve[0]["dwarf_info"], &reserve[0]["inlines"]],
        [&json!("reserve"), &json!([]), &json!([])]
    );
    assert_eq!(
        extracted("--function-scope '^main$' --remap /project=/src")[0]["file"],
        "/src/ledger.c"
    );
    shell.fails(
        "symarc extract binaries/ledger-gcc-O2 - --binary-exclude ledger",
        0,
        "note: the table has no symbols",
    );
}

#[test]
fn find_gives_each_plugin_its_own_address() {
    let shell = Shell::new();
    for plugin in ["plugin.so", "plugin-shifted.so"] {
        let recorded =
            shell.ok(&format!("grep plugin_attach binaries/expected/{plugin}.tsv | cut -f 1"));
        let found = shell.json(&format!("symarc find binaries/{plugin} plugin_attach --json"));
        assert_eq!(
            found[0]["address"]["low"],
            format!("{:#x}", recorded.trim().parse::<u64>().unwrap())
        );
    }
}

#[test]
fn find_takes_a_name_or_a_line_and_fails_on_neither() {
    let shell = Shell::new();
    for query in ["floor_to", "align.h:5", "/project/align.h:5:26"] {
        let found = shell.ok(&format!("symarc find binaries/ledger-gcc-O2 {query}"));
        assert!(found.contains(" floor_to inlined into reserve at /project/"), "{found}");
    }
    shell.fails("symarc find binaries/ledger-gcc-O2 floor", 1, "no function or variable `floor`");
    shell.fails("symarc find binaries/ledger-gcc-O2 align.h:1", 1, "no code for `align.h:1`");
}

#[test]
fn check_accepts_the_own_binary_and_calls_another_stale() {
    let shell = Shell::new();
    shell.ok("symarc extract binaries/plugin.so saved.bincode; symarc convert saved.bincode saved.symidx");
    for (saved, by) in [
        ("saved.bincode", "build id"),
        ("saved.symidx", "build id"),
        ("binaries/expected/plugin.so.json", "ranges"),
    ] {
        let printed = shell.ok(&format!("symarc check {saved} --binary binaries/plugin.so"));
        assert_eq!(printed, format!("{saved}: intact; belongs to binaries/plugin.so, by {by}\n"));
        let ran = shell.fails(
            &format!("symarc check {saved} --binary binaries/plugin-shifted.so"),
            1,
            "",
        );
        assert_eq!(
            ran.out,
            format!(
                "{saved}: intact; stale: does not belong to binaries/plugin-shifted.so, by {by}\n"
            )
        );
    }
    shell.fails(
        "printf x | dd of=saved.symidx bs=1 seek=200 conv=notrunc; symarc check saved.symidx",
        1,
        "checksum",
    );
}

#[test]
fn info_lists_gpu_code_and_gpu_picks_it() {
    let shell = Shell::new();
    let objects =
        shell.json("symarc info gpu/libsaxpy-compressed.so --json")["code_objects"].take();
    assert_eq!([&objects[0]["gpu"], &objects[1]["gpu"]], ["gfx1030", "gfx90a"]);
    assert_eq!(
        shell.json("symarc info gpu/libsaxpy.so --gpu gfx90a --json")["architecture"],
        "amdgcn"
    );
    shell.fails("symarc list gpu/libsaxpy.so --gpu gfx942", 1, "it has gfx1030, gfx90a");
}
