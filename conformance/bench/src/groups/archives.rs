//! The archive formats, on the table that the C++ would save of `libc`.

use std::fs;
use std::path::Path;

use anyhow::Result;
use symarc::FilterMode::{Exclude, Include};
use symarc::{Convention, Loader, Scope, ScopeFilter, Source};

use crate::bench::Bench;
use crate::measure::{Words, medians, printed_by, process, size, timed};
use crate::report::{Report, Row, Unit};

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let symarc = &bench.symarc;
    let [json, xml, bincode] = ["json", "xml", "bincode"].map(|kind| bench.file("libc", kind));
    process(&[symarc, &"extract", &"--rocprof", &bench.binary("libc"), &json], None)?;
    process(&[symarc, &"convert", &"--xml-root=cereal", &json, &xml], None)?;
    process(&[symarc, &"convert", &json, &bincode], None)?;

    read_and_write(bench, "JSON", &json, report)?;
    read_and_write(bench, "XML", &xml, report)?;
    many_ranks(bench, report)?;
    load_and_scope(bench, &bincode, &json, report)
}

fn read_and_write(bench: &Bench, format: &str, archive: &Path, report: &mut Report) -> Result<()> {
    let copy = bench.file("copy", &format.to_lowercase());
    // Without `--force`, symarc would first read the last round's copy, to see what replacing it loses.
    let mut by_symarc = || process(&[&bench.symarc, &"convert", &"--force", &archive, &copy], None);
    let mut by_cereal = || process(&[&bench.cereal_peer, &"symbols", &archive, &copy], None);
    let [ours, cereal] = medians(bench.slow_rounds(), [&mut by_symarc, &mut by_cereal])?;

    let work = format!("{format} → {format}, `libc`, {}", Unit::Bytes.show(size(archive)?));
    report.add(
        Row::seconds(format!("{work}: CPU time"), ours.cpu_seconds)
            .peer("cereal", cereal.cpu_seconds),
    );
    report.add(
        Row::bytes(format!("{work}: peak memory"), ours.peak_bytes)
            .peer("cereal", cereal.peak_bytes),
    );
    Ok(())
}

/// cereal has no bincode, so it saves its own binary archives.
fn many_ranks(bench: &Bench, report: &mut Report) -> Result<()> {
    const RANKS: usize = 1000;
    let Some(profiles) = std::env::var_os("SYMARC_PROFILES") else {
        report.note("The row of 1,000 ranks is left out, since SYMARC_PROFILES is not set.".into());
        return Ok(());
    };
    let [ranks, out] = ["in", "out"].map(|folder| bench.file("ranks", folder));
    fs::create_dir(&ranks)?;
    for rank in 0..RANKS {
        let profile = Path::new(&profiles).join("experiments2.json");
        fs::copy(profile, ranks.join(format!("experiments-{rank}.json")))?;
    }
    let afresh = |words: &Words<'_>| {
        fs::create_dir(&out)?;
        let usage = process(words, None)?;
        fs::remove_dir_all(&out)?;
        Ok(usage)
    };
    let mut by_symarc =
        || afresh(&[&bench.symarc, &"convert", &ranks, &"--out-dir", &out, &"--format=bincode"]);
    let mut by_cereal = || afresh(&[&bench.cereal_peer, &"omnitrace-1.8", &ranks, &out]);
    let [ours, cereal] = medians(bench.slow_rounds(), [&mut by_symarc, &mut by_cereal])?;
    report.add(
        Row::seconds("1,000 ranks of a real profile, JSON → bincode: CPU time", ours.cpu_seconds)
            .peer("cereal, to its binary archives", cereal.cpu_seconds),
    );
    Ok(())
}

fn load_and_scope(bench: &Bench, bincode: &Path, json: &Path, report: &mut Report) -> Result<()> {
    let load = || Ok(Loader::new().table(Source::open(bincode)?)?);
    // With no file to write, the peer prints the seconds that it took to load.
    let mut load_by_cereal = || Ok(printed_by(&[&bench.cereal_peer, &"symbols", &json])?.parse()?);
    let mut scope = || {
        let table = load()?;
        timed(|| {
            let filters = [
                ScopeFilter::new(Exclude, Scope::FUNCTION, "^_(IO|nl|dl)_")?,
                ScopeFilter::new(Include, Scope::SOURCE, "(malloc|nptl|stdlib|string|posix)/")?,
                ScopeFilter::new(Exclude, Scope::SOURCE, r"\.h(:\d+)?$")?,
            ];
            Ok(table.scoped(&filters, Convention::Rocprof)?)
        })
    };
    let [loading, by_cereal, scoping] =
        medians(bench.rounds, [&mut || timed(load), &mut load_by_cereal, &mut scope])?;

    report.add(
        Row::seconds("load that table from bincode", loading).peer("cereal, from JSON", by_cereal),
    );
    report
        .add(Row::bytes("size of that table in bincode", size(bincode)?).peer("JSON", size(json)?));
    report.add(
        Row::seconds("scope that table with three filters", scoping).peer("loading it", loading),
    );
    Ok(())
}
