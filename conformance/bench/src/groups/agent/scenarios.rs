//! What a profiler goes through. Each scenario gives two figures.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, bail};
use symarc::{Loader, Symbolizer};

use super::profiler::Profiler;
use crate::addresses;

pub const BUDGET: usize = 32_000_000;
/// With the program, the C library, the dynamic linker and the vdso, a host has 30 modules.
pub const LIBRARY_COUNT: usize = 26;

/// Plays a scenario with one library, and prints its figures. `folder` has what `build_host` made.
pub fn play(scenario: &str, library: &str, folder: &Path) -> Result<()> {
    let profiler = Profiler::new(library, BUDGET)?;
    let [first, second] = match scenario {
        "processes" => processes(&profiler, folder)?,
        "reloads" => reloads(&profiler, folder)?,
        "cycling" => cycling(&profiler, folder)?,
        _ => bail!("no scenario is called {scenario}"),
    };
    println!("{first} {second}");
    Ok(())
}

/// The memory for each process after the first, and how many modules one has.
fn processes(profiler: &Profiler, folder: &Path) -> Result<[f64; 2]> {
    const COUNT: usize = 1_000;

    // They all wait on one pipe, and end when it is dropped.
    let (waiting, _release) = std::io::pipe()?;
    let mut hosts = Vec::new();
    for _ in 0..=COUNT {
        let pid = start_host(folder, waiting.try_clone()?.into())?.id();
        hosts.push((pid, addresses_in_each_module(pid)?));
    }
    let (first, addresses) = &hosts[0];
    profiler.look_up_in_process(*first, addresses)?;
    let before = memory()?;
    for (pid, addresses) in &hosts[1..] {
        profiler.look_up_in_process(*pid, addresses)?;
    }
    Ok([(memory()? - before) / COUNT as f64, addresses.len() as f64])
}

/// The memory after 100 rounds, and after 10,000.
fn reloads(profiler: &Profiler, folder: &Path) -> Result<[f64; 2]> {
    let mut host = start_host(folder, Stdio::piped())?;
    let mut paths = host.stdin.take().context("it has a pipe")?;
    let mut entries = BufReader::new(host.stdout.take().context("it has a pipe")?).lines();
    let mut early = 0.0;
    for round in 1..=10_000 {
        writeln!(paths, "{}/plugin{}.so", folder.display(), round % 2)?;
        let entry = entries.next().context("the host has ended")??.parse()?;
        profiler.look_up_in_process(host.id(), &[entry])?;
        if round == 100 {
            early = memory()?;
        }
    }
    Ok([early, memory()?])
}

/// The memory after two rounds through more binaries than fit, and the most of the budget in use.
fn cycling(profiler: &Profiler, folder: &Path) -> Result<[f64; 2]> {
    const BUILDS: u8 = 60;

    let workload = folder.join("workload");
    let addresses = addresses::seeded_in(&symarc::open(&workload)?, 200)?;
    let path_of = |build| folder.join(format!("build{build}"));
    let mut bytes = fs::read(&workload)?;
    let build_id =
        symarc::extract::Identity::read(bytes.clone())?.build_id.context("it has a build id")?;
    let id_start =
        bytes.windows(build_id.len()).position(|each| each == build_id).context("it holds that")?;
    for build in 0..BUILDS {
        bytes[id_start] = build;
        fs::write(path_of(build), &bytes)?;
    }
    drop(bytes);

    let mut most_used = 0;
    for build in (0..BUILDS).chain(0..BUILDS) {
        profiler.look_up_in_binary(build.into(), &path_of(build), &addresses)?;
        most_used = most_used.max(profiler.budget_used());
    }
    Ok([memory()?, most_used as f64])
}

/// Starts a host, and waits until its libraries are loaded.
fn start_host(folder: &Path, input: Stdio) -> Result<Child> {
    let mut host = Command::new(folder.join("host")).stdin(input).stdout(Stdio::piped()).spawn()?;
    BufReader::new(host.stdout.as_mut().context("it has a pipe")?).read_line(&mut String::new())?;
    Ok(host)
}

/// In the small libraries, each lies in the library's one function.
fn addresses_in_each_module(pid: u32) -> Result<Vec<u64>> {
    let symbolizer = Symbolizer::new(Loader::new());
    symbolizer.set_process(pid)?;
    Ok(symbolizer.modules().iter().map(|module| module.address().low + 0x1100).collect())
}

fn memory() -> Result<f64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let line =
        status.lines().find_map(|line| line.strip_prefix("RssAnon:")).context("no RssAnon")?;
    Ok(line.trim_end_matches("kB").trim().parse::<f64>()? * 1024.0)
}
