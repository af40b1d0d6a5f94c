use std::ffi::OsStr;
use std::fs::File;
use std::hint::black_box;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

pub type Contender<'a, const M: usize> = &'a mut dyn FnMut() -> Result<[f64; M]>;

/// Runs the contenders in turns, so that noise hits them alike. Gives the median of each figure.
pub fn medians<const N: usize, const M: usize>(
    rounds: usize,
    mut contenders: [Contender<'_, M>; N],
) -> Result<[[f64; M]; N]> {
    let mut samples = [(); N].map(|()| Vec::new());
    for _ in 0..rounds {
        for (contender, samples) in contenders.iter_mut().zip(&mut samples) {
            samples.push(contender()?);
        }
    }
    Ok(samples.map(|mut samples| {
        std::array::from_fn(|figure| {
            samples.sort_by(|a, b| a[figure].total_cmp(&b[figure]));
            samples[samples.len() / 2][figure]
        })
    }))
}

/// Seconds, without those of dropping the result.
pub fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<[f64; 1]> {
    let start = Instant::now();
    let _result = black_box(work()?);
    Ok([start.elapsed().as_secs_f64()])
}

/// A process's wall seconds, CPU seconds and peak bytes. Its output is discarded.
pub fn process(words: &[&dyn AsRef<OsStr>], input: Option<&Path>) -> Result<[f64; 3]> {
    // A child of this process would inherit its peak memory; a child of `time` does not.
    let mut command = Command::new("time");
    command.args(["-f", "\n%U %S %M"]).args(words).stdout(Stdio::null());
    command.stdin(input.map(File::open).transpose()?.map_or(Stdio::null(), Stdio::from));
    let start = Instant::now();
    let output = command.output().context("GNU time is needed")?;
    let wall = start.elapsed().as_secs_f64();
    let messages = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?}: {messages}");
    let figures = messages.lines().last().unwrap_or_default().split(' ').map(str::parse);
    let figures: Vec<f64> = figures.collect::<Result<_, _>>()?;
    Ok([wall, figures[0] + figures[1], figures[2] * 1024.0])
}

pub fn size(path: impl AsRef<Path>) -> Result<f64> {
    Ok(path.as_ref().metadata()?.len() as f64)
}
