//! ELF → index, and ELF → GSYM: the time and the memory that it takes, and the size of the file.

use anyhow::Result;
use symarc::{Loader, Source};

use crate::bench::{Bench, LARGEST};
use crate::measure::{Usage, medians, size};
use crate::prebuilt::Prebuilt;
use crate::report::{Report, Row, Unit};

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    for &workload in &bench.workloads {
        let build = |kind: Prebuilt| move || kind.build(bench, workload);
        let [ours, symcache, gsym, our_gsym] = medians(
            bench.rounds_for(workload),
            [
                &mut build(Prebuilt::Index),
                &mut build(Prebuilt::SymCache),
                &mut build(Prebuilt::Gsym),
                &mut build(Prebuilt::OurGsym),
            ],
        )?;
        report.add(
            Row::seconds(format!("ELF → index, `{workload}`: wall time"), ours.wall_seconds)
                .peer("SymCache", symcache.wall_seconds)
                .peer("gsymutil", gsym.wall_seconds),
        );
        if workload == LARGEST {
            let row =
                Row::seconds(format!("ELF → index, `{workload}`: cores busy"), ours.wall_seconds);
            report.add(row.peer("its own CPU time", ours.cpu_seconds));
        }
        report.add(
            Row::bytes(format!("ELF → index, `{workload}`: peak memory"), ours.peak_bytes)
                .peer("SymCache", symcache.peak_bytes)
                .peer("gsymutil", gsym.peak_bytes),
        );

        let size_of = |kind: Prebuilt| size(kind.file(bench, workload)?);
        report.add(
            Row::bytes(format!("index size, `{workload}`"), size_of(Prebuilt::Index)?)
                .peer("SymCache", size_of(Prebuilt::SymCache)?)
                .peer("GSYM", size_of(Prebuilt::Gsym)?),
        );
        report.add(
            Row::seconds(format!("ELF → GSYM, `{workload}`: wall time"), our_gsym.wall_seconds)
                .peer("gsymutil", gsym.wall_seconds),
        );
        report.note(format!(
            "Our GSYM file of `{workload}` takes {}.",
            Unit::Bytes.show(size_of(Prebuilt::OurGsym)?)
        ));
        report.note(cost_per_item(bench, workload, &ours)?);
    }
    Ok(())
}

/// A sentence that lets a reader estimate the cost of another binary.
fn cost_per_item(bench: &Bench, workload: &str, usage: &Usage) -> Result<String> {
    let table = Loader::new().table(Source::open(bench.binary(workload))?)?;
    let mut items = 0;
    for symbol in &table.symbols {
        items += symbol.rows.len();
        items += symbol.inlines.iter().map(|inline| inline.calls.len()).sum::<usize>();
    }
    let items = items as f64;
    Ok(format!(
        "`{workload}` has {:.2} M rows and inlined calls. \
         Indexing takes {} of CPU and {} of memory for each.",
        items / 1e6,
        Unit::Seconds.show(usage.cpu_seconds / items),
        Unit::Bytes.show(usage.peak_bytes / items),
    ))
}
