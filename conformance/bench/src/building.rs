//! ELF → index.

use std::fs::File;
use std::io::{BufWriter, Write};

use anyhow::Result;
use symarc::{Loader, Source};
use symbolic_common::ByteView;
use symbolic_symcache::SymCacheConverter;

use crate::measure::{medians, process, size};
use crate::report::Report;
use crate::report::Unit::{Bytes, Seconds};
use crate::{Bench, WORKLOADS};

pub fn write_symcache(binary: &str, out: &str) -> Result<()> {
    let bytes = ByteView::open(binary)?;
    let mut converter = SymCacheConverter::new();
    converter.process_object(&symbolic_debuginfo::Object::parse(&bytes)?)?;
    let mut out = BufWriter::new(File::create(out)?);
    converter.serialize(&mut out)?;
    Ok(out.flush()?)
}

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let this = std::env::current_exe()?;
    for workload in WORKLOADS {
        let binary = bench.binary(workload);
        let files @ [index, symcache, gsym] =
            &["symidx", "symcache", "gsym"].map(|kind| bench.file(workload, kind));
        let [ours, by_symcache, by_gsym] = medians(
            bench.rounds,
            [
                &mut || process(&[&bench.symarc, &"extract", &binary, index], None),
                &mut || process(&[&this, &"symcache", &binary, symcache], None),
                &mut || {
                    process(
                        &[&"llvm-gsymutil-22", &"--quiet", &"--convert", &binary, &"-o", gsym],
                        None,
                    )
                },
            ],
        )?;
        let target = |ratio| (workload == "ceph").then_some(ratio);
        let peers =
            |figure: usize| [("SymCache", by_symcache[figure]), ("gsymutil", by_gsym[figure])];
        report.add(
            format_args!("ELF → index, `{workload}`: wall time"),
            Seconds,
            ours[0],
            &peers(0),
            target(2.0),
        );
        report.add(
            format_args!("ELF → index, `{workload}`: peak memory"),
            Bytes,
            ours[2],
            &peers(2),
            target(1.0),
        );
        let [our_size, symcache_size, gsym_size] = files.each_ref().map(size);
        report.add(
            format_args!("index size, `{workload}`"),
            Bytes,
            our_size?,
            &[("SymCache", symcache_size?)],
            Some(1.0),
        );

        let table = Loader::new().table(Source::open(&binary)?)?;
        let calls = table
            .symbols
            .iter()
            .flat_map(|symbol| &symbol.inlines)
            .map(|inline| inline.calls.len());
        let items =
            table.symbols.iter().map(|symbol| symbol.rows.len()).chain(calls).sum::<usize>() as f64;
        report.note(format!(
            "`{workload}` has {:.2} M rows and inlined calls. Indexing takes {} of CPU and {} of memory for each. \
             Its GSYM file, which has no columns, is {}.",
            items / 1e6,
            Seconds.show(ours[1] / items),
            Bytes.show(ours[2] / items),
            Bytes.show(gsym_size?),
        ));
    }
    Ok(())
}
