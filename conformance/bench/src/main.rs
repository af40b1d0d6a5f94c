//! Measures symarc beside its peers. `conformance/bench/run` builds what is needed and starts this.
//!
//! - A *workload* is one of three real binaries.
//! - A *peer* is another program or library that does the same work.
//! - A *figure* is a time or a size, so less is better. A *row* holds ours and the peers' for one
//!   piece of work, and its *ratio* is the best peer's figure over ours, so more is better.
//! - In a *round*, symarc and each peer do the work once. A figure is the median of the rounds.
//! - A *group* is a set of rows that can be run by itself.

mod addresses;
mod answers;
mod bench;
mod groups;
mod measure;
mod prebuilt;
mod report;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, bail};

use bench::{Bench, WORKLOADS};
use groups::{GROUPS, Group};
use report::Report;

const DEFAULT_ROUNDS: usize = 5;

/// What the arguments ask for.
struct Choice {
    rounds: usize,
    groups: Vec<&'static Group>,
    workloads: Vec<&'static str>,
}

impl Choice {
    fn parse(arguments: &[String]) -> Result<Self> {
        let mut choice = Self { rounds: DEFAULT_ROUNDS, groups: Vec::new(), workloads: Vec::new() };
        for word in arguments {
            if let Ok(rounds @ 1..) = word.parse() {
                choice.rounds = rounds;
            } else if let Some(group) = GROUPS.iter().find(|group| group.name == word) {
                choice.groups.push(group);
            } else if let Some(workload) = WORKLOADS.into_iter().find(|name| name == word) {
                choice.workloads.push(workload);
            } else {
                let groups = GROUPS.map(|group| group.name).join(", ");
                let workloads = WORKLOADS.join(", ");
                bail!("{word}: expected rounds, a group ({groups}) or a workload ({workloads})");
            }
        }
        if choice.groups.is_empty() {
            choice.groups.extend(&GROUPS);
        }
        if choice.workloads.is_empty() {
            choice.workloads.extend(WORKLOADS);
        }
        Ok(choice)
    }

    fn is_whole_run(&self) -> bool {
        let has_group = |group: &Group| self.groups.iter().any(|each| each.name == group.name);
        GROUPS.iter().all(has_group) && WORKLOADS.iter().all(|name| self.workloads.contains(name))
    }
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if let [word, binary, out] = arguments.as_slice()
        && word == prebuilt::WRITE_SYMCACHE
    {
        return prebuilt::write_symcache(binary, out);
    }
    if let [word, scenario, library, folder] = arguments.as_slice()
        && word == groups::agent::PLAY
    {
        return groups::agent::play(scenario, library, folder.as_ref());
    }

    let choice = Choice::parse(&arguments)?;
    let bench = Bench::from_environment(choice.rounds, choice.workloads.clone())?;
    let mut report = Report::default();
    // The rows that were measured are printed even if a later one fails.
    let outcome = run_groups(&choice.groups, &bench, &mut report);
    print!("{report}");
    outcome?;

    let chart = if choice.is_whole_run() {
        PathBuf::from("docs/performance.svg")
    } else {
        bench.scratch.join("performance.svg")
    };
    Ok(std::fs::write(chart, report.chart())?)
}

fn run_groups(groups: &[&Group], bench: &Bench, report: &mut Report) -> Result<()> {
    for group in groups {
        let start = Instant::now();
        (group.run)(bench, report)?;
        eprintln!("{} took {} s", group.name, start.elapsed().as_secs());
    }
    Ok(())
}
