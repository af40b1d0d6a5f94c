//! From perf.data to folded stacks with inlined frames, beside `perf script`. symarc's cache is empty
//! each time, since perf has none.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::bench::Bench;
use crate::measure::{Usage, Words, medians, printed_by, process};
use crate::report::{Report, Row};

/// Its arguments are the recording, the way to unwind, and how often to run a program that works for
/// a third of a second. perf 6.1 unwinds a library only at the address that it first had.
const RECORD: &str = r#"g++ -g -O2 -fno-omit-frame-pointer conformance/peers/sampled/busy.cpp -o "$0.app"
    setarch -R perf record -q -N -e cpu-clock -F 4000 -m 16M --call-graph "$1" -o "$0" \
        sh -c 'for run in $(seq "$1"); do "$0"; done' "$0.app" "$2" </dev/null"#;

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let (short, long) = (record(bench, "dwarf", 3)?, record(bench, "dwarf", 30)?);
    let by_frame_pointers = record(bench, "fp", 30)?;
    for (recording, stacks, flag, peer) in [
        (&long, "DWARF", "--inline", "`perf script --inline`"),
        (&by_frame_pointers, "frame-pointer", "--no-inline", "plain `perf script`"),
    ] {
        let mut by_perf = || process(&[&"perf", &"script", &flag, &"-i", recording], None);
        // One run may take half as long again as the next, so this row takes more rounds.
        let [ours, theirs] =
            medians(bench.rounds * 3, [&mut || fold(bench, recording), &mut by_perf])?;
        let work = format!(
            "`symarc symbolize`: 10 s of {stacks} stacks to folded ones with inlined frames"
        );
        report.add(Row::seconds(work, ours.wall_seconds).peer(peer, theirs.wall_seconds));
    }

    let [of_long, of_short] =
        medians(bench.slow_rounds(), [&mut || fold(bench, &long), &mut || fold(bench, &short)])?;
    report.add(
        Row::bytes("its peak memory for those DWARF stacks", of_long.peak_bytes)
            .peer("for a file of a tenth the size", of_short.peak_bytes),
    );
    Ok(())
}

fn record(bench: &Bench, unwinding: &str, runs: u32) -> Result<PathBuf> {
    let recording = bench.file(&format!("{unwinding}-{runs}"), "data");
    printed_by(&[&"bash", &"-ec", &RECORD, &recording, &unwinding, &runs.to_string()])?;
    Ok(recording)
}

fn fold(bench: &Bench, recording: &Path) -> Result<Usage> {
    let folded = recording.with_extension("folded");
    let command: &Words<'_> =
        &[&bench.symarc, &"symbolize", &"--no-cache", &recording, &"-o", &folded];
    let usage = process(command, None)?;
    ensure!(
        std::fs::read_to_string(&folded)?.contains(";std::char_traits<char>::compare("),
        "no inlined frames"
    );
    Ok(usage)
}
