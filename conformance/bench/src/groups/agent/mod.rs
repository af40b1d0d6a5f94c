//! The memory of a profiler that runs for long.
//!
//! Each *scenario* runs in a process of its own, once with each library, and prints its figures.
//! Memory is that process's resident anonymous memory, so it counts what the allocator keeps.

mod profiler;
mod scenarios;

use std::path::Path;

use anyhow::{Result, bail};
use symarc::{AddressRange, Agent, Loader, Module};

use crate::bench::Bench;
use crate::measure::{medians, printed_by, timed};
use crate::report::{Report, Row, Unit};
pub use scenarios::play;
use scenarios::{BUDGET, LIBRARY_COUNT};

/// The first argument that makes this program call [`play`].
pub const PLAY: &str = "play-agent";

/// Linux gives no process an id above 2^22.
const PARENT: u32 = 5 << 20;

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let folder = bench.file("agent", "d");
    build_host(&folder)?;
    std::fs::copy(bench.binary("libc"), folder.join("workload"))?;
    let figures = |scenario: &str| -> Result<[[f64; 2]; 2]> {
        Ok([figures_of(scenario, "symarc", &folder)?, figures_of(scenario, "blazesym", &folder)?])
    };

    let [[ours, modules], [peer, _]] = figures("processes")?;
    let work = format!("an agent: memory for each of 1,000 processes with {modules} modules");
    report.add(Row::bytes(work, ours).peer("blazesym", peer));

    let [[early, late], [_, peer]] = figures("reloads")?;
    let work = "an agent: memory after 10,000 rounds of `dlopen` and `dlclose`";
    report.add(Row::bytes(work, late).peer("blazesym", peer));
    report.note(format!(
        "After 100 rounds of `dlopen` and `dlclose`, the agent has {}.",
        Unit::Bytes.show(early)
    ));

    let [[ours, most_kept], [peer, _]] = figures("cycling")?;
    let budget = Unit::Bytes.show(BUDGET as f64);
    let work = format!("an agent: memory after 60 builds of `libc`, on a budget of {budget}");
    report.add(Row::bytes(work, ours).peer("blazesym", peer));
    report.note(format!(
        "Of the agent's budget of {budget}, at most {} was in use.",
        Unit::Bytes.show(most_kept)
    ));

    let library = folder.join("lib1.so");
    let add_module = |agent: &Agent, number: u32| {
        let low = u64::from(number) << 16;
        agent.add_module(
            PARENT,
            Module::new(&library, AddressRange { low, high: low + 0x4000 }, low),
        );
    };
    report.add(growth_of("`add_module`", bench, &add_module)?);
    let fork = |agent: &Agent, number| agent.fork(PARENT, PARENT + 1 + number);
    report.add(growth_of("`fork`", bench, &fork)?);
    Ok(())
}

/// The time for each of 10,000 calls, beside that for each of 1,000. Work that grew with the square
/// would take ten times as long.
fn growth_of(name: &str, bench: &Bench, call: &dyn Fn(&Agent, u32)) -> Result<Row> {
    let each_of = |count: u32| {
        let agent = Agent::new(Loader::new(), BUDGET);
        let seconds = timed(|| {
            (0..count).for_each(|number| call(&agent, number));
            Ok(())
        })?;
        Ok(seconds / f64::from(count))
    };
    let [many, few] = medians(bench.rounds, [&mut || each_of(10_000), &mut || each_of(1_000)])?;
    Ok(Row::seconds(format!("an agent: each of 10,000 calls of {name}"), many)
        .peer("each of 1,000", few))
}

/// Builds `host`, which needs many small libraries, and two plugins for it.
fn build_host(folder: &Path) -> Result<()> {
    let script = format!(
        r#"source=$PWD/conformance/peers/reloading_host.c; mkdir -p "$0"; cd "$0"
        library() {{ echo "int $2(void) {{ return 1; }}" | gcc -g -shared -fPIC -xc - -o "$1"; }}
        for number in $(seq {LIBRARY_COUNT}); do library lib$number.so f$number; done
        library plugin0.so entry; cp plugin0.so plugin1.so
        gcc "$source" -Wl,--no-as-needed "$PWD"/lib*.so -o host"#
    );
    printed_by(&[&"bash", &"-ec", &script, &folder])?;
    Ok(())
}

fn figures_of(scenario: &str, library: &str, folder: &Path) -> Result<[f64; 2]> {
    let printed = printed_by(&[&std::env::current_exe()?, &PLAY, &scenario, &library, &folder])?;
    let Some((first, second)) = printed.trim().split_once(' ') else {
        bail!("expected two figures, not `{printed}`");
    };
    Ok([first.parse()?, second.parse()?])
}
