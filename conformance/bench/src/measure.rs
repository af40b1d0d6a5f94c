//! Takes figures: of work in this process, of other processes and of files.

use std::ffi::OsStr;
use std::fs::File;
use std::hint::black_box;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};

/// A program and its arguments.
pub type Words<'a> = [&'a dyn AsRef<OsStr>];

/// What one round gives.
pub trait Measurement: Sized {
    /// The median of each figure, over at least one round.
    fn median(rounds: Vec<Self>) -> Self;
}

impl Measurement for f64 {
    fn median(mut rounds: Vec<Self>) -> Self {
        rounds.sort_by(f64::total_cmp);
        rounds[rounds.len() / 2]
    }
}

/// What a process took.
pub struct Usage {
    pub wall_seconds: f64,
    pub cpu_seconds: f64,
    pub peak_bytes: f64,
}

impl Measurement for Usage {
    fn median(rounds: Vec<Self>) -> Self {
        let median_of = |figure: fn(&Self) -> f64| f64::median(rounds.iter().map(figure).collect());
        Self {
            wall_seconds: median_of(|usage| usage.wall_seconds),
            cpu_seconds: median_of(|usage| usage.cpu_seconds),
            peak_bytes: median_of(|usage| usage.peak_bytes),
        }
    }
}

/// Runs the contenders in turns, so that noise hits them alike, and gives the median of each.
pub fn medians<M: Measurement, const N: usize>(
    rounds: usize,
    mut contenders: [&mut dyn FnMut() -> Result<M>; N],
) -> Result<[M; N]> {
    let mut measurements = [(); N].map(|()| Vec::new());
    for _ in 0..rounds {
        for (contender, measurements) in contenders.iter_mut().zip(&mut measurements) {
            measurements.push(contender()?);
        }
    }
    Ok(measurements.map(M::median))
}

/// The seconds that the work takes, without those of dropping its result.
pub fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<f64> {
    let start = Instant::now();
    let _result = black_box(work()?);
    Ok(start.elapsed().as_secs_f64())
}

/// The seconds for each address in a second pass. The first pass warms the processor's caches, and
/// lets a lazy reader parse what it needs.
pub fn warm_lookup<T>(addresses: &[u64], pass: impl Fn(&[u64]) -> Result<T>) -> Result<f64> {
    black_box(pass(addresses)?);
    Ok(timed(|| pass(addresses))? / addresses.len() as f64)
}

/// Runs a process with a file as its input, and discards its output.
pub fn process(words: &Words<'_>, input: Option<&Path>) -> Result<Usage> {
    // A child of this process would inherit its peak memory; a child of `time` does not.
    let mut command = Command::new("time");
    command.args(["-f", "\n%U %S %M"]).args(words).stdout(Stdio::null());
    if let Some(input) = input {
        command.stdin(File::open(input)?);
    }
    let start = Instant::now();
    let output = command.output().context("GNU time is needed")?;
    let wall_seconds = start.elapsed().as_secs_f64();

    let messages = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?}: {messages}");
    let last_line = messages.lines().last().unwrap_or_default();
    let figures: Vec<f64> = last_line.split(' ').map(str::parse).collect::<Result<_, _>>()?;
    let [user_seconds, system_seconds, peak_kibibytes] = figures[..] else {
        bail!("expected three figures from GNU time, not `{last_line}`");
    };
    Ok(Usage {
        wall_seconds,
        cpu_seconds: user_seconds + system_seconds,
        peak_bytes: peak_kibibytes * 1024.0,
    })
}

/// Runs a process, and gives its output.
pub fn printed_by(words: &Words<'_>) -> Result<String> {
    let (program, arguments) = words.split_first().context("a command needs a program")?;
    let mut command = Command::new(program);
    let output = command.args(arguments).output().with_context(|| format!("{command:?}"))?;
    ensure!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

pub fn size(path: impl AsRef<Path>) -> Result<f64> {
    Ok(path.as_ref().metadata()?.len() as f64)
}
