//! Measures symarc and its peers in turns, and reports medians and their ratios.

mod archives;
mod building;
mod lookups;
mod measure;
mod report;

use std::path::PathBuf;

use anyhow::{Result, bail};

use report::Report;

const WORKLOADS: [&str; 3] = ["libc", "stdcxx", "ceph"];

struct Bench {
    symarc: PathBuf,
    workloads: PathBuf,
    scratch: PathBuf,
    rounds: usize,
}

impl Bench {
    fn binary(&self, workload: &str) -> PathBuf {
        self.workloads.join(workload)
    }

    fn file(&self, workload: &str, extension: &str) -> PathBuf {
        self.scratch.join(workload).with_extension(extension)
    }
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match &Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        // The symbolic crate has no command of its own, and peak memory needs a process.
        ["symcache", binary, out] => building::write_symcache(binary, out),
        ["all", symarc, workloads, scratch, chart, rounds] => {
            let [symarc, workloads, scratch] = [symarc, workloads, scratch].map(PathBuf::from);
            let bench = Bench { symarc, workloads, scratch, rounds: rounds.parse()? };
            let mut report = Report::default();
            building::run(&bench, &mut report)?;
            lookups::run(&bench, &mut report)?;
            archives::run(&bench, &mut report)?;
            print!("{report}");
            Ok(std::fs::write(chart, report.chart())?)
        }
        _ => bail!("run conformance/bench/run"),
    }
}
