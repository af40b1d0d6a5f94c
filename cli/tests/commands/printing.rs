//! The exact text that scripts rely on, where the manual has no example of it.

use rstest::rstest;

use crate::shell::Shell;

#[rstest]
#[case::a_plt_stub(
    "symarc find binaries/ledger-gcc-O2 __cxa_finalize",
    "0x0000000000001030-0x0000000000001038 __cxa_finalize@plt"
)]
#[case::an_inlined_copy(
    "symarc find binaries/ledger-gcc-O2 floor_to | head -n 1",
    "0x00000000000021f4-0x00000000000021f6 floor_to inlined into reserve at /project/align.h:9"
)]
#[case::host_and_gpu_code(
    "symarc find gpu/libsaxpy.so saxpy",
    "0x00000000000080f0-0x00000000000080f8 saxpy(float, float const*, float*, int)
0x0000000000001b00-0x0000000000001c18 saxpy(float, float const*, float*, int) at /project/./saxpy.hip:14 (gpu gfx1030)
0x0000000000001b00-0x0000000000001be4 saxpy(float, float const*, float*, int) at /project/./saxpy.hip:14 (gpu gfx90a)"
)]
#[case::a_causal_profile(
    "symarc info archives/causal-rocprofsys.json | sed -n 4,8p",
    "profiler       rocprofsys
records        2
experiments    8
samples        8
convention     rocprof"
)]
#[case::a_kernel_module_and_a_gap(
    "symarc lookup conformance/samples/kallsyms.txt 0xffffffffc0001210 0xffffffff81000500",
    "ext4_sync\n[ext4]:0:0\n\n??\n??:0:0"
)]
#[case::a_pretty_request(
    r#"echo 'CODE "binaries/ledger-gcc-O2" 0x220e' | symarc llvm-symbolizer --pretty-print"#,
    "reserve at /project/ledger.c:10:1"
)]
#[case::a_cut_stream(
    "symarc convert archives/mesh.json a.json.xz; head -c 1000 a.json.xz | symarc check -",
    "error: <stdin>: the xz stream is cut off after 1000 bytes"
)]
#[case::find_as_json(
    "symarc find binaries/ledger-gcc-O2 ledger.c:10 --json",
    r#"[{"address":{"low":"0x220e","high":"0x220f"},"function":"reserve","mangled":"reserve","inlined_into":null,"file":"/project/ledger.c","line":10}]"#
)]
#[case::list_as_json(
    "symarc list binaries/ledger-gcc-O2 --function-scope '^main$' --json",
    r#"[{"address":{"low":"0x1040","high":"0x1078"},"load_address":"0x0","function":"main","mangled":"main","file":"/project/ledger.c","line":32,"kind":"function","binding":"global","visibility":"default","section":".text","inlines":0,"rows":12}]"#
)]
#[case::info_as_json(
    "symarc info archives/mesh.json --json",
    r#"{"input":"archives/mesh.json","format":"json","version":0,"document":"symbol table","binary":"","build_id":"","architecture":"","convention":"rocprof","symbols":16,"inlines":7,"inline_calls":0,"rows":261,"code_objects":[]}"#
)]
#[case::check_as_json(
    "head -c 300 archives/mesh.json > cut.json; symarc check cut.json --json 2> errors.txt",
    r#"{"intact":false,"stale":null,"by":null,"input":"cut.json","skipped":[],"error":{"kind":"truncated","message":"cut.json:20:2: symbols[1].address: the file ends too soon","line":20,"column":2,"byte":null,"field":"symbols[1].address"}}"#
)]
#[case::diff_as_json(
    "symarc diff binaries/plugin.so binaries/plugin-shifted.so --function-scope attach --json",
    r#"[{"change":"moved","function":"plugin_attach","mangled":"plugin_attach","old":{"low":"0x1100","high":"0x1106"},"new":{"low":"0x1130","high":"0x1136"},"fields":[]}]"#
)]
#[case::a_finding_as_json(
    "symarc fuzz reader --out found --count 3 --format json --layout table --json -- true",
    r#"{"files":3,"compared":0,"findings":[{"file":"accepted-cut.json","format":"json","kind":"broken","layout":"table","verdict":"refuse","reason":"the file is cut off","field":null,"features":["empty-list","cut"],"problem":"accepted","cause":["cut"],"detail":"it took the file","count":1,"first_number":2}]}"#
)]
fn a_command_prints(#[case] command: &str, #[case] expected: &str) {
    assert_eq!(Shell::new().run(&format!("exec 2>&1; {command}")).out.trim_end(), expected);
}
