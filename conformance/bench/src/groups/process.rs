//! A whole process through `Symbolizer` and `Agent`. The process is the benchmark's own: its program,
//! which has DWARF, and the system's libraries, with whatever debug files are installed for them.

use anyhow::Result;
use blazesym::Pid;
use blazesym::symbolize::source::Process;
use symarc::{Agent, Loader, Symbolizer};

use crate::addresses;
use crate::answers::{self, Blazesym};
use crate::bench::Bench;
use crate::measure::{medians, timed, warm_lookup};
use crate::report::{Report, Row};

const ADDRESSES: usize = 5_000;
const FIRST_ADDRESSES: usize = 10;
const BUDGET: usize = 256 << 20;

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let symbolizer = new_symbolizer()?;
    let blazesym = new_blazesym();
    let (agent, pid) = (Agent::new(Loader::new(), BUDGET), std::process::id());
    agent.set_process(pid)?;
    let addresses = seeded_addresses(&new_symbolizer()?)?;
    report.note(answers::check_same_work(
        "the benchmark's own process",
        answers::of_symbolizer(&symbolizer, &addresses),
        &[
            ("its agent", answers::of_agent(&agent, pid, &addresses)),
            ("blazesym", answers::of_blazesym(&blazesym, &addresses)?),
        ],
    )?);

    // A first answer's time depends on the size of its unit, so one address would be a matter of luck.
    let singly = Vec::from_iter(addresses[..FIRST_ADDRESSES].chunks(1));
    let first_answers = [("first answer", singly), ("first 5,000 answers", vec![&*addresses])];
    for (work, trials) in first_answers {
        let mut by_symarc = || {
            mean_time(&trials, |addresses| {
                let symbolizer = new_symbolizer()?;
                answers::of_symbolizer(&symbolizer, addresses);
                Ok(symbolizer)
            })
        };
        let mut by_agent = || {
            mean_time(&trials, |addresses| {
                let agent = Agent::new(Loader::new(), BUDGET);
                agent.set_process(pid)?;
                answers::of_agent(&agent, pid, addresses);
                Ok(agent)
            })
        };
        let mut by_blazesym = || {
            mean_time(&trials, |addresses| {
                let blazesym = new_blazesym();
                answers::of_blazesym(&blazesym, addresses)?;
                Ok(blazesym)
            })
        };
        let [ours, by_agent, peer] =
            medians(bench.rounds, [&mut by_symarc, &mut by_agent, &mut by_blazesym])?;
        report.add(
            Row::seconds(format!("a whole process, no cache: {work}"), ours).peer("blazesym", peer),
        );
        report.add(
            Row::seconds(format!("an agent, no cache: {work}"), by_agent).peer("blazesym", peer),
        );
    }

    // A pass takes milliseconds, so this row takes more rounds.
    let [ours, by_agent, peer] = medians(
        bench.rounds * 5,
        [
            &mut || warm_lookup(&addresses, |all| Ok(answers::of_symbolizer(&symbolizer, all))),
            &mut || warm_lookup(&addresses, |all| Ok(answers::of_agent(&agent, pid, all))),
            &mut || warm_lookup(&addresses, |all| answers::of_blazesym(&blazesym, all)),
        ],
    )?;
    report.add(Row::seconds("a whole process: one warm lookup", ours).peer("blazesym", peer));
    report.add(Row::seconds("an agent: one warm lookup", by_agent).peer("blazesym", peer));
    Ok(())
}

fn mean_time<T>(trials: &[&[u64]], work: impl Fn(&[u64]) -> Result<T>) -> Result<f64> {
    let seconds = trials.iter().map(|addresses| timed(|| work(addresses)));
    Ok(seconds.sum::<Result<f64>>()? / trials.len() as f64)
}

/// A new loader has no cache and shares no index with another, so each module is read again.
fn new_symbolizer() -> Result<Symbolizer> {
    let symbolizer = Symbolizer::new(Loader::new());
    symbolizer.set_process(std::process::id())?;
    Ok(symbolizer)
}

fn new_blazesym() -> Blazesym {
    let mut process = Process::new(Pid::Slf);
    // `/proc/self/map_files` needs privileges, and this process has no JIT to write a perf map.
    process.map_files = false;
    process.perf_map = false;
    Blazesym::new(process)
}

fn seeded_addresses(symbolizer: &Symbolizer) -> Result<Vec<u64>> {
    let mut functions = Vec::new();
    symbolizer.prefetch();
    for module in symbolizer.modules() {
        if let (Some(resolver), Some(load_address)) = (module.resolver(), module.load_address()) {
            functions.extend(addresses::functions(&resolver.index()?, load_address));
        }
    }
    addresses::seeded(functions, ADDRESSES)
}
