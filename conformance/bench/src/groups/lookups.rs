//! Lookups in one binary through the libraries: warm, in a file that was just opened, and on
//! several threads.

use std::fs::File;
use std::io::Read;

use anyhow::{Result, anyhow};
use blazesym::symbolize::source::{Elf, GsymFile};
use symarc::{Index, Loader, Source};
use symbolic_common::ByteView;
use symbolic_symcache::SymCache;

use crate::answers::{self, Blazesym};
use crate::bench::{Bench, LARGEST};
use crate::measure::{medians, timed, warm_lookup};
use crate::prebuilt::Prebuilt;
use crate::report::{Report, Row, Unit};

const ADDRESSES: usize = 100_000;

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    for &workload in &bench.workloads {
        let index = symarc::open(Prebuilt::Index.file(bench, workload)?)?;
        let addresses = crate::addresses::seeded_in(&index, ADDRESSES)?;
        let lookups = Lookups { bench, workload, index, addresses };
        lookups.against_peers(report)?;
        if workload == LARGEST {
            lookups.after_opening(report)?;
            lookups.on_threads(report)?;
            lookups.finding(report)?;
        }
    }
    Ok(())
}

/// One workload's index, and the addresses that every library is asked for.
struct Lookups<'a> {
    bench: &'a Bench,
    workload: &'a str,
    index: Index,
    addresses: Vec<u64>,
}

impl Lookups<'_> {
    fn against_peers(&self, report: &mut Report) -> Result<()> {
        let Self { bench, workload, index, addresses } = self;
        let binary = bench.binary(workload);
        let symcache_bytes = ByteView::open(Prebuilt::SymCache.file(bench, workload)?)?;
        let symcache = SymCache::parse(&symcache_bytes)?;
        let addr2line = addr2line::Loader::new(&binary).map_err(|error| anyhow!("{error}"))?;
        let blazesym = Blazesym::new(Elf::new(&binary));
        let gsym = Blazesym::new(GsymFile::new(Prebuilt::Gsym.file(bench, workload)?));

        report.note(answers::check_same_work(
            &format!("`{workload}`"),
            answers::of_index(index, addresses),
            &[
                ("SymCache", answers::of_symcache(&symcache, addresses)),
                ("addr2line", answers::of_addr2line(&addr2line, addresses)),
                ("blazesym", answers::of_blazesym(&blazesym, addresses)?),
                ("GSYM", answers::of_blazesym(&gsym, addresses)?),
            ],
        )?);

        let [ours, in_a_batch, by_symcache, by_addr2line, by_blazesym, by_gsym] = medians(
            bench.rounds_for(workload),
            [
                &mut || warm_lookup(addresses, |all| Ok(answers::of_index(index, all))),
                &mut || warm_lookup(addresses, |all| Ok(answers::of_index_in_a_batch(index, all))),
                &mut || warm_lookup(addresses, |all| Ok(answers::of_symcache(&symcache, all))),
                &mut || warm_lookup(addresses, |all| Ok(answers::of_addr2line(&addr2line, all))),
                &mut || warm_lookup(addresses, |all| answers::of_blazesym(&blazesym, all)),
                &mut || warm_lookup(addresses, |all| answers::of_blazesym(&gsym, all)),
            ],
        )?;
        report.add(
            Row::seconds(format!("one warm lookup, `{workload}`"), ours)
                .peer("SymCache", by_symcache)
                .peer("addr2line", by_addr2line)
                .peer("blazesym on DWARF", by_blazesym),
        );
        report.add(
            Row::seconds(format!("one warm lookup in a batch, `{workload}`"), in_a_batch)
                .peer("addr2line", by_addr2line),
        );
        report.add(
            Row::seconds(format!("one warm lookup against GSYM, `{workload}`"), ours)
                .peer("blazesym on GSYM", by_gsym),
        );
        Ok(())
    }

    fn after_opening(&self, report: &mut Report) -> Result<()> {
        let Self { bench, workload, addresses, .. } = self;
        let one_address = &addresses[..1];
        let index_file = Prebuilt::Index.file(bench, workload)?;
        let symcache_file = Prebuilt::SymCache.file(bench, workload)?;
        let open_index = |verify| {
            timed(|| {
                let index = Loader::new()
                    .verify(verify)
                    .map_indexes(!verify)
                    .index(Source::open(&index_file)?)?;
                answers::of_index(&index, one_address);
                Ok(index)
            })
        };
        let mut open_symcache = || {
            timed(|| {
                let bytes = ByteView::open(&symcache_file)?;
                answers::of_symcache(&SymCache::parse(&bytes)?, one_address);
                Ok(bytes)
            })
        };
        let mut buffer = vec![0; 256 << 10];
        let mut read_file = || {
            timed(|| {
                let mut file = File::open(&index_file)?;
                while file.read(&mut buffer)? > 0 {}
                Ok(file)
            })
        };

        // Opening takes microseconds, so single rounds vary much and cost nothing.
        let rounds = bench.rounds * 20;
        let [ours, by_symcache] = medians(rounds, [&mut || open_index(false), &mut open_symcache])?;
        report.add(
            Row::seconds(
                format!("open mapped and unverified, and answer once, `{workload}`"),
                ours,
            )
            .peer("SymCache", by_symcache),
        );
        let [ours, reading] = medians(rounds, [&mut || open_index(true), &mut read_file])?;
        report.add(
            Row::seconds(format!("open by default, and answer once, `{workload}`"), ours)
                .peer("reading the file", reading),
        );
        Ok(())
    }

    /// No peer finds by a demangled name or by a line, so these are times and no ratios.
    fn finding(&self, report: &mut Report) -> Result<()> {
        const QUERIES: usize = 200;
        let (mut names, mut lines) = (Vec::new(), Vec::new());
        for frame in self.addresses[..QUERIES].iter().filter_map(|&at| self.index.lookup(at).last())
        {
            names.push(symarc::readable_name(frame.function).into_owned());
            lines.push([frame.file, format!(":{}", frame.line).as_bytes()].concat());
        }
        for (kind, queries) in [("name", names), ("line", lines)] {
            let times = queries.iter().map(|query| timed(|| Ok(self.index.find(query))));
            let mut times = times.collect::<Result<Vec<_>>>()?;
            let first = times.remove(0);
            times.sort_by(f64::total_cmp);
            let [first, median, slow] =
                [first, times[times.len() / 2], times[times.len() * 9 / 10]]
                    .map(|time| Unit::Seconds.show(time));
            report.note(format!(
                "`find` by {kind} in `{}`: the first takes {first}. Of the next, half take at most {median}, \
                 and nine in ten at most {slow}.",
                self.workload
            ));
        }
        Ok(())
    }

    fn on_threads(&self, report: &mut Report) -> Result<()> {
        const PASSES: usize = 10;
        let Self { bench, workload, index, addresses } = self;
        let passes = || {
            for _ in 0..PASSES {
                answers::of_index(index, addresses);
            }
        };
        let passes_on = |threads: usize| {
            timed(|| {
                std::thread::scope(|scope| {
                    for _ in 0..threads {
                        scope.spawn(passes);
                    }
                });
                Ok(())
            })
        };
        let cores = std::thread::available_parallelism()?.get();
        let [alone, together] =
            medians(bench.rounds, [&mut || passes_on(1), &mut || passes_on(cores)])?;
        let gain = cores as f64 * alone / together;
        report.note(format!(
            "{cores} threads on the `{workload}` index answer {gain:.2}× as many lookups as one."
        ));
        Ok(())
    }
}
