//! Other tools' symbol files and compressed files, from the command line.

use rstest::rstest;

use crate::shell::Shell;

const BINARY: &str = "binaries/mesh-gcc-O2";
const HEAVIEST: &str = "_ZN4mesh8heaviestERKNS_4GridINS_4CellEEE";

/// Each case makes a file without an extension, in which `HEAVIEST` starts at 0x12d0.
#[rstest]
#[case("cp conformance/recorded/other-formats/mesh-gcc-O2.gsym file", "gsym")]
#[case("cp conformance/recorded/other-formats/mesh-gcc-O2.v9.symc file", "symcache")]
#[case("symarc extract $BINARY file --format sym 2>/dev/null", "breakpad")]
#[case("symarc extract $BINARY file --format gsym.xz 2>/dev/null", "gsym")]
#[case("symarc extract $BINARY file --format bincode.zst", "bincode")]
#[case("printf '00000000000012d0 0000000000000040 T %s\\r\\n' $HEAVIEST >file", "name list")]
#[case("printf '12d0 40 %s\\n' $HEAVIEST >file", "name list")]
fn each_format_is_a_source_for_every_command(#[case] make: &str, #[case] format: &str) {
    let shell = Shell::new();
    shell.ok(&format!("BINARY={BINARY} HEAVIEST={HEAVIEST}; {make}"));
    assert_eq!(shell.json("symarc info file --json")["format"], format);
    for command in [
        "symarc lookup file 0x1300",
        "cat file | symarc lookup - 0x1300",
        "symarc list file",
        "symarc find file mesh::heaviest",
        "symarc export file --table symbols -o -",
        "symarc convert file a.json 2>/dev/null && symarc list a.json",
        "symarc merge file file -o b.json 2>/dev/null && symarc list b.json",
        "symarc convert file a.sym.gz 2>/dev/null && symarc lookup a.sym.gz 0x1300",
    ] {
        assert!(shell.ok(command).contains("mesh::heaviest("), "{command}");
    }
    shell.ok("symarc diff file a.json --exit-code");
    assert!(shell.ok(&format!("symarc check file --binary {BINARY}")).contains("; belongs to"));
    assert_eq!(shell.run("symarc check file --binary binaries/mesh-clang-O2").status, 1);
}

#[test]
fn only_a_conversion_speaks_of_the_records_that_it_skips() {
    let shell = Shell::new();
    shell.ok("symarc lookup conformance/samples/mac.sym 0x1000");
    shell.fails("symarc convert conformance/samples/mac.sym a.json", 0, "unwind records");
}

#[test]
fn relative_addresses_are_warned_of_where_they_pass_for_the_binarys_own() {
    let shell = Shell::new();
    shell.ok("cp conformance/recorded/other-formats/ledger-gcc-O0-dwarf4.v9.symc a.symc
        cp binaries/ledger-gcc-O0-dwarf4 app; symarc extract app own.json
        printf '4022e4 44 main\\n' >perf.map; printf '22e4 44 main\\n' >equal.map");
    let message = "count from the binary's base address";
    for line in [
        "convert a.symc a.sym",
        "convert a.sym a.symidx",
        "convert a.sym based.gsym --base-address 0x400000",
        "merge a.sym own.json -o m.json",
        "list a.symc",
    ] {
        let ran = shell.run(&format!("symarc {line}"));
        assert!(ran.status == 0 && !ran.err.contains(message), "{line}: {ran:?}");
    }
    for line in [
        "convert a.symc a.gsym",
        "convert a.sym a.xml --class-version 0",
        "merge a.sym equal.map -o -",
    ] {
        shell.fails(&format!("symarc {line}"), 0, message);
    }
    shell.fails("symarc merge a.sym perf.map -o -", 1, "they differ in addressing");
    let ran = shell.fails("symarc check a.gsym based.gsym --binary app", 1, "1 of 2 inputs is bad");
    assert!(
        ran.out.starts_with("a.gsym: intact; stale: does not belong to app, by base address\n")
    );
    assert!(shell.ok("symarc lookup a.sym 0x4022e4 --base-address 400000").starts_with("main\n"));
    assert!(shell.ok("symarc list a.sym --base-address 400000").contains("4022e4"));
}

#[test]
fn a_merge_names_the_records_that_it_drops() {
    Shell::new().fails("symarc merge conformance/samples/mac.sym -o a.sym", 0, "unwind records");
}

#[test]
fn a_last_line_without_an_ending_has_a_warning() {
    let shell = Shell::new();
    shell.ok("printf 'MODULE Linux x86 0 a\\nFUNC 10 4 0 OutOfPr' >a.sym");
    shell.fails("symarc check a.sym", 0, "a.sym: its last line has no ending");
    shell.ok("printf 'ocess\\n ' >>a.sym; symarc check a.sym");
}

#[rstest]
fn a_compressed_archive_comes_back_byte_for_byte(#[values("gz", "zst", "xz")] last: &str) {
    let shell = Shell::new();
    shell.ok(&format!(
        "symarc convert archives/mesh.json - --format xml.{last} | symarc convert - back.json
         cmp back.json archives/mesh.json"
    ));
}

/// zstd gives only whole blocks, and this file has one.
#[rstest]
fn a_stream_that_is_cut_off_gives_its_good_bytes(#[values("gz", "xz")] last: &str) {
    let shell = Shell::new();
    shell.ok(&format!("head -c 2000 conformance/recorded/other-formats/mesh.min.json.{last} >cut"));
    shell.fails("symarc convert cut a.json", 1, "stream is cut off after 2000 bytes");
    shell.fails("symarc convert cut a.json --salvage", 0, "symbols");
    let [whole, salvaged] = ["archives/mesh.json", "a.json"]
        .map(|file| shell.json(&format!("cat {file}"))["symbols"].as_array().unwrap().clone());
    assert!(!salvaged.is_empty() && whole.starts_with(&salvaged), "{}", salvaged.len());
}
