//! Lookups in the files that `building` left.

use std::fs::File;
use std::hint::black_box;
use std::io::Read;

use anyhow::{Result, anyhow};
use symarc::{Index, Loader, Source, SymbolKind};
use symbolic_common::ByteView;
use symbolic_symcache::SymCache;

use crate::measure::{medians, process, timed};
use crate::report::Report;
use crate::report::Unit::Seconds;
use crate::{Bench, WORKLOADS};

const ADDRESSES: usize = 100_000;

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    for workload in WORKLOADS {
        let index = symarc::open(bench.file(workload, "symidx"))?;
        let addresses = seeded_addresses(&index);
        warm(bench, workload, &index, &addresses, report)?;
        if workload == "ceph" {
            opening(bench, workload, addresses[0], report)?;
            command(bench, workload, &addresses, report)?;
            threads(bench, &index, &addresses, report)?;
        }
    }
    Ok(())
}

/// Each byte of each function is as likely as any other.
fn seeded_addresses(index: &Index) -> Vec<u64> {
    let functions = index.symbols().filter(|symbol| symbol.kind == SymbolKind::Function);
    let bytes: Vec<u64> =
        functions.flat_map(|symbol| symbol.address.low..symbol.address.high).collect();
    let mut random = fastrand::Rng::with_seed(1);
    (0..ADDRESSES).map(|_| bytes[random.usize(..bytes.len())]).collect()
}

fn ask_symarc(index: &Index, address: u64) {
    for frame in index.lookup(address) {
        black_box((frame.function, frame.file, frame.line, frame.column));
    }
}

fn ask_symcache(cache: &SymCache<'_>, address: u64) {
    for frame in cache.lookup(address) {
        black_box((
            frame.function().name(),
            frame.file().map(|file| file.full_path()),
            frame.line(),
        ));
    }
}

fn ask_addr2line(loader: &addr2line::Loader, address: u64) {
    let Ok(mut frames) = loader.find_frames(address) else { return };
    while let Ok(Some(frame)) = frames.next() {
        let place = frame.location.map(|place| (place.file, place.line, place.column));
        black_box((frame.function.map(|function| function.name), place));
    }
}

fn warm(
    bench: &Bench,
    workload: &str,
    index: &Index,
    addresses: &[u64],
    report: &mut Report,
) -> Result<()> {
    let bytes = ByteView::open(bench.file(workload, "symcache"))?;
    let symcache = SymCache::parse(&bytes)?;
    let addr2line =
        addr2line::Loader::new(bench.binary(workload)).map_err(|error| anyhow!("{error}"))?;
    // The first pass warms the caches, and lets addr2line parse what it needs.
    let second_pass = |ask: &dyn Fn(u64)| {
        addresses.iter().for_each(|&address| ask(address));
        let [seconds] = timed(|| Ok(addresses.iter().map(|&address| ask(address)).count()))?;
        Ok([seconds / ADDRESSES as f64])
    };
    let [[ours], [by_symcache], [by_addr2line]] = medians(
        bench.rounds,
        [
            &mut || second_pass(&|address| ask_symarc(index, address)),
            &mut || second_pass(&|address| ask_symcache(&symcache, address)),
            &mut || second_pass(&|address| ask_addr2line(&addr2line, address)),
        ],
    )?;
    let peers = [("SymCache", by_symcache), ("addr2line", by_addr2line)];
    report.add(format_args!("one warm lookup, `{workload}`"), Seconds, ours, &peers, Some(3.0));
    Ok(())
}

fn opening(bench: &Bench, workload: &str, address: u64, report: &mut Report) -> Result<()> {
    let [index, symcache] = ["symidx", "symcache"].map(|kind| bench.file(workload, kind));
    let open = |verify| {
        timed(|| {
            let index = Loader::new().verify(verify).index(Source::open(&index)?)?;
            ask_symarc(&index, address);
            Ok(index)
        })
    };
    let mut open_symcache = || {
        timed(|| {
            let bytes = ByteView::open(&symcache)?;
            ask_symcache(&SymCache::parse(&bytes)?, address);
            Ok(bytes)
        })
    };
    let mut buffer = vec![0; 256 << 10];
    let mut read_once = || {
        timed(|| {
            let mut file = File::open(&index)?;
            while file.read(&mut buffer)? > 0 {}
            Ok(file)
        })
    };
    let rounds = bench.rounds * 20;
    let [[ours], [peer]] = medians(rounds, [&mut || open(false), &mut open_symcache])?;
    report.add(
        format_args!("open unverified and answer once, `{workload}`"),
        Seconds,
        ours,
        &[("SymCache", peer)],
        Some(0.5),
    );
    let [[ours], [peer]] = medians(rounds, [&mut || open(true), &mut read_once])?;
    report.add(
        format_args!("open verified and answer once, `{workload}`"),
        Seconds,
        ours,
        &[("reading the file", peer)],
        Some(0.5),
    );
    Ok(())
}

fn command(bench: &Bench, workload: &str, addresses: &[u64], report: &mut Report) -> Result<()> {
    let [index, list] = ["symidx", "addresses"].map(|kind| bench.file(workload, kind));
    std::fs::write(
        &list,
        String::from_iter(addresses.iter().map(|address| format!("{address:#x}\n"))),
    )?;
    let binary = bench.binary(workload);
    let [[ours, ..], [peer, ..]] = medians(
        bench.rounds,
        [&mut || process(&[&bench.symarc, &"lookup", &index], Some(&list)), &mut || {
            process(&[&"llvm-symbolizer-22", &"--inlines", &"--obj", &binary], Some(&list))
        }],
    )?;
    let work = format_args!("`symarc lookup`, 100,000 addresses, demangled, `{workload}`");
    report.add(work, Seconds, ours, &[("llvm-symbolizer", peer)], Some(20.0));
    Ok(())
}

fn threads(bench: &Bench, index: &Index, addresses: &[u64], report: &mut Report) -> Result<()> {
    let cores = std::thread::available_parallelism()?.get();
    let passes = || (0..20).flat_map(|_| addresses).for_each(|&address| ask_symarc(index, address));
    let on = |threads: usize| {
        timed(|| {
            std::thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(passes))));
            Ok(())
        })
    };
    let [[alone], [together]] = medians(bench.rounds, [&mut || on(1), &mut || on(cores)])?;
    let gain = cores as f64 * alone / together;
    report.note(format!(
        "{cores} threads on the `ceph` index answer {gain:.2}× as many lookups as one."
    ));
    Ok(())
}
