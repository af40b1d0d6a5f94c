//! `symarc lookup` on many addresses from standard input, with demangled names.

use std::path::PathBuf;

use anyhow::Result;

use crate::bench::{Bench, LARGEST};
use crate::measure::{medians, process};
use crate::prebuilt::Prebuilt;
use crate::report::{Report, Row, Unit};

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    // These rows are slow, so they take one workload: the largest, unless it was left out.
    let workload = match bench.workloads[..] {
        [.., last] if !bench.workloads.contains(&LARGEST) => last,
        _ => LARGEST,
    };
    against_llvm_symbolizer(bench, workload, report)?;
    a_million(bench, workload, report)
}

fn against_llvm_symbolizer(bench: &Bench, workload: &str, report: &mut Report) -> Result<()> {
    let (index, binary) = (Prebuilt::Index.file(bench, workload)?, bench.binary(workload));
    let list = write_addresses(bench, workload, 100_000)?;
    let mut by_symarc = || process(&[&bench.symarc, &"lookup", &index], Some(&list));
    let mut by_llvm = || {
        let program = "llvm-symbolizer-22";
        process(&[&program, &"--inlines", &"--no-debuginfod", &"--obj", &binary], Some(&list))
    };
    let [ours, peer] = medians(bench.slow_rounds(), [&mut by_symarc, &mut by_llvm])?;
    let work = format!("`symarc lookup` from a prebuilt index, 100,000 addresses, `{workload}`");
    report.add(
        Row::seconds(work, ours.wall_seconds).peer("llvm-symbolizer from DWARF", peer.wall_seconds),
    );
    Ok(())
}

fn a_million(bench: &Bench, workload: &str, report: &mut Report) -> Result<()> {
    let index = Prebuilt::Index.file(bench, workload)?;
    let list = write_addresses(bench, workload, 1_000_000)?;
    let mut as_json = || process(&[&bench.symarc, &"lookup", &"--json", &index], Some(&list));
    let mut as_text = || process(&[&bench.symarc, &"lookup", &index], Some(&list));
    let [json, text] = medians(bench.slow_rounds(), [&mut as_json, &mut as_text])?;
    let [json, text] = [json, text].map(|usage| Unit::Seconds.show(usage.wall_seconds));
    report.note(format!("`symarc lookup` of a million addresses in `{workload}` takes {text}, and {json} with `--json`."));
    Ok(())
}

/// Writes a file with one seeded address on each line.
fn write_addresses(bench: &Bench, workload: &str, count: usize) -> Result<PathBuf> {
    let index = symarc::open(Prebuilt::Index.file(bench, workload)?)?;
    let addresses = crate::addresses::seeded_in(&index, count)?;
    let lines: String = addresses.iter().map(|address| format!("{address:#x}\n")).collect();
    let path = bench.file(workload, "addresses");
    std::fs::write(&path, lines)?;
    Ok(path)
}
