//! The archive formats, on the table that the C++ would save of `libc`.

use std::process::Command;

use anyhow::Result;
use symarc::FilterMode::{Exclude, Include};
use symarc::{Convention, Loader, Scope, ScopeFilter, Source};

use crate::Bench;
use crate::measure::{medians, process, size, timed};
use crate::report::Report;
use crate::report::Unit::{Bytes, Seconds};

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let (symarc, peer) = (&bench.symarc, bench.scratch.join("cereal_peer"));
    let [json, xml, bincode] = ["json", "xml", "bincode"].map(|kind| bench.file("libc", kind));
    process(&[symarc, &"extract", &"--rocprof", &bench.binary("libc"), &json], None)?;
    process(&[symarc, &"convert", &"--xml-root=cereal", &json, &xml], None)?;
    process(&[symarc, &"convert", &json, &bincode], None)?;

    for (name, from) in [("JSON", &json), ("XML", &xml)] {
        let to = bench.file("copy", &name.to_lowercase());
        let [[_, our_cpu, our_peak], [_, cpu, peak]] = medians(
            bench.rounds,
            [&mut || process(&[symarc, &"convert", from, &to], None), &mut || {
                process(&[&peer, &"symbols", from, &to], None)
            }],
        )?;
        let work = format!("{name} → {name}, `libc`, {}", Bytes.show(size(from)?));
        report.add(
            format_args!("{work}: CPU time"),
            Seconds,
            our_cpu,
            &[("cereal", cpu)],
            Some(3.0),
        );
        report.add(
            format_args!("{work}: peak memory"),
            Bytes,
            our_peak,
            &[("cereal", peak)],
            Some(2.0),
        );
    }

    let load = || Ok(Loader::new().table(Source::open(&bincode)?)?);
    let mut load_by_cereal = || {
        let printed = Command::new(&peer).arg("symbols").arg(&json).output()?.stdout;
        Ok([String::from_utf8(printed)?.parse()?])
    };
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
    let [[ours], [by_cereal], [scoping]] =
        medians(bench.rounds, [&mut || timed(load), &mut load_by_cereal, &mut scope])?;
    report.add(
        "load that table from bincode",
        Seconds,
        ours,
        &[("cereal, from JSON", by_cereal)],
        Some(20.0),
    );
    report.add(
        "size of that table in bincode",
        Bytes,
        size(&bincode)?,
        &[("JSON", size(&json)?)],
        Some(10.0),
    );
    report.add(
        "scope that table with three filters",
        Seconds,
        scoping,
        &[("loading it", ours)],
        Some(1.0),
    );
    Ok(())
}
