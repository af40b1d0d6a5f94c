//! The memory of a profiler that runs for long.
//!
//! Each *scenario* runs in a process of its own, once with each library, and prints its figures.
//! Memory is that process's resident anonymous memory, so it counts what the allocator keeps.

mod profiler;
mod scenarios;

use std::path::Path;

use anyhow::{Result, bail};

use crate::bench::Bench;
use crate::measure::printed_by;
use crate::report::{Report, Row, Target, Unit};
pub use scenarios::play;
use scenarios::{BUDGET, LIBRARY_COUNT};

/// The first argument that makes this program call [`play`].
pub const PLAY: &str = "play-agent";

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let folder = bench.file("agent", "d");
    build_host(&folder)?;
    std::fs::copy(bench.binary("libc"), folder.join("workload"))?;
    let figures = |scenario: &str| -> Result<[[f64; 2]; 2]> {
        Ok([figures_of(scenario, "symarc", &folder)?, figures_of(scenario, "blazesym", &folder)?])
    };

    let [[ours, modules], [peer, _]] = figures("processes")?;
    let work = format!("an agent: memory for each of 1,000 processes with {modules} modules");
    report.add(Row::bytes(work, ours).peer("blazesym", peer), Target::AtMost(50e3));

    let [[early, late], [_, peer]] = figures("reloads")?;
    let work = "an agent: memory after 10,000 rounds of `dlopen` and `dlclose`";
    report.add(Row::bytes(work, late).peer("blazesym", peer), Target::AtMost(early * 1.05));
    report.note(format!("After 100 of those rounds, symarc has {}.", Unit::Bytes.show(early)));

    let [[ours, most_kept], [peer, _]] = figures("cycling")?;
    let budget = Unit::Bytes.show(BUDGET as f64);
    let work = format!("an agent: memory after 60 builds of `libc`, on a budget of {budget}");
    report.add(Row::bytes(work, ours).peer("blazesym", peer), Target::AtMost(BUDGET as f64 * 1.25));
    report.note(format!("Of that budget, at most {} was in use.", Unit::Bytes.show(most_kept)));
    Ok(())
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
