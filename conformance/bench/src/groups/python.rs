//! From a numpy array of addresses to a DataFrame of all their frames, beside Sentry's Python package.
//! Each round is a new process, so no name has been demangled before.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use crate::addresses::seeded_in;
use crate::bench::Bench;
use crate::measure::{Measurement, medians, printed_by};
use crate::prebuilt::Prebuilt;
use crate::report::{Report, Row};

const ADDRESSES: usize = 1_000_000;

/// Its argument is the folder of the virtual environment.
const INSTALL: &str = r#"python3 -m venv "$0"
    "$0/bin/pip" install --quiet pandas symbolic==13.9.0
    "$0/bin/pip" install --quiet --force-reinstall ./python"#;

/// What `data_frame.py` prints.
struct Framing {
    seconds: f64,
    bytes: f64,
    frames: f64,
}

impl Measurement for Framing {
    fn median(rounds: Vec<Self>) -> Self {
        let median_of = |figure: fn(&Self) -> f64| f64::median(rounds.iter().map(figure).collect());
        let (seconds, bytes) = (median_of(|it| it.seconds), median_of(|it| it.bytes));
        Self { seconds, bytes, frames: rounds[0].frames }
    }
}

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let python = interpreter(bench)?;
    for &workload in &bench.workloads {
        let (index, addresses) =
            (Prebuilt::Index.file(bench, workload)?, bench.file(workload, "u64"));
        let asked = seeded_in(&symarc::open(&index)?, ADDRESSES)?;
        fs::write(&addresses, Vec::from_iter(asked.into_iter().flat_map(u64::to_ne_bytes)))?;
        // The package may not read the version that the crate writes.
        let (binary, symcache) = (bench.binary(workload), bench.file(workload, "python.symcache"));
        printed_by(&[
            &python,
            &"conformance/peers/symcache_peer.py",
            &"write",
            &binary,
            &symcache,
        ])?;

        let by = |package, file| framing(&python, package, file, &addresses);
        let [ours, theirs] = medians(
            bench.slow_rounds(),
            [&mut || by("symarc", &index), &mut || by("symbolic", &symcache)],
        )?;
        let counts = format!("symarc gives {} frames and symbolic {}", ours.frames, theirs.frames);
        ensure!((ours.frames / theirs.frames - 1.0).abs() < 0.1, "{workload}: {counts}");
        report.note(format!("In Python, for `{workload}`, {counts}, with names left mangled."));
        let work = format!("Python: a million addresses from numpy to a DataFrame, `{workload}`");
        report.add(Row::seconds(work, ours.seconds).peer("symbolic", theirs.seconds));
        let work = format!("its peak memory beyond the index, `{workload}`");
        report.add(Row::bytes(work, ours.bytes).peer("symbolic", theirs.bytes));
    }
    Ok(())
}

fn interpreter(bench: &Bench) -> Result<PathBuf> {
    if let Some(given) = std::env::var_os("PYTHON") {
        return Ok(given.into());
    }
    let folder = bench.scratch.join("python");
    printed_by(&[&"bash", &"-ec", &INSTALL, &folder])?;
    Ok(folder.join("bin/python"))
}

fn framing(python: &Path, package: &str, file: &Path, addresses: &Path) -> Result<Framing> {
    let script = "conformance/peers/data_frame.py";
    let printed = printed_by(&[&python, &script, &package, &file, &addresses])?;
    let figures: Vec<f64> = printed.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
    let [seconds, bytes, frames] = figures[..] else {
        bail!("expected three figures from {script}, not `{printed}`");
    };
    Ok(Framing { seconds, bytes, frames })
}
