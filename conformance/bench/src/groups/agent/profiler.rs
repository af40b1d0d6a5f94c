//! The two libraries, each set up as an agent would use it.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use blazesym::symbolize::source::{Elf, Process, Source};
use blazesym::symbolize::{Input, Symbolized};
use symarc::{AddressKind, AddressRange, Agent, Loader, Module};

pub enum Profiler {
    Symarc(Box<Agent>),
    Blazesym(Box<blazesym::symbolize::Symbolizer>),
}

impl Profiler {
    pub fn new(library: &str, budget: usize) -> Result<Self> {
        match library {
            "symarc" => Ok(Self::Symarc(Box::new(Agent::new(Loader::new(), budget)))),
            "blazesym" => Ok(Self::Blazesym(Box::default())),
            _ => bail!("no library is called {library}"),
        }
    }

    /// Takes the process's maps as they are now, and looks up. Some address must get a name.
    pub fn look_up_in_process(&self, pid: u32, addresses: &[u64]) -> Result<()> {
        match self {
            Self::Symarc(agent) => {
                agent.set_process(pid)?;
                ask_symarc(agent, pid, addresses)
            }
            Self::Blazesym(symbolizer) => {
                let mut process = Process::new(pid.into());
                // `/proc/PID/map_files` needs privileges.
                process.map_files = false;
                ask_blazesym(symbolizer, &process.into(), Input::AbsAddr(addresses))
            }
        }
    }

    /// Looks up in a binary that the process `pid` has at address 0.
    pub fn look_up_in_binary(&self, pid: u32, binary: &Path, addresses: &[u64]) -> Result<()> {
        match self {
            Self::Symarc(agent) => {
                if agent.modules(pid).is_empty() {
                    agent.add_module(pid, Module::new(binary, AddressRange::new(0, 1 << 32)?, 0));
                }
                ask_symarc(agent, pid, addresses)
            }
            Self::Blazesym(symbolizer) => {
                ask_blazesym(symbolizer, &Elf::new(binary).into(), Input::VirtOffset(addresses))
            }
        }
    }

    /// blazesym has no budget.
    pub fn budget_used(&self) -> usize {
        match self {
            Self::Symarc(agent) => agent.counters().bytes_held,
            Self::Blazesym(_) => 0,
        }
    }
}

fn ask_symarc(agent: &Agent, pid: u32, addresses: &[u64]) -> Result<()> {
    let stacks = agent.lookup_all(pid, addresses.iter().map(|&at| (at, AddressKind::Instruction)));
    ensure!(stacks.iter().any(|stack| stack.reason().is_none()), "symarc named nothing");
    Ok(())
}

fn ask_blazesym(
    symbolizer: &blazesym::symbolize::Symbolizer,
    source: &Source<'_>,
    addresses: Input<&[u64]>,
) -> Result<()> {
    let answers = symbolizer.symbolize(source, addresses)?;
    ensure!(
        answers.iter().any(|answer| matches!(answer, Symbolized::Sym(_))),
        "blazesym named nothing"
    );
    Ok(())
}
