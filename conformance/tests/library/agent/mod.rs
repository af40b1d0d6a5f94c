//! A profiler that watches many processes for a long time.

mod budget;
mod kernels;
mod names;
mod recordings;
mod records;
mod running;

use std::path::Path;
use std::process::{Child, Command, Stdio};

use symarc::{AddressKind, Agent, Loader, MappingRecord, Stack};

/// Linux gives no process an id above 2^22, so this stands for one that has ended.
const ENDED: u32 = 5 << 20;
const BASE: u64 = 0x5500_0000_0000;
/// `reserve` in `ledger-gcc-O2`, by readelf.
const RESERVE: u64 = 0x21f0;

fn new_agent() -> Agent {
    Agent::new(Loader::new(), 64 << 20)
}

/// What the kernel reports when a copy of `ledger-gcc-O2` is loaded at `BASE`.
fn ledger_record(path: impl AsRef<Path>) -> MappingRecord {
    MappingRecord::new(path.as_ref(), BASE + 0x1000, 0x2000, 0x1000)
}

/// The outermost function, or else the reason that there is none.
fn name_of(stack: &Stack) -> String {
    match stack.frames().last() {
        Some(frame) => String::from_utf8_lossy(frame.function).into_owned(),
        None => stack.reason().unwrap().to_string(),
    }
}

fn name_at(agent: &Agent, pid: u32, address: u64) -> String {
    name_of(&agent.lookup(pid, address, AddressKind::Instruction))
}

/// A process that waits until it is dropped.
struct Idle(Child);

impl Idle {
    fn start() -> Self {
        use std::io::{Read, Write};

        let cat = Command::new("cat").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut cat = cat.unwrap();
        // Once it echoes, its libraries are loaded.
        cat.stdin.as_mut().unwrap().write_all(b"?").unwrap();
        cat.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        Self(cat)
    }

    fn pid(&self) -> u32 {
        self.0.id()
    }
}

impl Drop for Idle {
    fn drop(&mut self) {
        // Waiting closes its input.
        self.0.wait().unwrap();
        let _ = std::fs::remove_file(format!("/tmp/perf-{}.map", self.pid()));
    }
}
