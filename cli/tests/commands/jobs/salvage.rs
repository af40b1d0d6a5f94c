//! `--salvage` on the command line, and inside compressed streams.

use rstest::rstest;

use crate::shell::Shell;

#[test]
fn every_reader_salvages_only_when_asked() {
    let shell = Shell::new();
    shell.ok("head -c 20000 archives/mesh.json >cut.json");
    let whole = shell.ok("grep -c '^  }' cut.json");
    let told = format!("cut.json: it is cut off; salvaged {} whole symbols", whole.trim());
    let commands = [
        "convert cut.json a.xml",
        "list cut.json",
        "info cut.json",
        "lookup cut.json 10e0",
        "diff cut.json archives/mesh.json",
        "export cut.json --table rows -o -",
    ];
    for command in commands {
        shell.fails(&format!("symarc {command}"), 1, "the file ends too soon\n");
        shell.fails(&format!("symarc {command} --salvage"), 0, &told);
    }
    assert_eq!(shell.fails("symarc check cut.json --salvage", 1, &told).out, "cut.json: damaged\n");
    shell.ok("symarc convert archives/mesh.json - --salvage | cmp - archives/mesh.json");
}

#[rstest]
#[case("gzip", 2000)]
#[case("xz", 100)]
#[case("zstd", 8)]
#[ignore = "needs gzip, xz-utils and zstd"]
fn a_cut_off_stream_gives_the_records_that_its_tool_gets_out(
    #[case] tool: &str,
    #[case] lost_bytes: usize,
) {
    let shell = Shell::new();
    // zstd gives out whole blocks of 128 KiB only, so the text has to fill several.
    shell.ok(&format!(
        "for run in {{1..7}}; do sed /startup_time/s/8/$run/ archives/causal-rocprofsys.json >$run.json; done
        symarc merge ?.json -o text.json; {tool} <text.json >whole"
    ));
    let (whole, text) = (shell.0.read("whole"), shell.ok("cat text.json"));
    const RECORD_END: &str = "\n    }";
    let mut counts = Vec::new();
    for cut in [whole.len() - lost_bytes, whole.len() - 1] {
        shell.0.write("cut", &whole[..cut]);
        let ran = shell.fails("symarc convert cut - --salvage", 0, "it is cut off");
        // A record that is cut comes out with an end too.
        let cut_records = usize::from(ran.err.contains("of the next"));
        let mut ends = Vec::from_iter(ran.out.match_indices(RECORD_END).map(|(at, _)| at));
        ends.truncate(ends.len() - cut_records);
        let count = ends.len();
        assert!(ran.err.contains(&format!("salvaged {count} whole record")), "{}", ran.err);
        assert!(text.starts_with(&ran.out[..ends[count - 1]]));
        // Our xz decoder leaves the last few bytes of its input alone.
        let by_tool = shell.run(&format!("head -c -32 cut | {tool} -dc")).out;
        assert!(count >= by_tool.matches(RECORD_END).count());
        counts.push(count);
    }
    assert!(counts[0] < 14 && counts[1] == 14, "{counts:?}");
    shell.fails("symarc check cut", 1, "stream is cut off");
    shell.fails("head -c 20 whole | symarc check - --salvage", 1, "stream is cut off");
}

#[rstest]
fn a_profile_of_one_run_keeps_what_is_whole(#[values("json", "xml")] format: &str) {
    let shell = Shell::new();
    // The recording's first record has four experiments, and then its `runtime`.
    shell.ok(&format!("sed /runtime/q archives/causal-rocprofsys.{format} >cut"));
    let told = "cut: it is cut off; salvaged 4 experiments and 0 samples of its record\n";
    let ran = shell.fails("symarc export cut --salvage --table experiments -o -", 0, told);
    assert_eq!(ran.out.lines().count(), 1 + 4);
}

#[test]
fn a_wrong_checksum_is_not_a_cut() {
    let shell = Shell::new();
    shell.ok("symarc convert archives/edge-values.json a.json.gz");
    let mut bytes = shell.0.read("a.json.gz");
    let checksum = bytes.len() - 8;
    bytes[checksum] ^= 1;
    shell.0.write("a.json.gz", bytes);
    shell.fails("symarc info a.json.gz --salvage", 1, "gzip");
}
