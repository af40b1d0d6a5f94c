//! The settings of one run: where its programs and files are, and how much it measures.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

pub const WORKLOADS: [&str; 3] = ["libc", "stdcxx", LARGEST];

/// The workload for the rows that need only one.
pub const LARGEST: &str = "ceph";

/// The most rounds for work that takes seconds, which varies less and would fill the run.
const SLOW_ROUNDS: usize = 3;

pub struct Bench {
    /// The command that is measured.
    pub symarc: PathBuf,
    /// The program built from `conformance/peers/cereal_peer.cpp`.
    pub cereal_peer: PathBuf,
    /// The program built from `conformance/peers/first_answer.c`.
    pub c_agent: PathBuf,
    /// The workloads' packages, unpacked: some 280 binaries with their debug files.
    pub packages: PathBuf,
    /// A folder for what the benchmark writes.
    pub scratch: PathBuf,
    /// The names of the workloads to measure.
    pub workloads: Vec<&'static str>,
    pub rounds: usize,
    /// The folder of the workloads.
    binaries: PathBuf,
    /// The folder of the files that this run made.
    files: PathBuf,
}

impl Bench {
    /// Takes the paths that `conformance/bench/run` exports.
    pub fn from_environment(rounds: usize, workloads: Vec<&'static str>) -> Result<Self> {
        let scratch = path_in("SCRATCH")?;
        let files = scratch.join("files");
        // An earlier run's files may have been written by another build.
        if files.exists() {
            fs::remove_dir_all(&files)?;
        }
        fs::create_dir_all(&files)?;
        Ok(Self {
            symarc: path_in("SYMARC")?,
            cereal_peer: path_in("CEREAL_PEER")?,
            c_agent: path_in("C_AGENT")?,
            packages: path_in("STORE")?,
            binaries: path_in("WORKLOADS")?,
            scratch,
            workloads,
            rounds,
            files,
        })
    }

    pub fn slow_rounds(&self) -> usize {
        self.rounds.min(SLOW_ROUNDS)
    }

    /// The rounds for work that grows with the size of the workload.
    pub fn rounds_for(&self, workload: &str) -> usize {
        if workload == LARGEST { self.slow_rounds() } else { self.rounds }
    }

    pub fn binary(&self, workload: &str) -> PathBuf {
        self.binaries.join(workload)
    }

    /// A path for a file that is made from a workload.
    pub fn file(&self, workload: &str, extension: &str) -> PathBuf {
        self.files.join(workload).with_extension(extension)
    }
}

fn path_in(variable: &str) -> Result<PathBuf> {
    let path = std::env::var_os(variable)
        .with_context(|| format!("{variable} is not set: use conformance/bench/run"))?;
    Ok(path.into())
}
